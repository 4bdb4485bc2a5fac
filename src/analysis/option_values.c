/* The values of analyses' options. Numbers are read digit by digit: that is exact for 1.5G, and
 * does not depend on the locale of a program that links the library. */
#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "analysis/choice.h"

enum { MOST_DIGITS = 22, MOST_EXPONENT = 99 };

/* digits * 10^exponent */
struct decimal {
    unsigned __int128 digits;
    int digit_count, exponent;
};

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static int read_digits(const char **text, struct decimal *number)
{
    int count = 0;
    for (; is_digit(**text); ++*text, count++) {
        number->digits = number->digits * 10 + (**text - '0');
        number->digit_count += number->digits != 0;
    }
    return count;
}

/* Commas must part thousands, lest 1,5 be read as 15. */
static bool read_whole_part(const char **text, struct decimal *number)
{
    int count = read_digits(text, number);
    while (count && (**text == '_' || **text == ',')) {
        bool is_comma = *(*text)++ == ',';
        if (is_comma && (count > 3 || !number->digits))
            return false;
        count = read_digits(text, number);
        if (is_comma && count != 3)
            return false;
    }
    return count;
}

static bool read_decimal(const char **text, struct decimal *number)
{
    *number = (struct decimal){0};
    if (!read_whole_part(text, number))
        return false;
    if (**text == '.' && is_digit((*text)[1])) {
        ++*text;
        number->exponent = -read_digits(text, number);
    }
    if (**text == 'e' || **text == 'E') {
        struct decimal power = {0};
        *text += 1 + ((*text)[1] == '+');
        if (!read_digits(text, &power))
            return false;
        number->exponent += power.digit_count > 2 ? MOST_EXPONENT : (int)power.digits;
    }
    return true;
}

static bool read_unit(const char *text, bool is_size, uint64_t *unit)
{
    static const char prefixes[] = "kmgt";
    text += text[0] == ' ' && text[1];
    const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
    *unit = 1;
    for (const char *at = prefixes; prefix && at <= prefix; at++)
        *unit *= is_size ? 1024 : 1000;
    text += prefix != NULL;
    return !*text ||
           (is_size && (strcasecmp(text, "b") == 0 ||
                        (prefix && (strcasecmp(text, "ib") == 0 || strcasecmp(text, "i") == 0))));
}

/* False if it is no whole number. One that is too large comes out as some number past 64 bits. */
static bool read_amount(const char *text, bool is_size, unsigned __int128 *amount)
{
    struct decimal number;
    uint64_t unit;
    if (!read_decimal(&text, &number) || !read_unit(text, is_size, &unit))
        return false;
    if (number.digit_count > MOST_DIGITS) {
        *amount = ~(unsigned __int128)0;
        return number.exponent >= 0;
    }
    *amount = number.digits * unit;
    for (; number.exponent < 0; number.exponent++, *amount /= 10)
        if (*amount % 10)
            return false;
    for (; number.exponent > 0 && *amount <= UINT64_MAX; number.exponent--)
        *amount *= 10;
    return true;
}

static int fail_bound(const char *text, const char *side, uint64_t bound, bool is_size,
                      struct error *error)
{
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t unit = 0;
    for (; is_size && bound && bound % 1024 == 0 && unit + 1 < LENGTH_OF(units); unit++)
        bound /= 1024;
    return error_set(error, "must be at %s %" PRIu64 "%s, not '%s'", side, bound, units[unit],
                     text);
}

static int take_amount(const char *text, bool is_size, uint64_t least, uint64_t most,
                       uint64_t *value, struct error *error)
{
    unsigned __int128 amount;
    if (!read_amount(text, is_size, &amount))
        return error_set(error, "takes %s, not '%s'",
                         is_size ? "a size such as 64, 32K or 2M"
                                 : "a whole number such as 500, 100k or 2e9",
                         text);
    if (amount < least || amount > most)
        return fail_bound(text, amount < least ? "least" : "most", amount < least ? least : most,
                          is_size, error);
    *value = (uint64_t)amount;
    return 0;
}

int option_count(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                 struct error *error)
{
    return take_amount(text, false, least, most, value, error);
}

int option_size(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                struct error *error)
{
    return take_amount(text, true, least, most, value, error);
}

int option_power_of_two(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                        struct error *error)
{
    uint64_t size = 0;
    if (option_size(text, least, most, &size, error))
        return -1;
    if (!size || size & (size - 1))
        return error_set(error, "must be a power of two, not '%s'", text);
    *value = size;
    return 0;
}

int option_real(const char *text, double least, double most, double *value, struct error *error)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return error_no_memory(error);
    char *end;
    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || text[strspn(text, "0123456789+-.eE")] || *end ||
        !(number >= least && number <= most))
        return error_set(error, "takes a number from %g to %g, not '%s'", least, most, text);
    *value = number;
    return 0;
}

int option_word(const char *text, const char *const *words, int *index, struct error *error)
{
    char list[sizeof error->message / 2] = "";
    for (int at = 0; words[at]; at++) {
        if (strcasecmp(text, words[at]) == 0) {
            *index = at;
            return 0;
        }
        size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s",
                 at == 0 ? "" : (words[at + 1] ? ", " : " or "), words[at]);
    }
    return error_set(error, "takes %s, not '%s'", list, text);
}
