#include "analysis/phases/options.h"

#include "analysis/choice.h"

enum { MOST_SIGNATURE_BITS = 20, LEAST_SIGNATURE_SIZE = 32, MOST_DROP_BITS = 63 };

const struct phases_settings phases_defaults = {
    .interval = {.length = 10000},
    .stable_min = 4,
    .threshold = 0.5,
    .signature_bits = 10,
    .drop_bits = 3,
};

static int take_count(const char *text, uint32_t least, uint32_t most, uint32_t *field,
                      struct error *error)
{
    uint64_t value;
    if (option_count(text, least, most, &value, error))
        return -1;
    *field = value;
    return 0;
}

static int take_interval(void *context, const char *text, struct error *error)
{
    struct phases_settings *settings = context;
    return option_count(text, 1, INT64_MAX, &settings->interval.length, error);
}

static int take_unit(void *context, const char *text, struct error *error)
{
    static const char *const units[] = {"instructions", "accesses", NULL};
    struct phases_settings *settings = context;
    int unit;
    if (option_word(text, units, &unit, error))
        return -1;
    settings->interval.counts_accesses = unit == 1;
    return 0;
}

static int take_stable_min(void *context, const char *text, struct error *error)
{
    struct phases_settings *settings = context;
    return take_count(text, 1, INT32_MAX, &settings->stable_min, error);
}

static int take_threshold(void *context, const char *text, struct error *error)
{
    struct phases_settings *settings = context;
    double value;
    if (option_real(text, 0, 1, &value, error))
        return -1;
    if ((float)value == 0)
        return error_set(error, "it must be above 0, or no two intervals are alike");
    settings->threshold = value;
    return 0;
}

/* People write both the exponent and the size, and the two cannot be confused. */
static int take_signature_bits(void *context, const char *text, struct error *error)
{
    struct phases_settings *settings = context;
    uint64_t size;
    if (take_count(text, 1, MOST_SIGNATURE_BITS, &settings->signature_bits, error) == 0)
        return 0;
    if (option_power_of_two(text, LEAST_SIGNATURE_SIZE, 1 << MOST_SIGNATURE_BITS, &size, error))
        return error_set(
            error, "'%s' is neither an exponent from 1 to %d nor a power of two from %d to %d",
            text, MOST_SIGNATURE_BITS, LEAST_SIGNATURE_SIZE, 1 << MOST_SIGNATURE_BITS);
    settings->signature_bits = __builtin_ctzll(size);
    return 0;
}

static int take_drop_bits(void *context, const char *text, struct error *error)
{
    struct phases_settings *settings = context;
    return take_count(text, 0, MOST_DROP_BITS, &settings->drop_bits, error);
}

static int take_most_vectors(void *context, const char *text, struct error *error)
{
    struct phases_settings *settings = context;
    return take_count(text, 2, 1000000000, &settings->most_vectors, error);
}

const struct analysis_option phases_options[] = {
    {"interval", "N", "the length of an interval [10000]", take_interval},
    {"interval-unit", "UNIT", "instructions or accesses [instructions]", take_unit},
    {"stable-min", "N", "found a phase after N similar intervals in a row [4]", take_stable_min},
    {"threshold", "D", "signatures are similar below this distance, up to 1 [0.5]", take_threshold},
    {"signature-bits", "N", "a signature has 2^N bits [10]", take_signature_bits},
    {"drop-bits", "N", "low address bits that signatures ignore [3]", take_drop_bits},
    {"max-vectors", "N", "keep up to N basic-block vectors [by their size]", take_most_vectors},
    {0},
};
