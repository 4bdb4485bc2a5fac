/* A site's addresses are taken as runs of one stride, and only the end of a run costs more than a
 * comparison. A loop's lane adds to a run in one step.
 *
 * A stretch goes through three passes, none of which branches on the addresses, since interpreters
 * and compressors would mispredict at every few accesses: the first drops stack traffic, the second
 * extends runs and lists those that end, and the third adds these to the sites' records.
 *
 * No result depends on how the stream is cut into pieces, or on whether a loop comes as one. */
#include "analysis/choice.h"
#include "analysis/patterns/state.h"

enum {
    BATCH = 512,
    REVIEW_PERIOD = 1 << 24, /* instructions */
    KEY_SHAPE = SHAPE_SIZE | SHAPE_MASKED,
    MASKED_REACH = 128, /* from the first active byte of one vector to that of the next */
    PLACE_LEAF_BITS = 4,
};

static uint64_t thread_key(const struct patterns *patterns)
{
    return (uint64_t)patterns->thread << 32;
}

static void keep_first_addresses(struct site_record *record, struct stride_run run)
{
    for (uint64_t step = 0; step < run.count && record->accesses + step < PATTERN_END_INDICES;
         step++)
        record->first_addresses[record->accesses + step] =
            record->address + (step + 1) * (uint64_t)run.stride;
}

/* Follows the site's addresses in the stream's order, whatever their threads. */
static inline void trace_run(struct budget *budget, struct site_record *record,
                             struct stride_run run)
{
    if (__builtin_expect(record->accesses < PATTERN_END_INDICES, 0))
        keep_first_addresses(record, run);
    uint64_t address = record->address + run.count * (uint64_t)run.stride;
    record->accesses += run.count;
    record->address = address;
    record->lowest_address = address < record->lowest_address ? address : record->lowest_address;
    record->last_runs[record->run_count++ % PATTERN_END_INDICES] = run;
    if (record->tape.room)
        tape_add(&record->tape, budget, run.stride, run.count);
}

static inline void count_run(struct patterns *patterns, struct site_record *record,
                             struct stride_run run)
{
    if (!strides_add(&record->strides, patterns->budget, run.stride, run.count, record->reach))
        patterns->is_out_of_memory = true;
}

static inline __attribute__((always_inline)) void record_run(struct patterns *patterns,
                                                             uint32_t site, struct stride_run run)
{
    if (__builtin_expect(!run.count, 0))
        return;
    struct site_record *record = &patterns->records.items[site];
    count_run(patterns, record, run);
    trace_run(patterns->budget, record, run);
}

static void end_run(struct patterns *patterns, uint32_t site)
{
    struct site_front *front = &patterns->fronts.items[site];
    record_run(patterns, site, front->run);
    front->run.count = 0;
}

void patterns_end_runs(struct patterns *patterns)
{
    for (uint32_t site = 0; site < patterns->site_count; site++)
        end_run(patterns, site);
}

struct thread_place {
    uint64_t address;
    int64_t last_move;
    bool is_known;
};

static void leave_site(struct patterns *patterns, uint32_t thread, uint32_t site)
{
    const struct site_record *record = &patterns->records.items[site];
    if (patterns->threads.items[thread].has_ended)
        return;
    struct thread_place *place = address_map_get(&patterns->threads.items[thread].places, site);
    if (place)
        *place = (struct thread_place){record->address, record->strides.last_move, true};
    else
        patterns->is_out_of_memory = true;
}

/* A stride lies between two accesses of one thread. */
static void return_to_site(struct patterns *patterns, uint32_t site, uint64_t address)
{
    struct site_record *record = &patterns->records.items[site];
    const struct thread_place *place =
        address_map_find(&patterns->threads.items[patterns->thread].places, site);
    record->strides.last_move = place ? place->last_move : 0;
    if (place && place->is_known)
        count_run(patterns, record, (struct stride_run){(int64_t)(address - place->address), 1});
}

static void start_site(const struct patterns *patterns, struct site_record *record,
                       uint64_t address, uint64_t time)
{
    record->accesses = 1;
    record->address = record->lowest_address = record->first_addresses[0] = address;
    record->first_time = time;
    patterns_start_tape(patterns, record);
}

