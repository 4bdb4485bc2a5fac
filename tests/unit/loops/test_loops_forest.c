/* Random walks through random functions. The forest has only their counts; the twin has each step.
 */
#include <string.h>

#include "draft/draft.h"
#include "kit/kit.h"
#include "verdict/loops/paths.h"

enum { MOST_NODES = 16, NODE_BYTES = 4, MOST_STEPS = 3000, FUNCTIONS = 150, CALLED = -1 };

/* Each node is two NOPs and a branch; the last returns. */
struct walk {
    int32_t count, first_block;
    int32_t targets[MOST_NODES];
    uint64_t odds[MOST_NODES]; /* of branching, in sixteenths */
    uint64_t visits[MOST_NODES], taken[MOST_NODES], calls;
    int32_t steps[MOST_STEPS]; /* nodes, and CALLED before each call's first */
    size_t step_count;
};

struct trial {
    struct draft draft;
    struct profile_reader *reader;
    struct tally tally;
    struct loop_forest forest;
    struct walk walks[FUNCTIONS];
};

static void take_walk(struct walk *walk, uint64_t seed)
{
    walk->count = 2 + (int32_t)kit_below(&seed, MOST_NODES - 1);
    for (int32_t node = 0; node < walk->count; node++) {
        walk->targets[node] = (int32_t)kit_below(&seed, walk->count);
        walk->odds[node] = kit_below(&seed, 12);
    }
    for (int32_t node = CALLED;;) {
        walk->steps[walk->step_count++] = node;
        if (node == CALLED) {
            walk->calls++;
            node = 0;
            continue;
        }
        walk->visits[node]++;
        bool is_late = walk->step_count + MOST_NODES + 2 >= MOST_STEPS;
        bool is_last = node == walk->count - 1;
        if (is_last && is_late)
            return;
        bool branches = !is_last && !is_late && kit_below(&seed, 16) < walk->odds[node];
        walk->taken[node] += branches;
        node = is_last ? CALLED : branches ? walk->targets[node] : node + 1;
    }
}

static int32_t add_block(struct draft *draft, int32_t function, uint64_t address, const char *hex)
{
    int32_t block = draft_block(draft, function, hex, (int32_t[]){NONE, NONE, NONE});
    draft->profile.blocks.items[block].address = address;
    return block;
}

static void add_walk(struct draft *draft, struct walk *walk, int32_t function)
{
    walk->first_block = (int32_t)draft->profile.blocks.count;
    for (int32_t node = 0; node < walk->count; node++) {
        int32_t block = add_block(draft, function, (uint64_t)node * NODE_BYTES,
                                  node == walk->count - 1 ? "90 6690 c3" : "90 90 7400");
        if (walk->visits[node])
            ADD(&draft->executions, 0, NONE, block, walk->visits[node], walk->taken[node],
                node ? 0 : walk->calls);
        if (walk->taken[node])
            ADD(&draft->edges, 0, NONE, block, walk->first_block + walk->targets[node],
                walk->taken[node]);
    }
}

static struct trial *begin_trial(void)
{
    struct trial *trial = calloc(1, sizeof *trial);
    assert_non_null(trial);
    draft_thread(&trial->draft, draft_process(&trial->draft, draft_run(&trial->draft, NONE)));
    draft_module(&trial->draft, "/bin/walk");
    return trial;
}

static void recover(struct trial *trial)
{
    struct error error;
    const char *path = trial->draft.path;
    draft_write(&trial->draft);
    if (profile_reader_open(path, &trial->reader, &error) ||
        tally_compute(&trial->tally, trial->reader, path, &(struct filter){0}, 0, &error) ||
        loop_forest_make(&trial->forest, &trial->tally, &error))
        fail_msg("%s", error.message);
}

static int end_trial(void **state)
{
    struct trial *trial = *state;
    loop_forest_free(&trial->forest);
    tally_free(&trial->tally);
    profile_reader_close(trial->reader);
    draft_free(&trial->draft);
    free(trial);
    return 0;
}

static int walk_at_random(void **state)
{
    struct trial *trial = *state = begin_trial();
    for (int32_t function = 0; function < FUNCTIONS; function++) {
        take_walk(&trial->walks[function], function);
        add_walk(&trial->draft, &trial->walks[function], draft_function(&trial->draft, 0, "walk"));
    }
    recover(trial);
    return 0;
}

