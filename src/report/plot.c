/* Each plot first reduces its points to what each column of characters shows, and then draws that
 * between a labelled y axis and a labelled x axis. */
#include "report/plot.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "report/text.h"

enum { USUAL_HEIGHT = 8, MARGIN = 12, MOST_COLUMNS = 72, LABEL_GAP = 2 };

struct bar {
    double least, greatest;
    bool is_used;
    char mark, symbol; /* a curve has a symbol in place of a bar */
};

struct canvas {
    const struct plot *plot;
    FILE *out;
    int width, height;
    double left, right, top; /* for a curve, the first two are logarithms */
    struct bar bars[MOST_COLUMNS];
};

static struct plot_point point_at(const struct plot *plot, size_t index)
{
    return plot->point(plot->context, index);
}

static struct canvas make_canvas(const struct content *content, const struct plot *plot, FILE *out)
{
    int room = (int)text_page_width(content) - MARGIN - 2;
    return (struct canvas){plot, out, room < MOST_COLUMNS ? room : MOST_COLUMNS,
                           .height = plot->height ?: USUAL_HEIGHT};
}

static struct figure label_of(enum show_as type, double value)
{
    if (type == SHOW_PERCENT)
        return figure_format("%.3g%%", 100 * value);
    return type == SHOW_SIZE ? figure_size(value)
                             : figure_scaled(value, type == SHOW_BYTES ? "B" : "");
}

/* Not rounded, and from 0 to `width`. */
static double position_of(const struct canvas *canvas, double x, int width)
{
    double span = canvas->right - canvas->left;
    return span > 0 ? fmin(fmax((x - canvas->left) / span, 0), 1) * width : 0;
}

static void add_to_bar(struct canvas *canvas, int column, double y)
{
    struct bar *bar = &canvas->bars[column];
    bar->least = bar->is_used ? fmin(bar->least, y) : y;
    bar->greatest = bar->is_used ? fmax(bar->greatest, y) : y;
    bar->is_used = true;
    canvas->top = fmax(canvas->top, y);
}

/* Anything above zero gets a line. */
static int lines_for(const struct canvas *canvas, double y)
{
    return y > 0 ? (int)fmax(1, round(y / canvas->top * canvas->height)) : 0;
}

static char symbol_at(const struct canvas *canvas, const struct bar *bar, int line)
{
    if (!bar->is_used)
        return ' ';
    if (bar->symbol) {
        int own = bar->greatest > 0 ? (int)round(bar->greatest / canvas->top * canvas->height) : 0;
        return (char)(own == line ? bar->symbol : ' ');
    }
    if (line <= lines_for(canvas, bar->least))
        return '#';
    return line <= lines_for(canvas, bar->greatest) ? ':' : ' ';
}

static void put_line(const struct canvas *canvas, const char *label, char edge, const char *symbols)
{
    int length = (int)strlen(symbols);
    while (length && symbols[length - 1] == ' ')
        length--;
    fprintf(canvas->out, "%*s %c%.*s\n", MARGIN - 1, label, edge, length, symbols);
}

/* Line 0 is the x axis. */
static void put_body(const struct canvas *canvas)
{
    const struct plot *plot = canvas->plot;
    if (plot->y_label)
        fprintf(canvas->out, "  %s\n", plot->y_label);
    for (int line = canvas->top > 0 ? canvas->height : 0; line >= 0; line--) {
        char symbols[MOST_COLUMNS + 1] = "";
        for (int column = 0; column < canvas->width; column++) {
            const struct bar *bar = &canvas->bars[column];
            symbols[column] = (char)(line || bar->symbol ? symbol_at(canvas, bar, line) : ' ');
            if (line == 0 && symbols[column] == ' ')
                symbols[column] = '-';
        }
        double y = canvas->top * line / canvas->height;
        bool has_label = line == 0 || line == canvas->height ||
                         (2 * line == canvas->height &&
                          (plot->y_type != SHOW_COUNT || y >= 10 || y == floor(y)));
        put_line(canvas, has_label ? label_of(plot->y_type, y).text : "", line ? '|' : '+',
                 symbols);
    }
}

static void put_marks(const struct canvas *canvas, char edge)
{
    char marks[MOST_COLUMNS + 1] = "";
    for (int column = 0; column < canvas->width; column++)
        marks[column] = (char)(canvas->bars[column].mark ?: ' ');
    if (marks[strspn(marks, " ")])
        put_line(canvas, "", edge, marks);
}

struct axis {
    char text[PAGE_WIDTH + 1];
    int used;
};

/* Centres the label on the column, unless it would touch the one before. */
static void add_label(struct axis *axis, const struct canvas *canvas, int column, double x)
{
    struct figure label = label_of(canvas->plot->x_type, x);
    int length = (int)strlen(label.text), start = MARGIN + 1 + column - length / 2;
    int end = MARGIN + 2 + canvas->width;
    start = start + length > end ? end - length : start;
    if (start >= axis->used + LABEL_GAP)
        axis->used += sprintf(axis->text + axis->used, "%*s%s", start - axis->used, "", label.text);
}

