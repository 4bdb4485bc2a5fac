#include "report/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

struct figure figure_format(const char *format, ...)
{
    struct figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

struct figure figure_exact(uint64_t count)
{
    struct figure digits = figure_format("%" PRIu64, count), figure = {0};
    char *end = figure.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits.text[i];
    }
    return figure;
}

/* The limits are where rounding would add a digit. */
static int decimals_for_three_digits(double value)
{
    return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

struct figure figure_scaled(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;
    for (; value >= 999.5 && step + 1 < sizeof prefixes / sizeof *prefixes; step++)
        value /= 1000;
    bool is_whole = step == 0 && value == (int)value;
    return figure_format("%.*f%s%s%s", is_whole ? 0 : decimals_for_three_digits(value), value,
                         step || *unit ? " " : "", prefixes[step], unit);
}

struct figure figure_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t step = 0;
    for (; bytes >= 1024 && step + 1 < sizeof units / sizeof *units; step++)
        bytes /= 1024;
    int decimals = bytes == floor(bytes) ? 0 : decimals_for_three_digits(bytes);
    return figure_format("%.*f %s", decimals, bytes, units[step]);
}

/* Of something that is neither nothing nor everything. */
static struct figure partial_percent(double percent)
{
    if ((percent > 0 && percent < 0.05) || (percent >= 99.95 && percent <= 100))
        return figure_format(percent < 1 ? "<0.1%%" : ">99.9%%");
    return figure_format("%.1f%%", percent);
}

struct figure figure_share(uint64_t part, uint64_t whole)
{
    if (part == 0 || part == whole)
        return figure_format(part ? "100%%" : "0%%");
    return partial_percent(100.0 * (double)part / (double)whole);
}

struct figure figure_percent(double fraction)
{
    if (fraction == 0 || fraction == 1)
        return figure_format(fraction == 1 ? "100%%" : "0%%");
    return partial_percent(100 * fraction);
}

struct figure figure_real(double value)
{
    if (value >= 1000 && value < 1e18)
        return figure_exact((uint64_t)(value + 0.5));
    return figure_format("%.4g", value);
}

struct figure figure_seconds(double seconds)
{
    if (seconds > 0 && seconds < 0.9995e-3)
        return figure_format("%.3g us", seconds * 1e6);
    if (seconds > 0 && seconds < 0.9995)
        return figure_format("%.*f ms", decimals_for_three_digits(seconds * 1e3), seconds * 1e3);
    return figure_format("%.*f s", decimals_for_three_digits(seconds), seconds);
}

struct figure figure_date(int64_t seconds_since_1970)
{
    struct figure figure = {0};
    time_t time = seconds_since_1970;
    struct tm fields;
    if (gmtime_r(&time, &fields))
        strftime(figure.text, sizeof figure.text, "%Y-%m-%dT%H:%M:%SZ", &fields);
    return figure;
}
