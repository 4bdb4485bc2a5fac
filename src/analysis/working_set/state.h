/* What the files of this analysis share.
 *
 * An access only adds to its page's count and sets its last time (touch_stretch.c, touch_loop.c).
 * The first access to a page also opens a "touch". Everything else is done once for each touch,
 * when they are all closed (touches.c): moving the page in the window, and passing it on to the
 * thread and the phase. That happens at the stops (stops.c), which are the times of samples and of
 * stacks that the user wants; and when the thread changes or memory is unmapped. Pieces are cut at
 * the stops, also inside a block or a loop, so every figure is exact. */
#pragma once

#include "analysis/bit_tuning.h"
#include "analysis/stack_list.h"
#include "analysis/working_set/locality.h"
#include "analysis/working_set/peak_detector.h"
#include "analysis/working_set/tracker.h"

enum { MOST_STACK_TIMES = 1000 };

struct working_set_settings {
    uint64_t every, tau, page_bytes; /* a `tau` of 0 is still open */
    struct peak_settings peaks;
    uint64_t most_samples;
    uint64_t stack_time_count, stack_times[MOST_STACK_TIMES]; /* rising */
};

struct touch {
    struct page *page, *thread_page; /* the second is NULL while there is one thread */
    uint64_t number;
    uint64_t old_accesses, old_time;
    uint64_t phase_accesses; /* the page's count when the last interval ended, or the old one */
    uint64_t first_time;
    uint32_t instruction; /* at that time */
    enum page_kind kind;
};

/* Finds a data page that has an open touch, faster than the page table does. */
struct page_hint {
    uint64_t number;
    struct page *page;
};

enum {
    HINT_BITS = 11,
    MANY_TOUCHES = 4096, /* more would fall out of the cache before they are closed */
};

/* What a step needs to know of its block, in half a cache line. */
struct block_state {
    uint64_t address, runs;
    struct page *page; /* all of it lies on this; or else `no_page` */
    uint32_t last_offset, instruction_count;
};

/* The pages that an instruction has brought into the sample at `time`. */
struct credit {
    uint64_t time, pages;
    uint32_t instruction;
};

struct page_life {
    uint64_t number;
    struct page *page;
    uint32_t lives;
    enum page_kind kind;
};

struct phase_pages {
    struct address_map lives[PAGE_KINDS]; /* of each page, when the phase last touched it */
    uint64_t counts[PAGE_KINDS];
};

struct thread_state {
    struct page_tracker tracker; /* not open for thread 0 while it is alone */
    uint64_t time;               /* on its own clock, when it last stopped running */
    struct last_address last[PAGE_KINDS];
    bool has_ended, has_closing;
    struct page_sample closing;
};

struct working_set {
    struct page_hint hints[1 << HINT_BITS];
    const struct working_set_settings *settings;
    const struct trace_code *code;
    struct budget *budget;
    unsigned page_bits;
    bool is_tuned, has_phases;

    struct page_tracker process;
    struct page no_page; /* never has a touch */
    uint32_t touch_count, block_count;
    TABLE(struct touch) touches;
    TABLE(struct block_state) blocks;
    struct locality locality[PAGE_KINDS]; /* without the distances inside blocks */

    uint64_t next_stop, last_stop;
    size_t next_stack_time;

    uint32_t thread, thread_count;
    uint64_t thread_lag; /* how far the present thread's clock is behind the process's */
    TABLE(struct thread_state) threads;

    struct peak_detector detectors[PAGE_KINDS];
    TABLE(struct credit) credits[PAGE_KINDS]; /* by instruction */
    struct credit best_credits[PAGE_KINDS];
    size_t peak_count, stack_at_count;
    uint64_t peaks_left_out;
    TABLE(struct working_set_peak) peaks;
    TABLE(struct working_set_stack_at) stacks_at;

