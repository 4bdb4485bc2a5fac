/* Random programs are fed in random batches. Whatever is fed is also written straight into plain
 * lists and counts, which the stream and the profile must equal. */
#include "profile/tables_observed.h"
#include "rig.h"

enum { CODE = 0x1000, SPOTS = 700, THREADS = 3, LENGTH = 3, RUNS = 8000, SEEDS = 24 };
enum { LOAD_OPCODE = 0x8b, STORE_OPCODE = 0x89 };

struct spot {
    uint16_t flow;
    uint8_t opcode; /* 0 without an encoding */
    uint32_t target;
};

struct walk {
    struct rig rig;
    uint64_t seed, time;
    bool has_lengths, has_flows;
    struct spot spots[SPOTS];
    uint32_t thread, places[THREADS];
    ARRAY(struct feed_record) batch;

    struct sights expected;
    struct observed_row counts[THREADS][SPOTS];
};

static bool one_in(struct walk *walk, uint32_t odds)
{
    return random_below(&walk->seed, odds) == 0;
}

static uint64_t address_of(uint32_t spot)
{
    return CODE + LENGTH * spot;
}

static void send_batch(struct walk *walk)
{
    assert_int_equal(
        feed_records(walk->rig.feed, walk->batch.items, walk->batch.count, &walk->rig.error), 0);
    walk->batch.count = 0;
}

static void put(struct walk *walk, struct feed_record record)
{
    assert_true(array_push(&walk->batch, record));
    if (one_in(walk, 200))
        send_batch(walk);
}

static void rewrite(struct walk *walk, uint32_t spot)
{
    const uint8_t move[LENGTH] = {0x48, one_in(walk, 2) ? LOAD_OPCODE : STORE_OPCODE, 0x07};
    if (walk->spots[spot].flow != FEED_FLOW_NEXT)
        return;
    send_batch(walk);
    walk->spots[spot].opcode = move[1];
    assert_int_equal(
        feed_set_encoding(walk->rig.feed, address_of(spot), move, LENGTH, &walk->rig.error), 0);
}

static void make_program(struct walk *walk, uint32_t block_length)
{
    for (uint32_t i = 0; i < SPOTS; i++) {
        uint32_t back = random_below(&walk->seed, 20);
        struct spot *spot = &walk->spots[i];
        spot->flow = one_in(walk, block_length)
                         ? FEED_FLOW_BRANCH + random_below(&walk->seed, FEED_FLOW_COUNT - 2)
                         : FEED_FLOW_NEXT;
        spot->flow = i == SPOTS - 1 ? FEED_FLOW_JUMP : spot->flow;
        spot->target = spot->flow == FEED_FLOW_BRANCH && back < i
                           ? i - back
                           : random_below(&walk->seed, i == SPOTS - 1 ? 1 : SPOTS);
        spot->target -= spot->target == i + 1;
    }
}

static uint64_t put_access(struct walk *walk, uint32_t spot, bool is_store, uint32_t size,
                           uint32_t flags)
{
    uint64_t address = 0x100000 + random_below(&walk->seed, 1 << 20);
    struct observed_row *counts = &walk->counts[walk->thread][spot];
    struct trace_work work = is_store ? (struct trace_work){.stores = 1, .bytes_stored = size}
                                      : (struct trace_work){.loads = 1, .bytes_loaded = size};
    put(walk, (struct feed_record){.address = address, .size = size, .kind = is_store});
    trace_work_add(&walk->expected.work, &work, 1);
    *(is_store ? &counts->stores : &counts->loads) += 1;
    *(is_store ? &counts->bytes_stored : &counts->bytes_loaded) += size;
    struct sight sight = {walk->time, address_of(spot), address,
                          size | flags | (is_store ? SHAPE_STORE : 0)};
    assert_true(!size || array_push(&walk->expected.accesses, sight));
    return address;
}

static void expect_transfer(struct walk *walk, uint32_t spot, uint64_t sp, enum transfer_kind kind)
{
    struct sight sight = {walk->time, address_of(spot), sp, kind};
    assert_true(!(walk->rig.recorder.needs & NEEDS_TRANSFERS) ||
                array_push(&walk->expected.transfers, sight));
}

static void put_accesses(struct walk *walk, uint32_t spot, uint16_t flow)
{
    if (walk->spots[spot].opcode) {
        put_access(walk, spot, walk->spots[spot].opcode == STORE_OPCODE, 8, 0);
    } else if (flow == FEED_FLOW_CALL || flow == FEED_FLOW_INDIRECT_CALL) {
        expect_transfer(walk, spot, put_access(walk, spot, true, 8, SHAPE_STACK), TRANSFER_CALL);
    } else if (flow == FEED_FLOW_RETURN) {
        uint64_t sp = put_access(walk, spot, false, 8, SHAPE_STACK) + 8;
        expect_transfer(walk, spot, sp, TRANSFER_RETURN);
    } else if (flow == FEED_FLOW_INDIRECT_JUMP) {
        expect_transfer(walk, spot, 0, TRANSFER_JUMP);
    } else {
        for (uint32_t left = one_in(walk, 4000) ? 9000 : spot % 3; left > 0; left--)
            put_access(walk, spot, one_in(walk, 3), random_below(&walk->seed, 8), 0);
    }
}

static uint32_t choose_next(struct walk *walk, uint32_t at)
{
    const struct spot *spot = &walk->spots[at];
    if (spot->flow == FEED_FLOW_NEXT || spot->flow == FEED_FLOW_SYSTEM)
        return one_in(walk, 3000) ? spot->target : at + 1; /* a gap in the trace */
    if (spot->flow == FEED_FLOW_BRANCH)
        return one_in(walk, 4) ? at + 1 : spot->target;
    return spot->flow == FEED_FLOW_JUMP || spot->flow == FEED_FLOW_CALL || !one_in(walk, 3)
               ? spot->target
               : random_below(&walk->seed, SPOTS);
}

