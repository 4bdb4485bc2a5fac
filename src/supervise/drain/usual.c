#include "supervise/drain/usual.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/inline.h"

typedef void address_finder(const struct access_group *group, const uint64_t *words,
                            uint64_t *addresses);

ALWAYS_INLINE void find_addresses(const struct access_group *group, const uint64_t *words,
                                  uint64_t *addresses)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < GROUP_ACCESSES; i++)
        addresses[i] = words[group->halves[2 * i] / 2] + group->displacements[i];
}

ALWAYS_INLINE size_t put_group(const struct access_group *group, const uint64_t *words,
                               const struct draft *draft, size_t at, uint32_t time,
                               address_finder *find)
{
    size_t count = group->count;
    find(group, words + group->first_word, draft->addresses + at);
    group_put_all_but_addresses(group, draft, at, time);
    return at + count;
}

/* `find` is NULL if nobody needs accesses. */
ALWAYS_INLINE const uint64_t *read_usual(const struct forms *forms, const uint64_t *at,
                                         const uint64_t *end, struct draft *shared,
                                         address_finder *find, bool has_transfers)
{
    const struct draft draft = *shared;
    const struct quick_form *all = forms->quick;
    size_t form_count = forms->all.count, accesses = draft.access_count;
    uint32_t time = draft.time;
    struct trace_step *step = draft.steps + draft.step_count;
    struct trace_transfer *transfer = draft.transfers + draft.transfer_count;
    /* A record has a word at least, so this also limits the steps and transfers. */
    if (end - at > DRAFT_BURST)
        end = at + DRAFT_BURST;
    do {
        uint64_t header = *at;
        if (RECORD_NUMBER(header) >= form_count)
            break;
        const struct quick_form *form = &all[RECORD_NUMBER(header)];
        if (form->header != header)
            break;
        if (find)
            accesses = put_group(&form->first, at, &draft, accesses, time, find);
        for (size_t i = 0; find && __builtin_expect(i < form->other_group_count, false); i++)
            accesses = put_group(&forms->groups.items[form->other_groups + i], at, &draft, accesses,
                                 time, find);
        time += form->instruction_count;
        *step++ = (struct trace_step){form->block, time};
        if (has_transfers) {
            *transfer = transfer_in(&form->transfer, at, time);
            transfer += form->transfer.word != 0;
        }
        at += RECORD_WORDS(header);
    } while (at < end && (!find || accesses < DRAFT_FULL));
    shared->time = time;
    shared->access_count = accesses;
    shared->step_count = step - draft.steps;
    shared->transfer_count = transfer - draft.transfers;
    return at;
}

#define READER(name, find, has_transfers)                                                          \
    static const uint64_t *name(const struct forms *forms, const uint64_t *at,                     \
                                const uint64_t *end, struct draft *draft)                          \
    {                                                                                              \
        return read_usual(forms, at, end, draft, find, has_transfers);                             \
    }

READER(read_steps, NULL, false)
READER(read_transfers, NULL, true)
READER(read_accesses, find_addresses, false)
READER(read_everything, find_addresses, true)

#ifdef __x86_64__
#define TUNED __attribute__((target("avx2")))

TUNED ALWAYS_INLINE void shuffle_addresses(const struct access_group *group, const uint64_t *words,
                                           uint64_t *addresses)
{
    __m256i halves = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)group->halves));
    __m256i chosen =
        _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)words), halves);
    __m256i displacements = _mm256_loadu_si256((const __m256i *)group->displacements);
    _mm256_storeu_si256((__m256i *)addresses, _mm256_add_epi64(chosen, displacements));
}

TUNED READER(read_accesses_tuned, shuffle_addresses, false) TUNED
    READER(read_everything_tuned, shuffle_addresses, true)
#endif

        usual_reader *usual_reader_for(unsigned needs, bool avoids_tuning)
{
    bool has_transfers = needs & NEEDS_TRANSFERS;
    if (!(needs & NEEDS_ACCESSES))
        return has_transfers ? read_transfers : read_steps;
#ifdef __x86_64__
    if (!avoids_tuning && __builtin_cpu_supports("avx2"))
        return has_transfers ? read_everything_tuned : read_accesses_tuned;
#else
    (void)avoids_tuning;
#endif
    return has_transfers ? read_everything : read_accesses;
}
