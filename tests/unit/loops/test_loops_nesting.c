/* The nesting of loops against its definition, taken literally. */
#include <string.h>

#include "kit/kit.h"
#include "verdict/loops/nesting.h"

enum { MOST_NODES = 24, MOST_DEGREE = 3, GRAPHS = 4000 };

struct sample {
    int count;
    size_t starts[MOST_NODES + 1];
    int32_t targets[MOST_NODES * MOST_DEGREE], roots[MOST_NODES];
    int32_t order[MOST_NODES], innermost[MOST_NODES], outer[MOST_NODES];
    int ordered;
};

/* Edges go mostly to near nodes, which makes for deep nests, and sometimes anywhere. */
static void make_sample(struct sample *sample, uint64_t seed)
{
    *sample = (struct sample){.count = 1 + (int)kit_below(&seed, MOST_NODES)};
    uint64_t reach = 1 + kit_below(&seed, sample->count), first_root = kit_next(&seed) >> 1;
    size_t edges = 0;
    for (int node = 0; node < sample->count; node++) {
        for (uint64_t degree = kit_below(&seed, MOST_DEGREE + 1); degree--;)
            sample->targets[edges++] =
                (int32_t)((node + sample->count + 1 - reach / 2 + kit_below(&seed, reach)) %
                          sample->count);
        sample->starts[node + 1] = edges;
        sample->roots[node] = (int32_t)((first_root + node) % sample->count);
        sample->innermost[node] = sample->outer[node] = NO_LOOP;
    }
}

static void search(struct sample *sample, int32_t node, uint32_t *seen)
{
    if (*seen >> node & 1)
        return;
    *seen |= 1u << node;
    sample->order[sample->ordered++] = node;
    for (size_t edge = sample->starts[node]; edge < sample->starts[node + 1]; edge++)
        search(sample, sample->targets[edge], seen);
}

/* What one or more edges lead to, without leaving `within`. */
static uint32_t reached(const struct sample *sample, int32_t node, uint32_t within, uint32_t found)
{
    for (size_t edge = sample->starts[node]; edge < sample->starts[node + 1]; edge++) {
        uint32_t target = 1u << sample->targets[edge];
        if (within & target & ~found)
            found = reached(sample, sample->targets[edge], within, found | target);
    }
    return found;
}

static void find_loops(struct sample *sample, uint32_t within, int32_t outer)
{
    for (int i = 0; i < sample->count; i++) {
        int32_t header = sample->order[i];
        uint32_t ahead = within >> header & 1 ? reached(sample, header, within, 0) : 0, loop = 0;
        for (int32_t node = 0; node < sample->count; node++) {
            if (ahead >> node & 1 && reached(sample, node, within, 0) >> header & 1) {
                loop |= 1u << node;
                sample->innermost[node] = header;
            }
        }
        if (!loop)
            continue;
        sample->outer[header] = outer;
        within &= ~loop;
        find_loops(sample, loop & ~(1u << header), header);
    }
}

static void test_random_graphs(void **state)
{
    (void)state;
    int nested = 0;
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        struct sample sample;
        uint32_t seen = 0;
        make_sample(&sample, seed);
        for (int i = 0; i < sample.count; i++)
            search(&sample, sample.roots[i], &seen);
        find_loops(&sample, seen, NO_LOOP);
        int32_t innermost[MOST_NODES], outer[MOST_NODES];
        struct digraph graph = {sample.count, sample.starts, sample.targets, sample.roots};
        assert_true(nesting_find(&graph, innermost, outer));
        for (int node = 0; node < sample.count; node++) {
            assert_int_equal(innermost[node], sample.innermost[node]);
            assert_int_equal(outer[node], sample.outer[node]);
            nested += outer[node] != NO_LOOP;
        }
    }
    assert_true(nested > GRAPHS / 4);
}

/* Each node leads to its neighbours on both sides, and so heads a loop of all those after it. */
static void test_deep_nest(void **state)
{
    (void)state;
    enum { DEPTH = 300000 };
    static size_t starts[DEPTH + 1];
    static int32_t targets[2 * DEPTH], roots[DEPTH], innermost[DEPTH], outer[DEPTH];
    size_t edges = 0;
    for (int32_t node = 0; node < DEPTH; node++) {
        targets[edges++] = node + 1 < DEPTH ? node + 1 : node;
        targets[edges++] = node ? node - 1 : 0;
        starts[node + 1] = edges;
        roots[node] = node;
    }
    assert_true(nesting_find(&(struct digraph){DEPTH, starts, targets, roots}, innermost, outer));
    for (int32_t node = 0; node < DEPTH; node++) {
        assert_int_equal(innermost[node], node);
        assert_int_equal(outer[node], node - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_graphs),
        cmocka_unit_test(test_deep_nest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