/* Only the next address of the same thread tells how a plain branch went. */
static void run_instruction(struct walk *walk, bool is_last)
{
    uint32_t at = walk->places[walk->thread], next = choose_next(walk, at);
    uint16_t flow = walk->has_flows ? walk->spots[at].flow : FEED_FLOW_UNKNOWN;
    if (flow == FEED_FLOW_BRANCH && (is_last || at % 2))
        flow = next == at + 1 ? FEED_FLOW_BRANCH_NOT_TAKEN : FEED_FLOW_BRANCH_TAKEN;
    put(walk, (struct feed_record){.address = address_of(at),
                                   .size = walk->has_lengths ? LENGTH : 0,
                                   .kind = FEED_INSTRUCTION,
                                   .flow = flow});
    struct sight sight = {++walk->time, address_of(at), 0, walk->spots[at].opcode};
    assert_true(array_push(&walk->expected.instructions, sight));
    put_accesses(walk, at, flow);
    struct observed_row *counts = &walk->counts[walk->thread][at];
    counts->executions += !walk->spots[at].opcode;
    counts->taken += flow && walk->spots[at].flow == FEED_FLOW_BRANCH && next != at + 1;
    if ((flow == FEED_FLOW_CALL || flow == FEED_FLOW_INDIRECT_CALL) && !is_last)
        walk->counts[walk->thread][next].calls++;
    walk->places[walk->thread] = next;
}

static void switch_to(struct walk *walk, uint32_t thread)
{
    send_batch(walk);
    walk->thread = thread;
    assert_int_equal(feed_switch_thread(walk->rig.feed, 0, (int32_t)thread, &walk->rig.error), 0);
}

static void run_program(struct walk *walk, bool has_encodings)
{
    for (int i = 0; i < RUNS; i++) {
        if (one_in(walk, 500))
            switch_to(walk, random_below(&walk->seed, THREADS));
        if (has_encodings && one_in(walk, 100))
            rewrite(walk, walk->places[walk->thread]);
        if (i == RUNS / 2 && one_in(walk, 3)) {
            send_batch(walk);
            rig_finish(&walk->rig);
        }
        run_instruction(walk, false);
    }
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        switch_to(walk, thread);
        run_instruction(walk, true);
    }
    send_batch(walk);
}

static void assert_sights_equal(const sight_list *seen, const sight_list *expected)
{
    assert_int_equal(seen->count, expected->count);
    if (seen->count)
        assert_memory_equal(seen->items, expected->items, seen->count * sizeof *seen->items);
}

static int subtract_row(void *context, const void *item, struct error *error)
{
    (void)error;
    struct walk *walk = context;
    const struct observed_row *row = item;
    const struct profile *profile = profile_reader_profile(walk->rig.reader);
    uint64_t spot = (profile->instructions.items[row->instruction].address - CODE) / LENGTH;
    struct observed_row *counts = &walk->counts[profile->threads.items[row->thread].tid][spot];
    counts->executions -= row->executions;
    counts->taken -= row->taken;
    counts->calls -= row->calls;
    counts->loads -= row->loads;
    counts->stores -= row->stores;
    counts->bytes_loaded -= row->bytes_loaded;
    counts->bytes_stored -= row->bytes_stored;
    return 0;
}

static void compare(struct walk *walk)
{
    static const struct observed_row none[THREADS][SPOTS];
    struct rig *rig = &walk->rig;
    rig_finish(rig);
    assert_int_equal(feed_time(rig->feed), walk->time);
    assert_sights_equal(&rig->seen.instructions, &walk->expected.instructions);
    assert_sights_equal(&rig->seen.accesses, &walk->expected.accesses);
    assert_sights_equal(&rig->seen.transfers, &walk->expected.transfers);
    if (rig->recorder.needs & NEEDS_WORK)
        assert_memory_equal(&rig->seen.work, &walk->expected.work, sizeof rig->seen.work);
    assert_int_equal(
        profile_reader_findings(rig->reader, &observed_table, subtract_row, walk, &rig->error), 0);
    assert_memory_equal(walk->counts, none, sizeof none);
    assert_false(rig_has_note(rig, "other accesses than their encodings"));
}

static void check_seed(uint64_t seed, bool avoids_tuning)
{
    struct walk *walk = calloc(1, sizeof *walk);
    assert_non_null(walk);
    walk->seed = seed;
    walk->has_lengths = seed % 8 != 7;
    walk->has_flows = seed % 4 != 3;
    rig_start(&walk->rig,
              NEEDS_ACCESSES | (one_in(walk, 2) ? NEEDS_TRANSFERS : 0) |
                  (one_in(walk, 3) ? NEEDS_WORK : 0),
              NULL);
    walk->rig.choice.common.avoids_tuning = avoids_tuning;
    make_program(walk, seed % 5 ? 6 : 500);
    run_program(walk, seed % 3 == 0);
    compare(walk);
    rig_stop(&walk->rig);
    sights_free(&walk->expected);
    array_free(&walk->batch);
    free(walk);
}

TEST(with_shortcuts)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        check_seed(seed, false);
}

TEST(without_shortcuts)
{
    for (uint64_t seed = 0; seed < SEEDS / 3; seed++)
        check_seed(seed, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_SCRATCH(with_shortcuts), IN_SCRATCH(without_shortcuts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
