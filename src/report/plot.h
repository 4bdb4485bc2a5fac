/* Small plots in plain ASCII, as wide as the page or the terminal allows. Each reads its points a
 * few times, in order, and keeps only what it draws. */
#pragma once

#include "report/view.h"

struct plot_point {
    double x, y; /* x rises from point to point; y is not negative */
    char mark;   /* if set, is drawn in a line under the plot */
};

struct plot {
    const char *x_label, *y_label;
    enum show_as x_type, y_type; /* SHOW_COUNT, SHOW_BYTES, SHOW_SIZE or SHOW_PERCENT */
    int height;                  /* in lines; 0 for the usual 8 */
    size_t count;
    const void *context;
    struct plot_point (*point)(const void *context, size_t index);
};

/* Bars over time. Where a column stands for several points, '#' reaches the least of them and ':'
 * the greatest. A point stands for the time since the one before it. */
void plot_series(const struct content *content, const struct plot *plot, FILE *out);
/* A curve over a logarithmic x, which must be above 0. */
void plot_curve(const struct content *content, const struct plot *plot, FILE *out);
/* One line of the points' marks over time, with the commonest in each column; y is not used. */
void plot_strip(const struct content *content, const struct plot *plot, FILE *out);
