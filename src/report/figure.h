/* Numbers as people read them. The results are values, so `figure_exact(n).text` may be passed
 * straight to printf. */
#pragma once

#include <stdint.h>

struct figure {
    char text[64];
};

struct figure figure_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "1,234,567" */
struct figure figure_exact(uint64_t count);
/* Three digits and a decimal prefix: "1.23 M" for the unit "", "1.23 MB" for "B". */
struct figure figure_scaled(double value, const char *unit);
/* "12.3%". Only nothing is "0%", and only everything "100%". */
struct figure figure_share(uint64_t part, uint64_t whole);
struct figure figure_percent(double fraction);
/* With a binary prefix: "32 KiB", "1.50 MiB". */
struct figure figure_size(double bytes);
/* About four significant digits, without an exponent where that is practical. */
struct figure figure_real(double value);
struct figure figure_seconds(double seconds);
/* In UTC, as ISO 8601; empty if the time is absurd. */
struct figure figure_date(int64_t seconds_since_1970);