/* A site's first access, or one whose thread or size is not that of the last. */
static void take_unusual(struct patterns *patterns, uint32_t site, uint64_t address, uint32_t shape,
                         uint64_t time)
{
    struct site_front *front = &patterns->fronts.items[site];
    struct site_record *record = &patterns->records.items[site];
    struct stride_run step = {(int64_t)(address - front->address), 1};
    end_run(patterns, site);
    record->reach = shape & SHAPE_MASKED ? MASKED_REACH : shape_size(shape);
    if (shape_size(shape) > record->element_bytes)
        record->element_bytes = shape_size(shape);
    if (!front->key) {
        start_site(patterns, record, address, time);
    } else if (front->key >> 32 == patterns->thread) {
        front->run = step;
    } else {
        leave_site(patterns, front->key >> 32, site);
        return_to_site(patterns, site, address);
        trace_run(patterns->budget, record, step);
    }
    front->address = address;
    front->key = thread_key(patterns) | (shape & KEY_SHAPE);
}

/* Lists the accesses from `first` to `end` that are not stack traffic, and returns how many. */
static size_t sift_carefully(struct stack_span *stack, const struct trace_stretch *stretch,
                             size_t first, size_t end, uint16_t *kept)
{
    size_t count = 0;
    for (size_t at = first; at < end; at++) {
        uint64_t address = stretch->addresses[at];
        if (stretch->shapes[at] & SHAPE_STACK && !stack_span_covers(stack, address))
            stack_span_follow(stack, address);
        kept[count] = (uint16_t)at;
        count += !stack_span_holds(stack, address);
    }
    return count;
}

/* The same, on the bet that the stack's span stays as it is. */
static size_t sift(struct stack_span *stack, const struct trace_stretch *stretch, size_t first,
                   size_t end, uint16_t *kept)
{
    const struct stack_span span = *stack;
    const uint64_t *addresses = stretch->addresses;
    const uint32_t *shapes = stretch->shapes;
    uint32_t strays = 0;
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t at = first; at < end; at++) {
        strays |= shapes[at] & ((uint32_t)stack_span_covers(&span, addresses[at]) - 1);
        kept[count] = (uint16_t)at;
        count += !stack_span_holds(&span, addresses[at]);
    }
    return strays & SHAPE_STACK ? sift_carefully(stack, stretch, first, end, kept) : count;
}

struct ended_runs {
    struct stride_run runs[BATCH];
    uint32_t sites[BATCH];
    size_t count;
};

/* Stops at an unusual access, and returns it; otherwise `end`. */
static const uint16_t *extend_runs(const struct patterns *patterns,
                                   const struct trace_stretch *stretch, const uint16_t *kept,
                                   const uint16_t *end, struct ended_runs *ended)
{
    struct site_front *const fronts = patterns->fronts.items;
    const uint64_t *const addresses = stretch->addresses, thread = thread_key(patterns);
    const uint32_t *const shapes = stretch->shapes, *const sites = stretch->sites;
    size_t count = 0;
    for (; kept < end; kept++) {
        uint32_t site = sites[*kept];
        struct site_front *front = &fronts[site];
        if (__builtin_expect(front->key != (thread | (shapes[*kept] & KEY_SHAPE)), 0))
            break;
        uint64_t address = addresses[*kept], length = front->run.count;
        int64_t stride = (int64_t)(address - front->address), old_stride = front->run.stride;
        uint64_t is_new = stride != old_stride;
        ended->runs[count].stride = old_stride;
        ended->sites[count] = site;
        ended->runs[count].count = length;
        count += is_new;
        front->run.stride = stride;
        front->address = address;
        front->run.count = (length & (is_new - 1)) + 1;
    }
    ended->count = count;
    return kept;
}

