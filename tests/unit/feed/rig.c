#include "rig.h"

struct recorder {
    struct rig *rig;
    const struct trace_code *code;
};

static void *create(const struct analysis_context *context)
{
    struct recorder *recorder = malloc(sizeof *recorder);
    if (recorder)
        *recorder = (struct recorder){(struct rig *)context->settings, context->code};
    return recorder;
}

static void see(sight_list *list, struct sight sight)
{
    assert_true(array_push(list, sight));
}

static void see_step(const struct recorder *recorder, uint32_t number, uint64_t time)
{
    const struct trace_code *code = recorder->code;
    const struct trace_block *block = &code->blocks[number];
    struct rig *rig = recorder->rig;
    uint64_t address = block->address;
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        const struct trace_instruction *at =
            &code->instructions[code->members[block->first_member + i]];
        assert_int_equal(at->address, address);
        assert_true(i + 1 == block->instruction_count || (at->flow == FLOW_NEXT && at->length));
        address += at->length;
        see(&rig->seen.instructions, (struct sight){++rig->time, at->address, 0, at->bytes[1]});
    }
    assert_int_equal(rig->time, time);
    trace_work_add(&rig->seen.work, &code->block_work[number], 1);
}

static void see_access(const struct recorder *recorder, const struct trace_stretch *stretch,
                       uint32_t i)
{
    const struct trace_site *site = &recorder->code->sites[stretch->sites[i]];
    assert_in_range(stretch->times[i], stretch->start + 1, stretch->end + 1);
    assert_int_equal(site->is_store, !!(stretch->shapes[i] & SHAPE_STORE));
    see(&recorder->rig->seen.accesses,
        (struct sight){stretch->origin + stretch->times[i],
                       recorder->code->instructions[site->instruction].address,
                       stretch->addresses[i], stretch->shapes[i]});
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    const struct recorder *recorder = state;
    struct rig *rig = recorder->rig;
    assert_in_range(stretch->access_count, 0, STRETCH_MAX);
    assert_in_range(stretch->step_count, 0, STRETCH_MAX);
    assert_int_equal(stretch->origin + stretch->start, rig->time);
    for (uint32_t i = 0; i < stretch->step_count; i++)
        see_step(recorder, stretch->steps[i].block, stretch->origin + stretch->steps[i].time);
    for (uint32_t i = 0; i < stretch->access_count; i++)
        see_access(recorder, stretch, i);
    for (uint32_t i = 0; i < stretch->extra_count; i++)
        trace_work_add(&rig->seen.work, &stretch->extras[i].work, 1);
    for (uint32_t i = 0; i < stretch->transfer_count; i++) {
        const struct trace_transfer *transfer = &stretch->transfers[i];
        uint64_t code = transfer->instruction == TRACE_NONE
                            ? 0
                            : recorder->code->instructions[transfer->instruction].address;
        see(&rig->seen.transfers,
            (struct sight){stretch->origin + transfer->time, code, transfer->sp, transfer->kind});
    }
    return true;
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct rig *rig = ((struct recorder *)state)->rig;
    if (event->kind == EVENT_SLICE)
        rig->time = event->time;
    return event->kind != EVENT_INTERVAL || array_push(&rig->labels, event->phase);
}

static void listen(void *context, int32_t phase)
{
    struct rig *rig = context;
    assert_true(array_push(&rig->told, phase));
    rig->told_time = feed_time(rig->feed);
}

void rig_start(struct rig *rig, unsigned needs, const char *const *options)
{
    *rig = (struct rig){.choice.has_extra = true,
                        .recorder = {.name = "recorder",
                                     .needs = needs,
                                     .create = create,
                                     .destroy = free,
                                     .take_stretch = take_stretch,
                                     .take_event = take_event}};
    for (const char *const *option = options; option && *option; option += 2)
        assert_int_equal(choice_take_named(&rig->choice, option[0], option[1], &rig->error), 0);
    assert_int_equal(choice_settle(&rig->choice, &rig->error), 0);
    struct feed_setup setup = {.choice = &rig->choice,
                               .on_interval = options ? listen : NULL,
                               .interval_context = rig,
                               .extra = &rig->recorder,
                               .extra_settings = rig};
    assert_int_equal(feed_create(&setup, &rig->feed, &rig->error), 0);
}

const struct profile *rig_finish(struct rig *rig)
{
    struct profile_run run = {.rank = PROFILE_NONE,
                              .sonde_version = "",
                              .directory = "",
                              .host_name = "",
                              .cpu_model = ""};
    profile_reader_close(rig->reader);
    if (feed_finish(rig->feed, "fed.sonde", &run, "program", &rig->error) ||
        profile_reader_open("fed.sonde", &rig->reader, &rig->error))
        fail_msg("%s", rig->error.message);
    return profile_reader_profile(rig->reader);
}

void sights_free(struct sights *sights)
{
    array_free(&sights->instructions);
    array_free(&sights->accesses);
    array_free(&sights->transfers);
}

void rig_stop(struct rig *rig)
{
    profile_reader_close(rig->reader);
    feed_destroy(rig->feed);
    choice_free(&rig->choice);
    sights_free(&rig->seen);
    array_free(&rig->told);
    array_free(&rig->labels);
}

void rig_feed(struct rig *rig, struct feed_record record)
{
    if (feed_one(rig->feed, record, &rig->error))
        fail_msg("%s", rig->error.message);
}

bool rig_has_note(const struct rig *rig, const char *words)
{
    ARRAY_EACH (note, &profile_reader_profile(rig->reader)->runs.items[0].notes)
        if (strstr(*note, words))
            return true;
    return false;
}
