/* A random source feeds the pipeline, and also a twin that takes one instruction or access at a
 * time, and so needs no cutting. Every spy must see what the twin saw. */
#include "spy.h"

enum { MOST_INSTRUCTIONS = 12, MOST_LANES = 80 };

struct source {
    struct rig rig;
    struct draft *draft;
    uint64_t random, time;
    uint64_t start, end; /* of the slice */
    struct interval_rule rule;
    struct digest twin;
};

static uint64_t below(struct source *source, uint64_t limit)
{
    source->random = source->random * 6364136223846793005 + 1442695040888963407;
    return (source->random >> 24) % limit;
}

static bool next_is_inside(const struct source *source)
{
    return source->time >= source->start && source->time < source->end;
}

static void twin_access(struct source *source, uint64_t address, uint32_t shape, uint32_t site,
                        uint64_t active)
{
    if (!next_is_inside(source))
        return;
    while (address + shape_size(shape) - 1 < address)
        shape--;
    digest_access(&source->twin, source->time + 1, address, shape, site, active);
    if (source->rule.counts_accesses && source->twin.accesses % source->rule.length == 0)
        digest_interval(&source->twin, source->time);
}

static void twin_work(struct source *source, struct trace_work work)
{
    if (next_is_inside(source))
        trace_work_add(&source->twin.work, &work, 1);
}

static struct trace_work work_of(uint64_t address)
{
    return (struct trace_work){.flops = address % 7, .loads = 1, .bytes_stored = address % 5};
}

static void twin_instruction(struct source *source, uint32_t instruction)
{
    const struct trace_code *code = pipeline_code(source->rig.pipeline);
    bool is_inside = next_is_inside(source);
    twin_work(source, work_of(code->instructions[instruction].address));
    source->time++;
    if (!is_inside)
        return;
    digest_instruction(&source->twin, source->time, instruction);
    if (source->rule.length && !source->rule.counts_accesses &&
        source->twin.instructions % source->rule.length == 0)
        digest_interval(&source->twin, source->time);
}

static void twin_news(struct source *source, uint64_t *hash, uint64_t value)
{
    if (source->time < source->end)
        digest_news(hash, source->time > source->start ? source->time : source->start, value);
}

struct code {
    uint32_t block, count, instructions[MOST_INSTRUCTIONS];
};

/* New code keeps coming, so the tables also move while workers run. */
static struct code draw_code(struct source *source)
{
    struct pipeline *pipeline = source->rig.pipeline;
    struct code code = {.count = 1 + below(source, MOST_INSTRUCTIONS)};
    uint64_t address = 4 * below(source, 50 + source->twin.instructions / 64);
    for (uint32_t i = 0; i < code.count; i++, address += 4) {
        struct trace_instruction instruction = {.address = address, .length = 4};
        struct trace_work work = work_of(address);
        instruction.flow = i + 1 == code.count ? FLOW_BRANCH : FLOW_NEXT;
        code.instructions[i] = pipeline_instruction(pipeline, &instruction, &work);
    }
    code.block = pipeline_block(pipeline, code.instructions, code.count);
    return code;
}

static void add_access(struct source *source, uint32_t instruction, uint32_t time)
{
    struct draft *draft = source->draft;
    uint32_t at = draft->access_count++;
    uint64_t active = below(source, 20) ? 0 : 0x81 | below(source, 64);
    draft->addresses[at] = below(source, 1 << 30);
    draft->shapes[at] = 8 | (active ? SHAPE_MASKED | SHAPE_HOLES : 0);
    draft->sites[at] = pipeline_site(source->rig.pipeline, instruction, false);
    draft->times[at] = time;
    if (active)
        draft->holes[draft->hole_count++] = (struct trace_holes){active, at};
    twin_access(source, draft->addresses[at], draft->shapes[at], draft->sites[at], active);
}

