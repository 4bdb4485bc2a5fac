/* Labels intervals by their signatures: sets of bits, each of which stands for some code. */
#pragma once

#include "analysis/phases/phases.h"
#include "profile/tables_phases.h"

struct detector {
    struct budget *budget;
    uint32_t (*count_shared)(const uint64_t *a, const uint64_t *b, size_t words);
    size_t words; /* in a signature */
    float threshold;
    uint32_t stable_min, saturated_size;

    uint64_t *signature; /* of the open interval, for the caller to set bits in */
    uint64_t *previous, *scratch, *memory;
    uint32_t previous_size;
    uint64_t run; /* of similar intervals */
    int32_t phase;

    uint32_t phase_count;
    TABLE(uint64_t) known; /* each phase's signature */
    TABLE(uint32_t) known_sizes;
    uint64_t saturated_intervals, refused_intervals;
};

/* What becomes of an interval. */
struct verdict {
    int32_t phase; /* `phase_count` if it founds one */
    uint32_t size; /* the bits that are set */
    uint64_t run;
    bool is_refused;
};

/* Must be freed even if this fails for want of memory. */
bool detector_init(struct detector *detector, const struct phases_settings *settings,
                   struct budget *budget, bool avoids_tuning);
void detector_free(struct detector *detector);

struct verdict detector_judge(const struct detector *detector, const uint64_t *signature);
/* Makes room for accepting the verdict. False if memory ran out. */
bool detector_reserve(struct detector *detector, struct verdict verdict);
/* Takes the verdict on the open interval, and opens the next. */
void detector_accept(struct detector *detector, struct verdict verdict);

static inline size_t signature_words(const struct phases_settings *settings)
{
    return ((1 << settings->signature_bits) + 63) / 64;
}

static inline void signature_set(uint64_t *signature, uint32_t bit)
{
    signature[bit / 64] |= UINT64_C(1) << bit % 64;
}