    struct call_stacks calls;
    struct stack_list stacks;
    uint32_t last_instruction;
    /* Where the last instruction ran. It is noted at a pause, and holds until the next step. */
    bool has_last_stack;
    uint32_t last_stack_thread;
    struct stack_capture last_stack;

    size_t waiting_count;
    TABLE(struct page_life) waiting; /* touched in this interval, with their touches closed */
    TABLE(struct phase_pages) phases;
};

/* Whatever returns a bool or a page returns false or NULL if memory ran out. */

/* touches.c */

void working_set_clear_hints(struct working_set *set);
/* The page, with a touch open. */
struct page *working_set_open_touch(struct working_set *set, enum page_kind kind, uint64_t number,
                                    uint64_t time, uint32_t instruction);
void working_set_close_touches(struct working_set *set);
bool working_set_end_interval(struct working_set *set, int32_t phase);
void working_set_unmap(struct working_set *set, uint64_t address, uint64_t bytes);

/* stops.c */

void working_set_plan_stop(struct working_set *set, uint64_t time);
/* When all is taken up to `next_stop`, at which `instruction` ran. */
bool working_set_stop(struct working_set *set, uint32_t instruction);
/* Closes the touches, and notes the present thread's time and the last stack. */
void working_set_pause(struct working_set *set, uint64_t time);
/* Captures the stack of the latest instruction, unless that has been done. */
void working_set_keep_last_stack(struct working_set *set);
bool working_set_take_event(void *state, const struct trace_event *event);
/* Shows a sample to one detector, and if that fires describes the peak but for its place. */
bool working_set_detect(const struct working_set *set, struct peak_detector *detector,
                        enum page_kind kind, uint64_t time, uint64_t pages,
                        struct working_set_peak *peak);

/* touch_stretch.c and touch_loop.c */

bool working_set_take_stretch(void *state, const struct trace_stretch *stretch);
bool working_set_take_loop(void *state, const struct trace_loop *loop);
/* The instructions after `from`, up to `to`, of a block that runs again and again after `start`. */
bool working_set_touch_block(struct working_set *set, uint32_t block, uint64_t start, uint64_t from,
                             uint64_t to);

/* collect.c and page_list.c */

int working_set_list_pages(const struct working_set *set, struct findings *findings,
                           struct error *error);
int working_set_collect(void *state, uint64_t time, struct findings *findings, struct error *error);

static inline struct page_hint *page_hint_for(struct working_set *set, uint64_t number)
{
    return &set->hints[address_slot_near(number, HINT_BITS)];
}

/* Some accesses of one instruction. */
struct visits {
    uint64_t count, first_time, last_time;
    uint32_t instruction;
};

/* Visits need not come in the order of time, as long as no stop lies between them. */
ALWAYS_INLINE bool visit_page(struct working_set *set, enum page_kind kind, uint64_t number,
                              struct visits visits)
{
    const struct page_hint *hint = page_hint_for(set, number);
    struct page *page = hint->page;
    if (__builtin_expect(kind != DATA_PAGES || hint->number != number, 0) &&
        !(page = working_set_open_touch(set, kind, number, visits.first_time, visits.instruction)))
        return false;
    page->accesses += visits.count;
    if (__builtin_expect(page->last_time > visits.first_time, 0)) {
        struct touch *touch = &set->touches.items[page->touch - 1];
        if (visits.first_time < touch->first_time) {
            touch->first_time = visits.first_time;
            touch->instruction = visits.instruction;
        }
        if (page->last_time > visits.last_time)
            return true;
    }
    page->last_time = visits.last_time;
    return true;
}

/* Every page that the bytes overlap. */
bool working_set_visit_bytes(struct working_set *set, enum page_kind kind, uint64_t address,
                             uint32_t size, struct visits visits);

static inline struct thread_state *present_thread(const struct working_set *set)
{
    return &set->threads.items[set->thread];
}

static inline uint32_t block_member(const struct trace_code *code, uint32_t block, uint32_t index)
{
    return code->members[code->blocks[block].first_member + index];
}
