/* The distance of two signatures is the share of their bits that only one of them has. They are
 * similar if it is below the threshold.
 *
 * An interval stays in the present phase if it is similar both to the last interval and to the
 * phase's own signature; so a slow drift ends a phase. Otherwise it joins the nearest similar
 * phase; so no behaviour gets two labels. If there is none it has no label, unless it is the last
 * of `stable_min` intervals that each were similar to the one before. It then founds a phase. */
#include "analysis/phases/detector.h"

#include <string.h>

enum { SIGNATURES = 3 };

static inline __attribute__((always_inline)) uint32_t count_shared(const uint64_t *a,
                                                                   const uint64_t *b, size_t words)
{
    uint32_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i++)
        count += __builtin_popcountll(a[i] & b[i]);
    return count;
}

static uint32_t count_shared_portable(const uint64_t *a, const uint64_t *b, size_t words)
{
    return count_shared(a, b, words);
}

#ifdef __x86_64__
__attribute__((target("popcnt"))) static uint32_t
count_shared_tuned(const uint64_t *a, const uint64_t *b, size_t words)
{
    return count_shared(a, b, words);
}
#define BEST_COUNT_SHARED                                                                          \
    (__builtin_cpu_supports("popcnt") ? count_shared_tuned : count_shared_portable)
#else
#define BEST_COUNT_SHARED count_shared_portable
#endif

static size_t signature_bytes(const struct detector *detector)
{
    return detector->words * sizeof(uint64_t);
}

/* Unrelated signatures with a share f of their bits set are at a distance of (2 - 2f) / (2 - f). */
static uint32_t least_saturated_size(const struct phases_settings *settings)
{
    double share = (2 - 2 * settings->threshold) / (2 - settings->threshold);
    return (uint32_t)(share * (1 << settings->signature_bits)) + 1;
}

bool detector_init(struct detector *detector, const struct phases_settings *settings,
                   struct budget *budget, bool avoids_tuning)
{
    *detector = (struct detector){
        .budget = budget,
        .count_shared = avoids_tuning ? count_shared_portable : BEST_COUNT_SHARED,
        .words = signature_words(settings),
        .threshold = (float)settings->threshold,
        .stable_min = settings->stable_min,
        .saturated_size = least_saturated_size(settings),
        .phase = NO_PHASE,
    };
    detector->memory = budget_take(budget, SIGNATURES * signature_bytes(detector));
    if (!detector->memory)
        return false;
    detector->signature = detector->memory;
    detector->previous = detector->signature + detector->words;
    detector->scratch = detector->previous + detector->words;
    return true;
}

void detector_free(struct detector *detector)
{
    budget_give_back(detector->budget, detector->memory, SIGNATURES * signature_bytes(detector));
    table_free(detector->budget, &detector->known);
    table_free(detector->budget, &detector->known_sizes);
}

static float distance(uint32_t size, uint32_t other_size, uint32_t shared)
{
    uint32_t either = size + other_size - shared;
    return either ? (float)(either - shared) / (float)either : 0;
}

static float distance_to_phase(const struct detector *detector, const uint64_t *signature,
                               uint32_t size, uint32_t phase)
{
    const uint64_t *known = detector->known.items + phase * detector->words;
    return distance(size, detector->known_sizes.items[phase],
                    detector->count_shared(signature, known, detector->words));
}

static int32_t nearest_phase(const struct detector *detector, const uint64_t *signature,
                             uint32_t size)
{
    int32_t nearest = NO_PHASE;
    float least = detector->threshold;
    for (uint32_t phase = 0; phase < detector->phase_count; phase++) {
        uint32_t other = detector->known_sizes.items[phase];
        if (distance(size, other, size < other ? size : other) >= least)
            continue; /* even if one held the other */
        float found = distance_to_phase(detector, signature, size, phase);
        if (found < least) {
            least = found;
            nearest = phase;
        }
    }
    return nearest;
}

struct verdict detector_judge(const struct detector *detector, const uint64_t *signature)
{
    uint32_t size = detector->count_shared(signature, signature, detector->words);
    uint32_t shared = detector->count_shared(signature, detector->previous, detector->words);
    bool is_similar = distance(size, detector->previous_size, shared) < detector->threshold;
    struct verdict verdict = {.phase = detector->phase, .size = size};
    if (is_similar && detector->phase != NO_PHASE &&
        distance_to_phase(detector, signature, size, detector->phase) < detector->threshold)
        return verdict;

    verdict.phase = nearest_phase(detector, signature, size);
    if (verdict.phase == NO_PHASE && is_similar && detector->phase == NO_PHASE)
        verdict.run = detector->run + 1;
    if (verdict.run >= detector->stable_min) {
        verdict.is_refused = detector->phase_count == PHASES_MOST;
        verdict.phase = verdict.is_refused ? NO_PHASE : (int32_t)detector->phase_count;
    }
    return verdict;
}

bool detector_reserve(struct detector *detector, struct verdict verdict)
{
    size_t count = verdict.phase + 1;
    return table_reserve(detector->budget, &detector->known, count * detector->words) &&
           table_reserve(detector->budget, &detector->known_sizes, count);
}

void detector_accept(struct detector *detector, struct verdict verdict)
{
    uint64_t *closed = detector->signature;
    if (verdict.phase == (int32_t)detector->phase_count) {
        memcpy(detector->known.items + verdict.phase * detector->words, closed,
               signature_bytes(detector));
        detector->known_sizes.items[detector->phase_count++] = verdict.size;
    }
    detector->phase = verdict.phase;
    detector->run = verdict.run;
    detector->refused_intervals += verdict.is_refused;
    detector->saturated_intervals += verdict.size >= detector->saturated_size;
    detector->signature = memset(detector->previous, 0, signature_bytes(detector));
    detector->previous = closed;
    detector->previous_size = verdict.size;
}
