/* An access only joins its site's queue, with no branch that depends on its address: interpreters
 * and compressors would mispredict that at every few accesses. A full queue goes into the site's
 * record as a block (sites.c). A loop's lane goes there in one step.
 *
 * No result depends on how the stream is cut into pieces, or on whether a loop comes as one. */
#include "analysis/choice.h"
#include "analysis/patterns/avx2.h"

enum { REVIEW_PERIOD = 1 << 24 }; /* instructions */

/* A bit for each of `count` accesses that is not stack traffic. */
static uint64_t sift(struct stack_span *stack, const uint64_t *addresses, const uint32_t *shapes,
                     size_t count)
{
    uint64_t kept = 0;
    for (size_t at = 0; at < count; at++) {
        if (!stack_span_covers(stack, addresses[at]) & !!(shapes[at] & SHAPE_STACK))
            stack_span_follow(stack, addresses[at]);
        kept |= (uint64_t)!stack_span_holds(stack, addresses[at]) << at;
    }
    return kept;
}

/* Queues the accesses whose bits are set, up to one that needs more. Returns the bits that are
 * left. Not inlined, so that it has the registers to itself. */
static __attribute__((noinline)) uint64_t queue_usual(const struct patterns *patterns,
                                                      const uint64_t *addresses,
                                                      const uint32_t *shapes, const uint32_t *sites,
                                                      uint64_t kept)
{
    struct site_front *const fronts = patterns->fronts.items;
    uint64_t *const queues = patterns->queues.items, thread = patterns_key(patterns, 0);
    for (; kept; kept &= kept - 1) {
        size_t at = (unsigned)__builtin_ctzll(kept);
        struct site_front *front = &fronts[sites[at]];
        uint32_t next = front->next;
        if (front->key != (thread | shape_size(shapes[at])) || next == front->end)
            break;
        front->next = next + 1;
        queues[next] = addresses[at];
    }
    return kept;
}

static void take_batch(struct patterns *patterns, const struct trace_stretch *stretch, size_t first,
                       size_t count)
{
    struct stack_span *stack = &patterns->threads.items[patterns->thread].stack;
    const uint64_t *addresses = stretch->addresses + first;
    const uint32_t *shapes = stretch->shapes + first, *sites = stretch->sites + first;
    uint64_t kept;
    if (!patterns->is_tuned || !patterns_sift_avx2(stack, addresses, shapes, count, &kept))
        kept = sift(stack, addresses, shapes, count);
    patterns->stack_accesses += count - __builtin_popcountll(kept);
    for (; (kept = queue_usual(patterns, addresses, shapes, sites, kept)); kept &= kept - 1) {
        size_t at = __builtin_ctzll(kept);
        patterns_take_access(patterns, sites[at], addresses[at], shapes[at],
                             stretch->origin + stretch->times[first + at]);
    }
}

static void review_before(struct patterns *patterns, uint64_t time)
{
    patterns->review_time = ((time - 1) | (REVIEW_PERIOD - 1)) + 1;
    patterns_drain_all(patterns);
    patterns_review_tapes(patterns);
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct patterns *patterns = state;
    for (size_t first = 0, end; first < stretch->access_count; first = end) {
        if (stretch->origin + stretch->times[first] > patterns->review_time)
            review_before(patterns, stretch->origin + stretch->times[first]);
        end =
            stretch->access_count - first < SIFT_WIDTH ? stretch->access_count : first + SIFT_WIDTH;
        while (stretch->origin + stretch->times[end - 1] > patterns->review_time)
            end--;
        take_batch(patterns, stretch, first, end - first);
    }
    return !patterns->is_out_of_memory;
}

enum lane_kind { LANE_DATA, LANE_STACK, LANE_MIXED };

static enum lane_kind lane_kind(const struct stack_span *stack, const struct trace_lane *lane,
                                uint32_t iterations)
{
    uint64_t extent;
    if (__builtin_mul_overflow(stride_magnitude(lane->stride), iterations - 1, &extent))
        return LANE_MIXED;
    uint64_t lowest = lane->stride < 0 ? lane->address - extent : lane->address;
    if (lane->shape & SHAPE_STACK)
        return stack_span_covers(stack, lowest) && extent < stack->start + stack->bytes - lowest
                   ? LANE_STACK
                   : LANE_MIXED;
    if (stack_span_holds(stack, lowest))
        return extent < stack->wide_start + stack->wide_bytes - lowest ? LANE_STACK : LANE_MIXED;
    return extent < stack->wide_start - lowest || !stack->bytes ? LANE_DATA : LANE_MIXED;
}

static void take_lane(struct patterns *patterns, const struct trace_loop *loop,
                      const struct trace_lane *lane)
{
    patterns_take_access(patterns, lane->site, lane->address, lane->shape,
                         loop->start + lane->time);
    patterns_take_run(patterns, lane->site, lane->stride, loop->iterations - 1);
}

/* As for `cmps`, whose two loads take turns. */
static bool shares_site(const struct trace_lane *lanes, uint32_t lane)
{
    for (uint32_t other = lane; other > 0 && lanes[other - 1].time == lanes[lane].time; other--)
        if (lanes[other - 1].site == lanes[lane].site)
            return true;
    return false;
}

/* Running out of memory does not stop a piece half way. */
static bool take_part_of_loop(void *state, const struct trace_stretch *stretch)
{
    take_stretch(state, stretch);
    return true;
}

