#include "analysis/pipeline/cut.h"

/* How many items of a list have a time up to the offset. */
#define count_until(items, count, offset)                                                          \
    ((count) ? search(&(items)->time, sizeof *(items), count, offset) : 0)

/* Without branches, which would fail half of the time. `count` is not 0. */
static inline uint32_t search(const uint32_t *first_time, size_t stride, uint32_t count,
                              uint32_t offset)
{
    const size_t words = stride / sizeof *first_time;
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += first_time[(low + count / 2) * words] <= offset ? count / 2 : 0;
    return low + (first_time[low * words] <= offset);
}

uint32_t cut_accesses_until(const struct trace_stretch *stretch, uint32_t offset)
{
    uint32_t count = stretch->access_count;
    return count ? search(stretch->times, sizeof *stretch->times, count, offset) : 0;
}

/* The step is the first that ends after the head. It may have begun in it. */
static bool split_step(struct cut *cut, struct trace_step *step, struct code_book *book)
{
    uint32_t length = book->blocks.items[step->block].instruction_count;
    uint32_t after = step->time - cut->head.end;
    if (after >= length)
        return true;
    const struct split *split = code_book_split(book, step->block, length - after);
    if (!split)
        return false;
    cut->is_inside_step = true;
    cut->second_part = (struct trace_step){split->second, step->time};
    *step = (struct trace_step){split->first, cut->head.end};
    cut->head.step_count++;
    return true;
}

bool cut_begin(struct cut *cut, struct remainder *rest, struct code_book *book, uint32_t offset,
               uint32_t accesses)
{
    const struct trace_stretch *whole = &rest->stretch;
    struct trace_stretch *head = &cut->head;
    *head = *whole;
    head->end = offset;
    head->access_count = accesses;
    head->step_count = count_until(whole->steps, whole->step_count, offset);
    head->transfer_count = count_until(whole->transfers, whole->transfer_count, offset);
    head->extra_count = count_until(whole->extras, whole->extra_count, offset);
    head->notice_count = count_until(whole->notices, whole->notice_count, offset);
    while (head->hole_count && whole->holes[head->hole_count - 1].access >= accesses)
        head->hole_count--;
    cut->is_inside_step = false;
    return head->step_count == whole->step_count ||
           split_step(cut, &rest->steps[head->step_count], book);
}

static void drop_accesses(struct remainder *rest, uint32_t accesses, uint32_t holes)
{
    struct trace_stretch *tail = &rest->stretch;
    tail->access_count -= accesses;
    tail->addresses += accesses;
    tail->shapes += accesses;
    tail->sites += accesses;
    tail->times += accesses;
    tail->hole_count -= holes;
    tail->holes = rest->holes += holes;
    for (uint32_t i = 0; i < tail->hole_count; i++)
        rest->holes[i].access -= accesses;
}

void cut_end(const struct cut *cut, struct remainder *rest)
{
    const struct trace_stretch *head = &cut->head;
    struct trace_stretch *tail = &rest->stretch;
    tail->start = head->end;
    drop_accesses(rest, head->access_count, head->hole_count);

    uint32_t steps = head->step_count - cut->is_inside_step;
    tail->step_count -= steps;
    tail->steps = rest->steps += steps;
    if (cut->is_inside_step)
        rest->steps[0] = cut->second_part;

    tail->transfer_count -= head->transfer_count;
    tail->transfers += head->transfer_count;
    tail->extra_count -= head->extra_count;
    tail->extras += head->extra_count;
    tail->notice_count -= head->notice_count;
    tail->notices += head->notice_count;
}
