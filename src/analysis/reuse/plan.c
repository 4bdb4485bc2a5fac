#include "analysis/reuse/plan.h"

#include <string.h>

#include "base/array.h"

enum { NO_TOUCH = UINT16_MAX };

struct planned_touch {
    uint64_t line;
    uint16_t index, lane;
};

struct sketch {
    size_t count, line_count, known_count;
    struct planned_touch touches[REUSE_BATCH], by_line[REUSE_BATCH];
    uint16_t previous[REUSE_BATCH];  /* touch of the same line */
    uint16_t place[REUSE_BATCH];     /* of the touch's line, in the order of first touches */
    uint64_t dead[REUSE_BATCH / 64]; /* touches whose lines were touched again */
    struct known_reuses known[REUSE_BATCH];
};

static void list_touches(struct sketch *sketch, const struct form *form,
                         const struct trace_lane *lanes, unsigned line_bits)
{
    for (uint64_t i = 0; i < form->iterations; i++)
        for (size_t l = 0; l < form->lane_count; l++) {
            uint64_t address = lanes[l].address + i * lanes[l].stride, line = address >> line_bits;
            uint64_t last = (address + shape_size(lanes[l].shape) - 1) >> line_bits;
            do {
                sketch->touches[sketch->count] = (struct planned_touch){line, sketch->count, l};
                sketch->count++;
            } while (line++ != last);
        }
}

static int compare_touches(const void *first, const void *second)
{
    const struct planned_touch *a = first, *b = second;
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->index, b->index);
}

static void link_touches(struct sketch *sketch)
{
    struct planned_touch *sorted = sketch->by_line;
    memcpy(sorted, sketch->touches, sketch->count * sizeof *sorted);
    qsort(sorted, sketch->count, sizeof *sorted, compare_touches);
    for (size_t i = 0; i < sketch->count; i++)
        sketch->previous[sorted[i].index] =
            i > 0 && sorted[i - 1].line == sorted[i].line ? sorted[i - 1].index : NO_TOUCH;
}

static uint32_t living_between(const uint64_t *dead, size_t from, size_t to)
{
    uint32_t living = to - from - 1 - __builtin_popcountll(dead[from / 64] >> from % 64);
    for (size_t word = from / 64 + 1; word <= to / 64; word++)
        living -= __builtin_popcountll(dead[word]);
    return living;
}

static void measure_touches(struct sketch *sketch, const struct form *form)
{
    for (size_t i = 0; i < sketch->count; i++) {
        size_t previous = sketch->previous[i];
        sketch->place[i] = previous == NO_TOUCH ? sketch->line_count++ : sketch->place[previous];
        if (previous == NO_TOUCH)
            continue;
        sketch->known[sketch->known_count++] =
            (struct known_reuses){form->lanes[sketch->touches[i].lane].site,
                                  living_between(sketch->dead, previous, i), 1};
        sketch->dead[previous / 64] |= UINT64_C(1) << previous % 64;
    }
}

static int compare_known(const void *first, const void *second)
{
    const struct known_reuses *a = first, *b = second;
    return a->site != b->site ? COMPARE(a->site, b->site) : COMPARE(a->distance, b->distance);
}

static void merge_known(struct sketch *sketch)
{
    struct known_reuses *known = sketch->known;
    size_t kept = 0;
    qsort(known, sketch->known_count, sizeof *known, compare_known);
    for (size_t i = 0; i < sketch->known_count; i++) {
        if (kept > 0 && compare_known(&known[kept - 1], &known[i]) == 0)
            known[kept - 1].times++;
        else
            known[kept++] = known[i];
    }
    sketch->known_count = kept;
}

/* One block, with the arrays in the order of their alignment. */
static struct plan *allocate(const struct sketch *sketch, const struct form *form,
                             struct budget *budget)
{
    const size_t lines = sketch->line_count,
                 known_bytes = sketch->known_count * sizeof *sketch->known;
    struct plan *plan;
    size_t bytes = sizeof *plan + form_bytes(form) + known_bytes +
                   lines * (sizeof *plan->offsets + sizeof *plan->sites + sizeof *plan->shifts +
                            sizeof *plan->families);
    plan = budget_take(budget, bytes);
    if (!plan)
        return NULL;
    *plan = (struct plan){.bytes = bytes, .line_count = lines, .known_count = sketch->known_count};
    plan->form = memcpy(plan + 1, form, form_bytes(form));
    plan->offsets = (void *)((char *)(plan + 1) + form_bytes(form));
    plan->known = memcpy(plan->offsets + lines, sketch->known, known_bytes);
    plan->sites = (void *)(plan->known + plan->known_count);
    plan->shifts = (void *)(plan->sites + lines);
    plan->families = (void *)(plan->shifts + lines);
    return plan;
}

static void write_lines(struct plan *plan, const struct sketch *sketch,
                        const struct trace_lane *lanes, unsigned line_bits)
{
    int last_touches = 0;
    for (size_t i = 0; i < sketch->count; i++) {
        const struct form_lane *lane = &plan->form->lanes[sketch->touches[i].lane];
        const int place = sketch->place[i];
        if (sketch->previous[i] == NO_TOUCH) {
            plan->offsets[place] =
                sketch->touches[i].line - (lanes[lane->family].address >> line_bits);
            plan->sites[place] = lane->site;
            plan->families[place] = lane->family;
        }
        if (!(sketch->dead[i / 64] >> i % 64 & 1))
            plan->shifts[place] = last_touches++ - place;
    }
}

struct plan *reuse_plan_make(const struct form *form, const struct trace_lane *lanes,
                             unsigned line_bits, struct budget *budget)
{
    struct sketch *sketch = malloc(sizeof *sketch);
    if (!sketch)
        return NULL;
    sketch->count = sketch->line_count = sketch->known_count = 0;
    memset(sketch->dead, 0, sizeof sketch->dead);
    list_touches(sketch, form, lanes, line_bits);
    link_touches(sketch);
    measure_touches(sketch, form);
    merge_known(sketch);
    struct plan *plan = allocate(sketch, form, budget);
    if (plan)
        write_lines(plan, sketch, lanes, line_bits);
    free(sketch);
    return plan;
}