static void put_axis(const struct canvas *canvas, const struct axis *axis)
{
    const char *name = canvas->plot->x_label;
    fprintf(canvas->out, "%s\n", axis->text);
    if (name)
        fprintf(canvas->out, "%*s\n", MARGIN + 1 + (canvas->width + (int)strlen(name)) / 2, name);
}

static void put_time_axis(const struct canvas *canvas)
{
    struct axis axis = {0};
    int parts = canvas->width >= 48 ? 4 : 2;
    for (int part = 0; part <= parts; part++)
        add_label(&axis, canvas, (canvas->width - 1) * part / parts,
                  round(canvas->left + (canvas->right - canvas->left) * part / parts));
    put_axis(canvas, &axis);
}

/* The first point is taken to last as long as the second. False if there is nothing to draw. */
static bool span_time(struct canvas *canvas)
{
    const struct plot *plot = canvas->plot;
    if (!plot->count) {
        fputs("  (nothing to plot)\n", canvas->out);
        return false;
    }
    canvas->left = plot->count > 1 ? fmax(0, 2 * point_at(plot, 0).x - point_at(plot, 1).x) : 0;
    canvas->right = point_at(plot, plot->count - 1).x;
    return true;
}

struct columns {
    int first, last;
};

static struct columns columns_between(const struct canvas *canvas, double from, double to)
{
    int last = (int)fmax(0, ceil(position_of(canvas, to, canvas->width)) - 1);
    return (struct columns){(int)fmin(round(position_of(canvas, from, canvas->width)), last), last};
}

void plot_series(const struct content *content, const struct plot *plot, FILE *out)
{
    struct canvas canvas = make_canvas(content, plot, out);
    if (!span_time(&canvas))
        return;
    double before = canvas.left;
    for (size_t i = 0; i < plot->count; i++) {
        struct plot_point point = point_at(plot, i);
        struct columns columns = columns_between(&canvas, before, point.x);
        for (int column = columns.first; column <= columns.last; column++)
            add_to_bar(&canvas, column, point.y);
        if (point.mark && !canvas.bars[columns.last].mark)
            canvas.bars[columns.last].mark = point.mark;
        before = point.x;
    }
    put_body(&canvas);
    put_marks(&canvas, ' ');
    put_time_axis(&canvas);
}

/* How much of a column each mark covers. */
struct votes {
    int column;
    double of[UCHAR_MAX + 1];
};

static void vote(struct canvas *canvas, struct votes *votes, int column, char mark, double weight)
{
    if (column != votes->column)
        *votes = (struct votes){.column = column};
    char *leader = &canvas->bars[column].mark;
    votes->of[(unsigned char)mark] += weight;
    if (votes->of[(unsigned char)mark] > votes->of[(unsigned char)*leader])
        *leader = mark;
}

void plot_strip(const struct content *content, const struct plot *plot, FILE *out)
{
    struct canvas canvas = make_canvas(content, plot, out);
    if (!span_time(&canvas))
        return;
    struct votes votes = {0};
    double from = 0;
    for (size_t i = 0; i < plot->count; i++) {
        struct plot_point point = point_at(plot, i);
        double to = position_of(&canvas, point.x, canvas.width);
        for (int column = (int)from; column < to; column++)
            vote(&canvas, &votes, column, point.mark, fmin(to, column + 1) - fmax(from, column));
        from = to;
    }
    if (plot->y_label)
        fprintf(out, "  %s\n", plot->y_label);
    put_marks(&canvas, '|');
    put_time_axis(&canvas);
}

static int curve_column(const struct canvas *canvas, double x)
{
    return (int)round(position_of(canvas, log2(x), canvas->width - 1));
}

/* Dots lead from one point to the next. */
static void trace_curve(struct canvas *canvas)
{
    int before = -1;
    for (size_t i = 0; i < canvas->plot->count; i++) {
        struct plot_point point = point_at(canvas->plot, i);
        int column = curve_column(canvas, point.x);
        for (int between = before + 1; before >= 0 && between < column; between++) {
            double from = canvas->bars[before].greatest;
            add_to_bar(canvas, between,
                       from + (point.y - from) * (between - before) / (column - before));
            canvas->bars[between].symbol = '.';
        }
        add_to_bar(canvas, column, point.y);
        canvas->bars[column].symbol = '*';
        if (point.mark)
            canvas->bars[column].mark = point.mark;
        before = column;
    }
}

void plot_curve(const struct content *content, const struct plot *plot, FILE *out)
{
    struct canvas canvas = make_canvas(content, plot, out);
    if (!span_time(&canvas))
        return;
    canvas.left = log2(point_at(plot, 0).x);
    canvas.right = log2(canvas.right);
    trace_curve(&canvas);
    put_body(&canvas);
    put_marks(&canvas, ' ');
    struct axis axis = {0};
    size_t step = plot->count * MARGIN / (canvas.width + MARGIN) + 1;
    for (size_t i = 0; i < plot->count; i += step)
        add_label(&axis, &canvas, curve_column(&canvas, point_at(plot, i).x), point_at(plot, i).x);
    put_axis(&canvas, &axis);
}