static void add_step(struct source *source)
{
    struct draft *draft = source->draft;
    struct code code = draw_code(source);
    for (uint32_t i = 0; i < code.count; i++) {
        draft->time++;
        for (uint64_t n = below(source, 3); n; n--)
            add_access(source, code.instructions[i], draft->time);
        if (!below(source, 30)) {
            draft->extras[draft->extra_count++] =
                (struct trace_extra){{.flops = 100}, .time = draft->time};
            twin_work(source, (struct trace_work){.flops = 100});
        }
        twin_instruction(source, code.instructions[i]);
    }
    draft->steps[draft->step_count++] = (struct trace_step){code.block, draft->time};
}

/* Whether news at the slice's very end gets through depends on the pieces, and changes nothing. */
static void add_news(struct source *source)
{
    struct draft *draft = source->draft;
    uint64_t value = below(source, 1000);
    if (source->time == source->end)
        return;
    if (value % 4) {
        draft->transfers[draft->transfer_count++] =
            (struct trace_transfer){.sp = value, .time = draft->time};
        twin_news(source, &source->twin.of_transfers, value);
    } else {
        draft->notices[draft->notice_count++] =
            (struct trace_notice){.address = value, .time = draft->time};
        twin_news(source, &source->twin.of_notices, value);
    }
}

static void draw_lanes(struct source *source, const struct code *code, struct trace_lane *lanes,
                       uint32_t count)
{
    for (uint32_t l = 0, place = 0; l < count; l++) {
        place += below(source, code->count - place);
        lanes[l] = (struct trace_lane){
            .address = below(source, 30) ? 1 << 30 : below(source, 400) - 200,
            .stride = (int64_t)below(source, 41) - 20,
            .shape = 1 + below(source, 16),
            .site = pipeline_site(source->rig.pipeline, code->instructions[place], l % 2),
            .time = place + 1,
        };
    }
}

static void twin_lanes(struct source *source, const struct trace_lane *lanes, uint32_t count,
                       uint64_t iteration, uint32_t time)
{
    for (const struct trace_lane *lane = lanes; lane < lanes + count; lane++)
        if (lane->time == time)
            twin_access(source, lane->address + iteration * lane->stride, lane->shape, lane->site,
                        0);
}

static void add_loop(struct source *source)
{
    struct code code = draw_code(source);
    struct trace_lane lanes[MOST_LANES];
    uint32_t count = below(source, 20) ? below(source, 5) : below(source, MOST_LANES);
    uint64_t iterations = below(source, below(source, 10) ? 40 : 1500);
    draw_lanes(source, &code, lanes, count);
    struct trace_work work = pipeline_code(source->rig.pipeline)->block_work[code.block];
    struct trace_work extra = {.stores = !below(source, 10)};
    trace_work_add(&work, &extra, 1);
    pipeline_loop(source->rig.pipeline, code.block, iterations, lanes, count, &work);
    for (uint64_t iteration = 0; iteration < iterations; iteration++)
        for (uint32_t i = 0; i < code.count; i++) {
            twin_lanes(source, lanes, count, iteration, i + 1);
            if (i + 1 == code.count)
                twin_work(source, extra);
            twin_instruction(source, code.instructions[i]);
        }
}

static void add_rep(struct source *source)
{
    struct code code = draw_code(source);
    struct trace_lane lanes[2];
    struct trace_work work = {.loads = 1, .stores = 1};
    uint64_t elements = below(source, below(source, 60) ? 30 : 70000);
    code.count = 1;
    draw_lanes(source, &code, lanes, 2);
    pipeline_loop(source->rig.pipeline, TRACE_NONE, elements, lanes, 2, &work);
    for (uint64_t element = 0; element < elements; element++) {
        twin_lanes(source, lanes, 2, element, 1);
        twin_work(source, work);
    }
    add_step(source);
}

static void play(struct source *source, uint64_t instructions)
{
    void (*const moves[])(struct source *) = {add_loop, add_loop, add_rep, add_news, add_news};
    for (uint64_t end = source->time + instructions; source->time < end;) {
        uint64_t move = below(source, 40);
        (move < LENGTH_OF(moves) ? moves[move] : add_step)(source);
        if (draft_is_full(source->draft) || !below(source, 200))
            pipeline_flush(source->rig.pipeline);
    }
}

