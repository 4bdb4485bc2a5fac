/* One line on a terminal that tells how far a long job has come. */
#pragma once

#include <stdbool.h>

struct progress {
    double started, shown; /* in seconds */
    bool is_terminal, is_on_screen;
};

struct progress progress_start(void);
/* Puts "sonde: TEXT" in place of the line, cut to the terminal's width. It does nothing in the
 * first second, more than a few times a second, or unless standard error is a terminal that has
 * this process in the foreground. */
void progress_show(struct progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void progress_erase(struct progress *progress);
/* Since the start. */
double progress_seconds(const struct progress *progress);