static bool take_loop(void *state, const struct trace_loop *loop)
{
    struct patterns *patterns = state;
    const struct stack_span *stack = &patterns->threads.items[patterns->thread].stack;
    enum lane_kind kinds[LOOP_MAX_LANES];
    if (!loop->iterations)
        return true;
    bool is_plain = loop->start + (uint64_t)loop->iterations * loop->period < patterns->review_time;
    for (uint32_t lane = 0; lane < loop->lane_count && is_plain; lane++) {
        kinds[lane] = lane_kind(stack, &loop->lanes[lane], loop->iterations);
        is_plain = kinds[lane] != LANE_MIXED && !shares_site(loop->lanes, lane);
    }
    if (!is_plain && loop->lane_count)
        loop_expand(loop, state, take_part_of_loop);
    for (uint32_t lane = 0; lane < loop->lane_count && is_plain; lane++) {
        if (kinds[lane] == LANE_STACK)
            patterns->stack_accesses += loop->iterations;
        else
            take_lane(patterns, loop, &loop->lanes[lane]);
    }
    return !patterns->is_out_of_memory;
}

static bool take_stretch_and_words(void *state, const struct trace_stretch *stretch)
{
    struct patterns *patterns = state;
    return take_stretch(patterns, stretch) &&
           (!patterns->settings.has_word_strides ||
            word_strides_take_stretch(&patterns->words, stretch));
}

static bool take_loop_and_words(void *state, const struct trace_loop *loop)
{
    struct patterns *patterns = state;
    return take_loop(patterns, loop) &&
           (!patterns->settings.has_word_strides || word_strides_take_loop(&patterns->words, loop));
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct patterns *patterns = state;
    word_strides_take_event(&patterns->words, event);
    if (event->kind == EVENT_THREAD_END) {
        patterns->threads.items[patterns->thread].has_ended = true;
        address_map_free(&patterns->threads.items[patterns->thread].places);
    }
    return event->kind != EVENT_THREAD || patterns_enter_thread(patterns, event->thread);
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct patterns *patterns = state;
    if (sizes->sites > UINT32_MAX / QUEUE ||
        !table_reserve(patterns->budget, &patterns->fronts, sizes->sites) ||
        !table_reserve(patterns->budget, &patterns->queues, (size_t)sizes->sites * QUEUE) ||
        !table_reserve(patterns->budget, &patterns->records, sizes->sites) ||
        (patterns->settings.has_word_strides && !word_strides_grow(&patterns->words, sizes->sites)))
        return false;
    patterns->site_count = sizes->sites;
    return true;
}

static void destroy(void *state)
{
    struct patterns *patterns = state;
    struct budget *budget = patterns->budget;
    for (uint32_t site = 0; site < patterns->site_count; site++) {
        if (!patterns->fronts.items[site].key)
            continue;
        strides_free(&patterns->records.items[site].strides, budget);
        tape_free(&patterns->records.items[site].tape, budget);
    }
    for (size_t thread = 0; thread < patterns->threads.capacity; thread++)
        address_map_free(&patterns->threads.items[thread].places);
    word_strides_free(&patterns->words);
    table_free(budget, &patterns->threads);
    table_free(budget, &patterns->records);
    table_free(budget, &patterns->queues);
    table_free(budget, &patterns->fronts);
    budget_give_back(budget, patterns, sizeof *patterns);
}

static void *create(const struct analysis_context *context)
{
    struct patterns *patterns = budget_take(context->budget, sizeof *patterns);
    if (!patterns)
        return NULL;
    *patterns =
        (struct patterns){.settings = *(const struct patterns_settings *)context->settings,
                          .code = context->code,
                          .budget = context->budget,
                          .words.budget = context->budget,
                          .is_tuned = !context->common->avoids_tuning && patterns_has_avx2(),
                          .review_time = REVIEW_PERIOD};
    if (patterns_enter_thread(patterns, 0))
        return patterns;
    destroy(patterns);
    return NULL;
}

static int take_site_limit(void *settings, const char *text, struct error *error)
{
    return option_count(text, 0, PATTERN_MOST_SITES,
                        &((struct patterns_settings *)settings)->site_limit, error);
}

static int take_index_limit(void *settings, const char *text, struct error *error)
{
    return option_count(text, 1, PATTERN_MOST_INDICES,
                        &((struct patterns_settings *)settings)->index_limit, error);
}

static int take_word_strides(void *settings, const char *text, struct error *error)
{
    (void)text, (void)error;
    ((struct patterns_settings *)settings)->has_word_strides = true;
    return 0;
}

static const struct analysis_option options[] = {
    {"pattern-sites", "N", "keep the indices of the N busiest sites of each kind [10]",
     take_site_limit},
    {"pattern-indices", "N", "keep up to N indices of each [1048576]", take_index_limit},
    {"word-strides", NULL, "also count strides in the bins of Byfl's tables [off]",
     take_word_strides},
    {0},
};

const struct analysis patterns_analysis = {
    .name = "patterns",
    .help = "strides of every access site; gathers and scatters",
    .options = options,
    .settings_size = sizeof(struct patterns_settings),
    .default_settings = &(const struct patterns_settings){.site_limit = 10, .index_limit = 1 << 20},
    .needs = NEEDS_ACCESSES,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch_and_words,
    .take_loop = take_loop_and_words,
    .take_event = take_event,
    .collect = patterns_collect,
};
