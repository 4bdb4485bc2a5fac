#include "supervise/drain/loops.h"

typedef uint64_t address_pair __attribute__((vector_size(2 * sizeof(uint64_t)), may_alias));

void loop_view_init(struct loop_view *loop, const struct forms *forms, const struct form *form,
                    const uint64_t *words)
{
    loop->forms = forms;
    loop->form = form;
    loop->words = words;
    loop->iterations = loop_iterations(form, words);
    for (size_t i = 0; i < form->part_count; i += GROUP_ACCESSES) {
        memset(&loop->sums[0][i], 0, GROUP_ACCESSES * sizeof(uint64_t));
        memset(&loop->sums[1][i], 0, GROUP_ACCESSES * sizeof(uint64_t));
    }
    for (size_t i = 0; i < form->term_count; i++) {
        const struct term *term = &forms->terms.items[form->first_term + i];
        loop->sums[term->is_stride != 0][term->part] +=
            term->factor * (term->word ? words[term->word] : 1);
    }
}

static const struct form_part *parts_of(const struct loop_view *loop)
{
    return loop->form->part_count ? loop->forms->parts.items + loop->form->first_part : NULL;
}

uint64_t loop_address(const struct loop_view *loop, size_t index, uint64_t iteration)
{
    const struct part *part = &parts_of(loop)[index].part;
    return part->word
               ? loop->words[part->word + iteration * loop->form->listed_words] + part->displacement
               : loop->sums[0][index] + iteration * loop->sums[1][index];
}

static void add_affine(const struct loop_view *loop)
{
    const struct form_part *parts = parts_of(loop);
    struct trace_lane lanes[LOOP_MAX_LANES];
    for (size_t i = 0; i < loop->form->part_count; i++)
        lanes[i] =
            (struct trace_lane){loop->sums[0][i], (int64_t)loop->sums[1][i], parts[i].part.shape,
                                parts[i].site, parts[i].part.instruction + 1};
    pipeline_loop(loop->forms->pipeline, loop->form->block, loop->iterations, lanes,
                  loop->form->part_count, NULL);
}

/* Writes four parts of each iteration as if they were affine. Those past the block's last spill
 * into the next iteration, so a later group must be written first. */
static void put_group_columns(const struct loop_view *loop, const struct access_group *group,
                              size_t first, const struct draft *shared, size_t done, size_t count)
{
    const struct draft draft = *shared;
    const address_pair *starts = (const address_pair *)&loop->sums[0][first];
    const address_pair *strides = (const address_pair *)&loop->sums[1][first];
    const struct access_group columns = *group;
    address_pair low_stride = strides[0], low = starts[0];
    address_pair high_stride = strides[1], high = starts[1];
    if (done) {
        low += low_stride * done;
        high += high_stride * done;
    }
    size_t at = draft.access_count + first, parts = loop->form->part_count;
    uint32_t time = draft.time, period = loop->form->instruction_count;
    for (size_t i = 0; i < count; i++, at += parts, time += period) {
        memcpy(draft.addresses + at, &low, sizeof low);
        memcpy(draft.addresses + at + 2, &high, sizeof high);
        group_put_all_but_addresses(&columns, &draft, at, time);
        low += low_stride;
        high += high_stride;
    }
}

static void put_listed_columns(const struct loop_view *loop, const struct draft *draft, size_t done,
                               size_t count)
{
    size_t part_count = loop->form->part_count, step = loop->form->listed_words;
    const struct form_part *parts = parts_of(loop);
    for (size_t index = 0; index < part_count; index++) {
        if (!parts[index].part.word)
            continue;
        const uint64_t *word = loop->words + parts[index].part.word + done * step;
        uint64_t *address = draft->addresses + draft->access_count + index;
        uint64_t displacement = parts[index].part.displacement;
        for (size_t i = 0; i < count; i++)
            address[i * part_count] = word[i * step] + displacement;
    }
}

static void put_iterations(const struct loop_view *loop, struct draft *draft, size_t done,
                           size_t count)
{
    const struct form *form = loop->form;
    const struct quick_form *quick = &loop->forms->quick[RECORD_NUMBER(form->header)];
    for (size_t group = quick->other_group_count; group > 0; group--)
        put_group_columns(loop, &loop->forms->groups.items[quick->other_groups + group - 1],
                          group * GROUP_ACCESSES, draft, done, count);
    put_group_columns(loop, &quick->first, 0, draft, done, count);
    put_listed_columns(loop, draft, done, count);
    struct trace_step *steps = draft->steps + draft->step_count, step = {form->block, draft->time};
    uint32_t period = form->instruction_count;
    for (size_t i = 0; i < count; i++) {
        step.time += period;
        steps[i] = step;
    }
    draft->time = step.time;
    draft->step_count += count;
    draft->access_count += count * form->part_count;
}

void loop_add(struct loop_view *loop)
{
    enum { MOST_AT_ONCE = 1024 }; /* accesses */
    if (!loop->form->listed_words || !loop->form->part_count) {
        add_affine(loop);
        return;
    }
    for (size_t done = 0, count; done < loop->iterations; done += count) {
        count = loop->iterations - done;
        if (count * loop->form->part_count > MOST_AT_ONCE)
            count = MOST_AT_ONCE / loop->form->part_count;
        put_iterations(loop, draft_with_room(loop->forms->pipeline), done, count);
    }
}
