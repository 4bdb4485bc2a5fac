/* Walks through random code. The walk is tallied an instruction at a time, and is also recorded as
 * the engine would, in blocks that stop anywhere. The rows must give the tally back. */
#include "../base/support.h"
#include "analysis/count_rows.h"

enum { CODE_BYTES = 96, THREADS = 3, STEPS = 400, SEEDS = 300 };
/* First bytes. The operand of MOV is NOPs, so that jumps can land in it. */
enum { NOP = 0x90, CLC = 0xf8, MOV = 0xb8, REP = 0xf3, JZ = 0x74, JMP = 0xeb, CALL = 0xe8 };
enum { INDIRECT_JMP = 0xff, MOVSB = 0xa4 };

struct tally {
    uint64_t runs[THREADS][CODE_BYTES][2]; /* by whether the instruction was CLC */
    uint64_t taken[THREADS][CODE_BYTES], units[THREADS][CODE_BYTES], calls[THREADS][CODE_BYTES];
    uint64_t edges[THREADS][CODE_BYTES][CODE_BYTES];
    uint64_t left_out;
};

struct trial {
    uint64_t seed;
    uint8_t code[CODE_BYTES];
    int targets[CODE_BYTES], end;
    struct counts counts;
    struct profile profile;
    struct tally walked, reported;
};

static int length_of(uint8_t first)
{
    return first == NOP || first == CLC ? 1 : first == MOV || first == CALL ? 5 : 2;
}

static bool transfers(uint8_t first)
{
    return first == JZ || first == JMP || first == CALL || first == INDIRECT_JMP;
}

static int random_target(struct trial *trial)
{
    for (;;) {
        int at = (int)random_below(&trial->seed, trial->end);
        if (trial->code[at] == NOP || trial->code[at] == MOV || trial->code[at] == REP)
            return at;
    }
}

static void make_code(struct trial *trial)
{
    static const uint8_t forms[][5] = {
        {NOP}, {NOP}, {NOP},  {MOV, NOP, NOP, NOP, NOP}, {REP, MOVSB}, {JZ},
        {JZ},  {JMP}, {CALL}, {INDIRECT_JMP, 0xe0}};
    trial->code[0] = REP; /* so that there is always a target */
    trial->code[1] = MOVSB;
    trial->end = 2;
    while (trial->end < CODE_BYTES - 7) {
        const uint8_t *form = forms[random_below(&trial->seed, LENGTH_OF(forms))];
        memcpy(trial->code + trial->end, form, length_of(form[0]));
        trial->end += length_of(form[0]);
    }
    trial->code[trial->end] = JMP;
    for (int at = 0; at <= trial->end; at++)
        trial->targets[at] = random_target(trial);
}

static struct place place_at(int address)
{
    return (struct place){ANONYMOUS_MODULE, address};
}

static int32_t record(struct trial *trial, struct meaning meaning, uint64_t amount)
{
    int32_t number = counts_define(&trial->counts, meaning, trial->code + meaning.place.offset);
    assert_true(number >= 0 && counts_add(&trial->counts, number, amount));
    return number;
}

struct walk {
    int thread, pc, steps;
    int32_t untaken_branch; /* the block that has just fallen through, or NO_MEANING */
    bool is_off, has_transferred;
};

/* Returns the address of the block's last instruction. */
static int choose_last(struct trial *trial, int at)
{
    while (!transfers(trial->code[at]) && random_below(&trial->seed, 6))
        at += length_of(trial->code[at]);
    return at;
}

static void follow(struct trial *trial, struct walk *walk, struct tally *tally, int last,
                   int32_t block)
{
    uint8_t first = trial->code[last];
    if (first == JZ && random_below(&trial->seed, 2)) {
        walk->untaken_branch = block;
        return;
    }
    walk->pc = first == INDIRECT_JMP ? random_target(trial) : trial->targets[last];
    if (first == INDIRECT_JMP)
        record(trial,
               (struct meaning){.type = RECORD_EDGE, .block = block, .target = place_at(walk->pc)},
               1);
    tally->taken[walk->thread][last] += first == JZ;
    tally->calls[walk->thread][walk->pc] += first == CALL;
    tally->edges[walk->thread][last][walk->pc]++;
}

static void run_block(struct trial *trial, struct walk *walk)
{
    static struct tally ignored;
    struct tally *tally = walk->is_off ? &ignored : &trial->walked;
    int start = walk->pc, last = choose_last(trial, start);
    struct meaning meaning = {.type = RECORD_BLOCK,
                              .place = place_at(start),
                              .block = walk->untaken_branch,
                              .target = place_at(trial->targets[last]),
                              .size = last + length_of(trial->code[last]) - start};
    int32_t block = record(trial, meaning, 1);
    for (; walk->pc <= last; walk->pc += length_of(trial->code[walk->pc]), walk->steps++) {
        tally->runs[walk->thread][walk->pc][trial->code[walk->pc] == CLC]++;
        trial->walked.left_out += walk->is_off;
        if (trial->code[walk->pc] != REP)
            continue;
        uint64_t units = 1 + random_below(&trial->seed, 1000);
        record(trial,
               (struct meaning){.type = RECORD_UNITS, .block = block, .detail = walk->pc - start},
               units);
        tally->units[walk->thread][walk->pc] += units;
    }
    walk->untaken_branch = NO_MEANING;
    walk->has_transferred = transfers(trial->code[last]);
    if (walk->has_transferred)
        follow(trial, walk, tally, last, block);
}