static void check_loop(const struct trial *trial, int32_t index)
{
    const struct loop_forest *forest = &trial->forest;
    const struct loop_body *loop = &forest->bodies.items[index];
    const struct walk *walk = &trial->walks[loop->function];
    uint64_t entries = 0, side_entries = 0, iterations = 0, instructions = 0;
    bool was_inside = false;
    for (const int32_t *step = walk->steps; step < walk->steps + walk->step_count; step++) {
        int32_t node = *step == CALLED ? NONE
                                       : flow_graph_find(&forest->graph, loop->function,
                                                         (uint64_t)*step * NODE_BYTES);
        bool is_inside = node != NONE && loop_holds(forest, index, node);
        entries += is_inside && !was_inside;
        side_entries += is_inside && !was_inside && node != loop->header;
        iterations += node == loop->header;
        instructions += is_inside && forest->body_of_node[node] == index ? 3 : 0;
        was_inside = is_inside;
    }
    assert_int_equal(loop->entries, entries);
    assert_int_equal(loop->iterations, iterations);
    assert_int_equal(loop->instructions, instructions);
    assert_int_equal(loop->is_irreducible, side_entries > 0);
}

static void test_counts_are_the_walks(void **state)
{
    const struct trial *trial = *state;
    uint64_t instructions = 0;
    size_t irreducible = 0, deep = 0;
    ARRAY_EACH (body, &trial->forest.bodies) {
        struct counters counters;
        loop_body_counters(&trial->forest, body, &counters);
        instructions += counters.values[COUNTER_INSTRUCTIONS];
        irreducible += body->is_irreducible;
        deep += body->depth > 3;
        if (body->depth)
            check_loop(trial, (int32_t)(body - trial->forest.bodies.items));
    }
    assert_int_equal(instructions, trial->tally.total.values[COUNTER_INSTRUCTIONS]);
    assert_true(irreducible > 10 && deep > 10);
}

static bool may_follow(const struct loop_forest *forest, int32_t node, int32_t next)
{
    EACH_FLOW_EDGE (edge, &forest->graph, node)
        if (edge->target == next ||
            forest->body_of_node[edge->target] != forest->body_of_node[node])
            return true;
    return false;
}

/* With fewer than the four paths that it may have, a body has next to nothing left. */
static void test_paths_share_out_the_counts(void **state)
{
    const struct loop_forest *forest = &((struct trial *)*state)->forest;
    struct loop_paths paths = {0};
    static uint64_t runs[FUNCTIONS * MOST_NODES], covered[FUNCTIONS * MOST_NODES];
    assert_true(loop_paths_find(&paths, forest));
    ARRAY_EACH (path, &paths.paths) {
        const int32_t *steps = &paths.steps.items[path->first_step];
        covered[path->body] += path->runs * path->instructions;
        assert_true(path->runs > 0);
        for (size_t i = 0; i < path->step_count; i++) {
            runs[steps[i]] += path->runs;
            assert_int_equal(forest->body_of_node[steps[i]], path->body);
            assert_true(runs[steps[i]] <= forest->graph.nodes.items[steps[i]].executions);
            assert_true(i == 0 || may_follow(forest, steps[i - 1], steps[i]));
        }
    }
    for (size_t body = 0; body < forest->bodies.count; body++) {
        uint64_t all = forest->bodies.items[body].instructions;
        assert_true(paths.starts[body + 1] - paths.starts[body] == 4 ||
                    all - covered[body] <= all / 200);
    }
    loop_paths_free(&paths);
}

/* One run went round the loop, so its blocks part at the header. The other fell straight through.
 */
static void test_overlapping_blocks_of_merged_runs(void **state)
{
    struct trial *trial = *state = begin_trial();
    struct draft *draft = &trial->draft;
    int32_t function = draft_function(draft, 0, "f");
    int32_t before = add_block(draft, function, 0, "90"),
            loop = add_block(draft, function, 1, "90 75fd");
    int32_t both = add_block(draft, function, 0, "90 90 75fd"),
            after = add_block(draft, function, 4, "c3");
    ADD(&draft->executions, 0, NONE, before, 1, 0, 1);
    ADD(&draft->executions, 0, NONE, loop, 10, 9, 0);
    ADD(&draft->executions, 0, NONE, both, 5, 0, 5);
    ADD(&draft->executions, 0, NONE, after, 6, 0, 0);
    ADD(&draft->edges, 0, NONE, loop, loop, 9);
    recover(trial);
    const struct loop_body *bodies = trial->forest.bodies.items;
    assert_int_equal(trial->forest.loop_count, 1);
    assert_int_equal(bodies[0].entries, 6);
    assert_int_equal(bodies[0].iterations, 15);
    assert_int_equal(bodies[0].instructions, 30);
    assert_int_equal(bodies[1].instructions, 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_counts_are_the_walks, walk_at_random, end_trial),
        cmocka_unit_test_setup_teardown(test_paths_share_out_the_counts, walk_at_random, end_trial),
        cmocka_unit_test_teardown(test_overlapping_blocks_of_merged_runs, end_trial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
