#include "spy.h"

#include <string.h>

#define EXPECT(spy, condition)                                                                     \
    ((condition) || (spy)->fault ? (void)0 : (void)((spy)->fault = #condition))

static void mix(uint64_t *hash, uint64_t value)
{
    *hash = (*hash ^ *hash >> 29 ^ value) * 0x9e3779b97f4a7c15 + 1;
}

void digest_instruction(struct digest *digest, uint64_t time, uint32_t instruction)
{
    digest->instructions++;
    digest_news(&digest->of_instructions, time, instruction);
}

void digest_access(struct digest *digest, uint64_t time, uint64_t address, uint32_t shape,
                   uint32_t site, uint64_t active)
{
    digest->accesses++;
    digest_news(&digest->of_accesses, time, address);
    digest_news(&digest->of_accesses, (uint64_t)shape << 32 | site, active);
}

void digest_news(uint64_t *hash, uint64_t time, uint64_t value)
{
    mix(hash, time);
    mix(hash, value);
}

void digest_interval(struct digest *digest, uint64_t time)
{
    digest->intervals++;
    digest_news(&digest->of_intervals, time, digest->work.flops);
    digest_news(&digest->of_intervals, digest->instructions, digest->accesses);
}

static void *create(const struct analysis_context *context)
{
    struct spy *spy = *(struct spy *const *)context->settings;
    spy->context = context;
    return spy->fails_at_once ? NULL : spy;
}

static void destroy(void *state)
{
    struct spy *spy = state;
    array_free(&spy->thread_events);
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct spy *spy = state;
    spy->sizes = *sizes;
    return true;
}

static void take_step(struct spy *spy, uint32_t number, uint64_t time)
{
    const struct trace_code *code = spy->context->code;
    const struct trace_block *block = &code->blocks[number];
    const uint32_t *members = code->members + block->first_member, count = block->instruction_count;
    const struct trace_instruction *last = &code->instructions[members[count - 1]];
    EXPECT(spy, number < spy->sizes.blocks && members[count - 1] < spy->sizes.instructions);
    EXPECT(spy, block->address == code->instructions[members[0]].address);
    EXPECT(spy, block->address + block->bytes == last->address + last->length);
    EXPECT(spy, block->flow == last->flow);
    for (uint32_t i = 0; i < count; i++)
        digest_instruction(&spy->digest, time - count + 1 + i, members[i]);
    trace_work_add(&spy->digest.work, &code->block_work[number], 1);
}

static void take_access(struct spy *spy, uint64_t time, uint64_t address, uint32_t shape,
                        uint32_t site, uint64_t active)
{
    EXPECT(spy, site < spy->sizes.sites);
    EXPECT(spy, address + shape_size(shape) - 1 >= address);
    digest_access(&spy->digest, time, address, shape, site, active);
}

static void take_accesses(struct spy *spy, const struct trace_stretch *stretch)
{
    const struct trace_holes *holes = stretch->holes;
    for (uint32_t i = 0; i < stretch->access_count; i++) {
        bool has_holes = stretch->shapes[i] & SHAPE_HOLES;
        EXPECT(spy, !has_holes || holes->access == i);
        EXPECT(spy, stretch->times[i] > stretch->start && stretch->times[i] <= stretch->end + 1);
        take_access(spy, stretch->origin + stretch->times[i], stretch->addresses[i],
                    stretch->shapes[i], stretch->sites[i], has_holes ? holes++->active : 0);
    }
    EXPECT(spy, holes == stretch->holes || holes - stretch->holes == stretch->hole_count);
}

static bool begin_piece(struct spy *spy, uint64_t start, uint64_t end)
{
    const struct spy *leader = spy->context->leader;
    if (spy->fails_after && end > spy->fails_after)
        return false;
    EXPECT(spy, start == spy->time && spy->thread_events.count > 0);
    spy->time = end;
    spy->pieces++;
    EXPECT(spy, !leader || (leader->pieces == spy->pieces && leader->time == end));
    return true;
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct spy *spy = state;
    const uint64_t origin = stretch->origin;
    if (!begin_piece(spy, origin + stretch->start, origin + stretch->end))
        return false;
    EXPECT(spy, stretch->access_count <= STRETCH_MAX && stretch->step_count <= STRETCH_MAX);
    take_accesses(spy, stretch);
    for (uint32_t i = 0; i < stretch->step_count; i++) {
        EXPECT(spy,
               stretch->steps[i].time > stretch->start && stretch->steps[i].time <= stretch->end);
        take_step(spy, stretch->steps[i].block, origin + stretch->steps[i].time);
    }
    for (uint32_t i = 0; i < stretch->transfer_count; i++)
        digest_news(&spy->digest.of_transfers, origin + stretch->transfers[i].time,
                    stretch->transfers[i].sp);
    for (uint32_t i = 0; i < stretch->notice_count; i++)
        digest_news(&spy->digest.of_notices, origin + stretch->notices[i].time,
                    stretch->notices[i].address);
    for (uint32_t i = 0; i < stretch->extra_count; i++)
        trace_work_add(&spy->digest.work, &stretch->extras[i].work, 1);
    return true;
}

static bool take_loop(void *state, const struct trace_loop *loop)
{
    struct spy *spy = state;
    if (!begin_piece(spy, loop->start, loop->start + (uint64_t)loop->iterations * loop->period))
        return false;
    spy->loops++;
    EXPECT(spy, loop->iterations >= 1 && loop->iterations <= LOOP_MAX_ITERATIONS);
    EXPECT(spy, loop->lane_count <= LOOP_MAX_LANES);
    EXPECT(spy, loop->iterations * loop->lane_count <= LOOP_MAX_ACCESSES);
    for (uint64_t i = 0; i < loop->iterations; i++) {
        uint64_t start = loop->start + i * loop->period;
        for (const struct trace_lane *lane = loop->lanes; lane < loop->lanes + loop->lane_count;
             lane++) {
            __int128 address = lane->address + (__int128)i * lane->stride;
            EXPECT(spy, address >> 64 == 0);
            take_access(spy, start + lane->time, address, lane->shape, lane->site, 0);
        }
        if (loop->block != TRACE_NONE)
            take_step(spy, loop->block, start + loop->period);
        else
            trace_work_add(&spy->digest.work, &loop->work, 1);
    }
    return true;
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct spy *spy = state;
    if (event->kind == EVENT_SLICE) {
        EXPECT(spy, spy->digest.instructions == 0);
        spy->slices++;
        spy->time = event->time;
    } else if (event->kind == EVENT_INTERVAL) {
        EXPECT(spy, spy->context->has_phases && event->phase == (int32_t)spy->digest.intervals);
        digest_interval(&spy->digest, event->time);
    } else {
        EXPECT(spy, array_push(&spy->thread_events, *event));
    }
    EXPECT(spy, event->time == spy->time);
    return true;
}

static int collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    (void)findings, (void)error;
    ((struct spy *)state)->collected_time = time;
    return 0;
}

static struct interval_rule interval_rule(const void *settings)
{
    return (*(struct spy *const *)settings)->rule;
}

/* The label is the interval's number. */
static bool end_interval(void *state, int32_t *phase)
{
    struct spy *spy = state;
    *phase = spy->digest.intervals;
    return true;
}

#define SPY(label)                                                                                 \
    .name = (label), .create = create, .destroy = destroy, .grow = grow,                           \
    .take_stretch = take_stretch, .take_event = take_event, .collect = collect

static const struct analysis leader = {SPY("leader"), .take_loop = take_loop,
                                       .needs = NEEDS_ACCESSES};
static const struct analysis follower = {SPY("follower"), .follows = &leader};
static const struct analysis takes_loops = {SPY("loops"), .take_loop = take_loop,
                                            .needs = NEEDS_WORK};
static const struct analysis takes_stretches = {SPY("stretches"), .needs = NEEDS_FUNCTIONS};
static const struct analysis pacer = {SPY("pacer"), .take_loop = take_loop,
                                      .interval_rule = interval_rule, .end_interval = end_interval};

const struct analysis *const all_analyses[] = {&leader,          &follower, &takes_loops,
                                               &takes_stretches, &pacer,    NULL};

/* Functions are 256 bytes long. Module 9 is out of scope, and module 13 cannot be read. */
int resolver_code_at(struct resolver *resolver, struct place place, struct resolved_code *code,
                     struct error *error)
{
    (void)resolver;
    *code = (struct resolved_code){{place.module, place.offset & ~255},
                                   (place.offset | 255) + 1,
                                   place.offset % 256 == 0,
                                   place.module != 9};
    return place.module == 13 ? error_set(error, "no such module") : 0;
}

bool resolver_filters(const struct resolver *resolver)
{
    return resolver != NULL;
}

static void hear_interval(void *context, int32_t phase)
{
    struct rig *rig = context;
    assert_int_equal(phase, rig->intervals_heard++);
}

void rig_start(struct rig *rig, struct pipeline_setup setup)
{
    for (unsigned i = 0; i < SPY_COUNT; i++) {
        rig->settings[i] = &rig->spies[i];
        if (i != PACER || rig->spies[i].rule.length)
            rig->choice.settings[i] = &rig->settings[i];
    }
    setup.choice = &rig->choice;
    setup.budget = &rig->budget;
    setup.on_interval = hear_interval;
    setup.interval_context = rig;
    rig->pipeline = pipeline_create(&setup);
    assert_non_null(rig->pipeline);
}

void rig_collect(struct rig *rig)
{
    struct error error;
    findings_destroy(rig->findings);
    rig->findings = findings_create();
    assert_int_equal(pipeline_collect(rig->pipeline, rig->findings, &error), 0);
    for (unsigned i = 0; i < SPY_COUNT; i++)
        if (rig->spies[i].fault)
            fail_msg("%s expected %s", all_analyses[i]->name, rig->spies[i].fault);
}

void rig_free(struct rig *rig)
{
    findings_destroy(rig->findings);
    pipeline_destroy(rig->pipeline);
}

const struct profile_analysis *rig_row(const struct rig *rig, unsigned spy)
{
    size_t count;
    const struct profile_analysis *rows = findings_analyses(rig->findings, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(rows[i].name, all_analyses[spy]->name) == 0)
            return &rows[i];
    return NULL;
}

bool rig_has_note(const struct rig *rig, const char *words)
{
    ARRAY_EACH (note, findings_notes(rig->findings))
        if (strstr(*note, words))
            return true;
    return false;
}