static void start(struct source *source, unsigned workers)
{
    struct slice slice = source->rig.choice.slice;
    source->start = slice.skip;
    source->end = slice.length ? slice.skip + slice.length : UINT64_MAX;
    source->rig.spies[PACER].rule = source->rule;
    rig_start(&source->rig, (struct pipeline_setup){.workers = workers, .has_accesses = true});
    source->draft = pipeline_draft(source->rig.pipeline);
}

static void compare(struct source *source)
{
    struct rig *rig = &source->rig;
    rig_collect(rig);
    assert_int_equal(pipeline_time(rig->pipeline), source->time);
    assert_int_equal(pipeline_is_done(rig->pipeline), source->time >= source->end);
    assert_int_equal(rig->intervals_heard, source->twin.intervals);
    for (unsigned i = 0; i < (source->rule.length ? SPY_COUNT : PACER); i++) {
        assert_memory_equal(&rig->spies[i].digest, &source->twin, sizeof source->twin);
        assert_int_equal(rig->spies[i].slices, source->start || source->end != UINT64_MAX);
        assert_int_equal(rig_row(rig, i)->start_time, source->start);
        assert_int_equal(rig_row(rig, i)->end_time, source->start + source->twin.instructions);
        assert_int_equal(rig->spies[i].collected_time, rig_row(rig, i)->end_time);
    }
}

static void test_slices_and_intervals(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 120; seed++) {
        struct source source = {.random = seed};
        uint64_t unshown = 0;
        if (seed % 2) {
            source.rig.choice.slice.skip = (uint64_t)(seed % 8 == 1) << 33;
            unshown = source.rig.choice.slice.skip;
            source.rig.choice.slice.skip += below(&source, 3000);
        }
        if (seed % 5 < 2)
            source.rig.choice.slice.length = 1 + below(&source, 8000);
        if (seed % 3)
            source.rule =
                (struct interval_rule){1 + below(&source, seed % 7 ? 900 : 3), seed % 3 == 2};
        start(&source, 1);
        pipeline_skip(source.rig.pipeline, unshown);
        source.time = unshown;
        play(&source, 2000);
        compare(&source);
        play(&source, 6000);
        compare(&source);
        rig_free(&source.rig);
    }
}

static void test_workers(void **state)
{
    (void)state;
    const struct interval_rule rules[] = {{0}, {5000, false}, {3000, true}};
    for (unsigned i = 0; i < LENGTH_OF(rules); i++) {
        struct source source = {.random = i, .rule = rules[i]};
        start(&source, 2 + i * i);
        while (source.twin.accesses < 2500000)
            play(&source, 1000);
        compare(&source);
        assert_true(source.rig.spies[TAKES_LOOPS].loops > 100);
        play(&source, 50000);
        compare(&source);
        play(&source, 100000); /* is still queued when the pipeline ends */
        rig_free(&source.rig);
    }
}

static void test_a_failure_on_a_worker_spares_the_others(void **state)
{
    (void)state;
    struct source source = {.rig.spies[LEADER].fails_after = 700000};
    struct rig *rig = &source.rig;
    start(&source, 2);
    play(&source, 800000);
    rig_collect(rig);
    assert_false(pipeline_is_done(rig->pipeline));
    for (unsigned i = 0; i < PACER; i++) {
        bool is_lost = i == LEADER || i == FOLLOWER;
        assert_int_equal(rig_row(rig, i)->is_cut_short, is_lost);
        assert_int_equal(rig_row(rig, i)->end_time, rig->spies[i].digest.instructions);
        if (is_lost)
            assert_in_range(rig_row(rig, i)->end_time, 680000, 700000);
        else
            assert_memory_equal(&rig->spies[i].digest, &source.twin, sizeof source.twin);
    }
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_slices_and_intervals),
        cmocka_unit_test(test_workers),
        cmocka_unit_test(test_a_failure_on_a_worker_spares_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