/* Turns a NOP that is no operand into CLC, or back. */
static void change_code(struct trial *trial)
{
    for (int at = 0; at < trial->end; at += length_of(trial->code[at]))
        if (length_of(trial->code[at]) == 1 && !random_below(&trial->seed, 8))
            trial->code[at] ^= NOP ^ CLC;
}

static void run_threads(struct trial *trial, bool changes_code)
{
    for (int batch = 0; batch < 2 * THREADS; batch++) {
        struct walk walk = {.thread = batch / 2,
                            .is_off = batch % 2,
                            .pc = random_target(trial),
                            .untaken_branch = NO_MEANING};
        assert_true(counts_begin_batch(&trial->counts, walk.thread, PROFILE_NONE, walk.is_off));
        while (walk.steps < STEPS || walk.has_transferred)
            run_block(trial, &walk);
        if (changes_code)
            change_code(trial);
    }
}

static int address_in(const struct profile_block *block, uint32_t index)
{
    int offset = 0;
    while (index--)
        offset += length_of(block->bytes[offset]);
    return (int)block->address + offset;
}

static int last_address(const struct profile_block *block)
{
    return address_in(block, block->instruction_count - 1);
}

static int take_execution(void *context, const struct profile_execution *row, struct error *error)
{
    (void)error;
    struct trial *trial = context;
    const struct profile_block *block = &trial->profile.blocks.items[row->block];
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        int at = address_in(block, i);
        uint8_t first = block->bytes[at - block->address];
        assert_true(!transfers(first) || at == last_address(block));
        trial->reported.runs[row->thread][at][first == CLC] += row->count;
    }
    trial->reported.taken[row->thread][last_address(block)] += row->taken;
    trial->reported.calls[row->thread][block->address] += row->calls;
    return 0;
}

static int take_edge(void *context, const struct profile_edge *row, struct error *error)
{
    (void)error;
    struct trial *trial = context;
    const struct profile_block *blocks = trial->profile.blocks.items;
    trial->reported
        .edges[row->thread][last_address(&blocks[row->source])][blocks[row->target].address] +=
        row->count;
    return 0;
}

static int take_sum(void *context, const struct profile_sum *row, struct error *error)
{
    (void)error;
    struct trial *trial = context;
    int at = address_in(&trial->profile.blocks.items[row->block], row->instruction);
    assert_int_equal(row->kind, PROFILE_UNITS);
    trial->reported.units[row->thread][at] += row->amount;
    return 0;
}

static int write_rows(struct trial *trial, struct error *error)
{
    struct modules *modules;
    struct scope everything = {0};
    struct profile_sink sink = {trial, take_execution, take_edge, take_sum};
    assert_int_equal(modules_create(&modules, error), 0);
    assert_non_null(array_extend(&trial->profile.runs, 1));
    assert_non_null(array_extend(&trial->profile.threads, THREADS));
    int result =
        count_rows_write(&trial->counts, modules, &everything, &trial->profile, &sink, error);
    ARRAY_EACH (run, &trial->profile.runs)
        trial->reported.left_out += run->instructions_left_out;
    modules_destroy(modules);
    return result;
}

static void free_trial(struct trial *trial)
{
    counts_free(&trial->counts);
    profile_free(&trial->profile);
    memset(trial, 0, sizeof *trial);
}

static void compare_with_walks(bool changes_code)
{
    static struct trial trial;
    struct error error;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        trial.seed = seed;
        make_code(&trial);
        run_threads(&trial, changes_code);
        assert_int_equal(write_rows(&trial, &error), 0);
        if (memcmp(&trial.walked, &trial.reported, sizeof trial.walked) != 0)
            fail_msg("the rows differ from the walk with seed %d", (int)seed);
        free_trial(&trial);
    }
}

TEST(rows_match_the_walk)
{
    compare_with_walks(false);
}

TEST(rows_match_a_walk_through_code_that_changes)
{
    compare_with_walks(true);
}

TEST(blocks_do_not_depend_on_where_the_engine_cut_them)
{
    static struct trial trial;
    struct error error;
    for (int cut = 1; cut < 10; cut++) {
        memset(trial.code, NOP, 10);
        assert_true(counts_begin_batch(&trial.counts, 0, PROFILE_NONE, false));
        record(&trial, (struct meaning){.block = NO_MEANING, .size = 10}, 5);
        record(&trial, (struct meaning){.block = NO_MEANING, .size = cut}, 2);
        record(&trial,
               (struct meaning){.block = NO_MEANING, .place = place_at(cut), .size = 10 - cut}, 2);
        assert_int_equal(write_rows(&trial, &error), 0);
        assert_int_equal(trial.profile.blocks.count, 1);
        assert_int_equal(trial.reported.runs[0][9][0], 7);
        free_trial(&trial);
    }
}

TEST(a_block_that_ends_inside_an_instruction_is_an_error)
{
    static struct trial trial = {.code = {NOP, MOV, NOP, NOP, NOP, NOP}};
    struct error error;
    assert_true(counts_begin_batch(&trial.counts, 0, PROFILE_NONE, false));
    record(&trial, (struct meaning){.block = NO_MEANING, .size = 4}, 1);
    assert_int_equal(write_rows(&trial, &error), -1);
    assert_non_null(strstr(error.message, "overwritten"));
    free_trial(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_match_the_walk),
        cmocka_unit_test(rows_match_a_walk_through_code_that_changes),
        cmocka_unit_test(blocks_do_not_depend_on_where_the_engine_cut_them),
        cmocka_unit_test(a_block_that_ends_inside_an_instruction_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