static void take_batch(struct patterns *patterns, const struct trace_stretch *stretch, size_t first,
                       size_t end)
{
    uint16_t kept[BATCH];
    struct ended_runs ended;
    size_t count =
        sift(&patterns->threads.items[patterns->thread].stack, stretch, first, end, kept);
    patterns->stack_accesses += end - first - count;
    for (const uint16_t *at = kept; at < kept + count; at++) {
        at = extend_runs(patterns, stretch, at, kept + count, &ended);
        for (size_t run = 0; run < ended.count; run++)
            record_run(patterns, ended.sites[run], ended.runs[run]);
        if (at == kept + count)
            break;
        take_unusual(patterns, stretch->sites[*at], stretch->addresses[*at], stretch->shapes[*at],
                     stretch->origin + stretch->times[*at]);
    }
}

static void review_before(struct patterns *patterns, uint64_t time)
{
    patterns->review_time = ((time - 1) | (REVIEW_PERIOD - 1)) + 1;
    patterns_end_runs(patterns);
    patterns_review_tapes(patterns);
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct patterns *patterns = state;
    for (size_t first = 0, end; first < stretch->access_count; first = end) {
        if (stretch->origin + stretch->times[first] > patterns->review_time)
            review_before(patterns, stretch->origin + stretch->times[first]);
        end = stretch->access_count - first < BATCH ? stretch->access_count : first + BATCH;
        while (stretch->origin + stretch->times[end - 1] > patterns->review_time)
            end--;
        take_batch(patterns, stretch, first, end);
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

static void add_strides(struct patterns *patterns, uint32_t site, struct stride_run run)
{
    struct site_front *front = &patterns->fronts.items[site];
    if (!run.count)
        return;
    if (run.stride != front->run.stride)
        end_run(patterns, site);
    front->run = (struct stride_run){run.stride, front->run.count + run.count};
    front->address += run.count * (uint64_t)run.stride;
}

static void take_lane(struct patterns *patterns, const struct trace_loop *loop,
                      const struct trace_lane *lane)
{
    const struct site_front *front = &patterns->fronts.items[lane->site];
    if (front->key == (thread_key(patterns) | (lane->shape & KEY_SHAPE)))
        add_strides(patterns, lane->site,
                    (struct stride_run){(int64_t)(lane->address - front->address), 1});
    else
        take_unusual(patterns, lane->site, lane->address, lane->shape, loop->start + lane->time);
    add_strides(patterns, lane->site, (struct stride_run){lane->stride, loop->iterations - 1});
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

static bool enter_thread(struct patterns *patterns, uint32_t thread)
{
    if (!table_reserve(patterns->budget, &patterns->threads, (size_t)thread + 1))
        return false;
    patterns->thread = thread;
    struct address_map *places = &patterns->threads.items[thread].places;
    if (!places->item_size)
        address_map_init(places, patterns->budget, sizeof(struct thread_place), PLACE_LEAF_BITS);
    return true;
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct patterns *patterns = state;
    if (event->kind == EVENT_THREAD_END) {
        patterns->threads.items[patterns->thread].has_ended = true;
        address_map_free(&patterns->threads.items[patterns->thread].places);
    }
    return event->kind != EVENT_THREAD || enter_thread(patterns, event->thread);
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct patterns *patterns = state;
    if (!table_reserve(patterns->budget, &patterns->fronts, sizes->sites) ||
        !table_reserve(patterns->budget, &patterns->records, sizes->sites))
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
    table_free(budget, &patterns->threads);
    table_free(budget, &patterns->records);
    table_free(budget, &patterns->fronts);
    budget_give_back(budget, patterns, sizeof *patterns);
}

static void *create(const struct analysis_context *context)
{
    struct patterns *patterns = budget_take(context->budget, sizeof *patterns);
    if (!patterns)
        return NULL;
    *patterns = (struct patterns){.settings = *(const struct patterns_settings *)context->settings,
                                  .code = context->code,
                                  .budget = context->budget,
                                  .review_time = REVIEW_PERIOD};
    if (enter_thread(patterns, 0))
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

static const struct analysis_option options[] = {
    {"pattern-sites", "N", "keep the indices of the N busiest sites of each kind [10]",
     take_site_limit},
    {"pattern-indices", "N", "keep up to N indices of each [1048576]", take_index_limit},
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
    .take_stretch = take_stretch,
    .take_loop = take_loop,
    .take_event = take_event,
    .collect = patterns_collect,
};
