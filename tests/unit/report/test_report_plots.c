/* Plots on a terminal of 40 columns, which leaves them 26. */
#include <math.h>

#include "report/plot.h"
#include "trial.h"

typedef void plotter(const struct content *, const struct plot *, FILE *);

static char *draw(plotter *put, size_t width, const struct plot *plot)
{
    struct report_options options = {.width = width};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    put(&(struct content){.options = &options}, plot, out);
    fclose(out);
    return text;
}

static void assert_drawn(plotter *put, const struct plot *plot, const char *expected)
{
    char *text = draw(put, 40, plot);
    assert_string_equal(text, expected);
    free(text);
}

/* Two points a column: 2 in the first half and 4 in the second, but for one spike and one dip. */
static struct plot_point step(const void *context, size_t index)
{
    (void)context;
    double y = index == 4 ? 4 : index == 50 ? 1 : index < 26 ? 2 : 4;
    return (struct plot_point){10.0 * (double)(index + 1), y, index == 4 ? '^' : '\0'};
}

static void test_series(void **state)
{
    (void)state;
    struct plot plot = {"time", "pages", SHOW_COUNT, SHOW_COUNT, 4, 52, NULL, step};
    assert_drawn(plot_series, &plot,
                 "  pages\n"
                 "          4 |  :          ############:\n"
                 "            |  :          ############:\n"
                 "          2 |#########################:\n"
                 "            |##########################\n"
                 "          0 +--------------------------\n"
                 "               ^\n"
                 "             0          260          520\n"
                 "                        time\n");
}

static struct plot_point halving(const void *context, size_t index)
{
    (void)context;
    return (struct plot_point){ldexp(1024, 5 * (int)index), index < 5 ? 1 - (double)index / 4 : 0,
                               '\0'};
}

static void test_curve(void **state)
{
    (void)state;
    struct plot plot = {NULL, NULL, SHOW_SIZE, SHOW_PERCENT, 4, 6, NULL, halving};
    assert_drawn(plot_curve, &plot,
                 "       100% |*..\n"
                 "            |   ..*..\n"
                 "        50% |        ..*..\n"
                 "            |             ..*..\n"
                 "         0% +------------------..*....*\n"
                 "           1 KiB     1 MiB     1 GiB\n");
}

/* Three points a column, of which one is always the odd one out. */
static struct plot_point letter(const void *context, size_t index)
{
    (void)context;
    return (struct plot_point){(double)index + 1, 0, index % 3 == 0 ? '.' : index < 30 ? 'A' : 'B'};
}

static void test_strip(void **state)
{
    (void)state;
    struct plot plot = {NULL, NULL, SHOW_COUNT, SHOW_COUNT, 0, 78, NULL, letter};
    assert_drawn(plot_strip, &plot,
                 "            |AAAAAAAAAABBBBBBBBBBBBBBBB\n"
                 "             0          39           78\n");
}

static struct plot_point constant(const void *context, size_t index)
{
    return (struct plot_point){1e12 * (double)(index + 1), *(const double *)context, 'x'};
}

static void test_any_size_fits_any_page(void **state)
{
    (void)state;
    static plotter *const plotters[] = {plot_series, plot_curve, plot_strip};
    static const size_t widths[] = {40, 60, 80, 100}, counts[] = {0, 1, 2, 71, 100000};
    static const double values[] = {0, 1, 1.8e19};
    for (size_t i = 0; i < 3 * 4 * 5 * 3; i++) {
        struct plot plot = {"x", "y",           SHOW_COUNT,         SHOW_SIZE,
                            0,   counts[i % 5], &values[i / 5 % 3], constant};
        size_t width = widths[i / 15 % 4];
        char *text = draw(plotters[i / 60], width, &plot), *rest = text;
        assert_no_controls(text);
        for (const char *line; (line = strsep(&rest, "\n"));)
            assert_in_range(strlen(line), 0, width);
        free(text);
    }
}

static void test_sizes_and_percentages(void **state)
{
    (void)state;
    assert_string_equal(figure_size(1023).text, "1023 B");
    assert_string_equal(figure_size(32768).text, "32 KiB");
    assert_string_equal(figure_size(1572864).text, "1.50 MiB");
    assert_string_equal(figure_size((double)UINT64_MAX).text, "16 EiB");
    assert_string_equal(figure_percent(0).text, "0%");
    assert_string_equal(figure_percent(1e-9).text, "<0.1%");
    assert_string_equal(figure_percent(0.99999).text, ">99.9%");
    assert_string_equal(figure_percent(2.5).text, "250.0%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_series),
        cmocka_unit_test(test_curve),
        cmocka_unit_test(test_strip),
        cmocka_unit_test(test_any_size_fits_any_page),
        cmocka_unit_test(test_sizes_and_percentages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
