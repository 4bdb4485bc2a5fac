/* --patterns against a twin that keeps every address, and follows docs/patterns.md to the letter.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

struct visit {
    uint64_t address;
    uint32_t shape, thread;
};

struct twin_site {
    ARRAY(struct visit) visits;
};

struct twin_stack {
    bool is_known;
    uint64_t low, high; /* the first and the last grain of 256 bytes */
};

struct twin {
    ARRAY(struct twin_site) sites;
    ARRAY(struct twin_stack) stacks;
    uint64_t stack_accesses;
};

static bool is_stack_traffic(struct twin_stack *stack, uint64_t address, uint32_t shape)
{
    uint64_t grain = address / 256 * 256;
    if (shape & SHAPE_STACK &&
        (!stack->is_known || grain - stack->low > stack->high - stack->low)) {
        if (stack->is_known && stack->low - grain <= 256 << 10)
            stack->low = grain;
        else if (stack->is_known && grain - stack->high <= 256 << 10)
            stack->high = grain;
        else
            *stack = (struct twin_stack){true, grain, grain};
    }
    return stack->is_known && grain - (stack->low - 4096) <= stack->high - stack->low + 4096;
}

static void twin_take(struct twin *twin, const struct kit_item *item)
{
    if (item->kind != ITEM_ACCESS)
        return;
    while (twin->stacks.count <= item->thread)
        assert_non_null(array_extend(&twin->stacks, 1));
    while (twin->sites.count <= item->site)
        assert_non_null(array_extend(&twin->sites, 1));
    if (is_stack_traffic(&twin->stacks.items[item->thread], item->address, item->shape))
        twin->stack_accesses++;
    else
        assert_true(array_push(&twin->sites.items[item->site].visits,
                               (struct visit){item->address, item->shape, item->thread}));
}

struct figures {
    ARRAY(int64_t) strides;
    uint64_t moves, near, repeats;
    int64_t exact[7];
    uint64_t exact_counts[7];
    uint32_t element_bytes;
};

static void count_exact(struct figures *figures, int64_t stride)
{
    for (int at = 0; at < 7 && stride > -(1 << 30) && stride < 1 << 30; at++) {
        if (!figures->exact[at] || figures->exact[at] == stride) {
            figures->exact[at] = stride;
            figures->exact_counts[at]++;
            return;
        }
    }
}

static int64_t reach_of(uint32_t shape)
{
    int64_t reach = 1;
    while (reach < shape_size(shape))
        reach *= 2;
    return shape & SHAPE_MASKED ? 128 : reach;
}

static struct figures measure(const struct twin_site *site, size_t thread_count)
{
    struct figures figures = {0};
    struct {
        const struct visit *visit;
        int64_t stride;
    } *last = calloc(thread_count + 1, sizeof *last);
    ARRAY_EACH (visit, &site->visits) {
        const struct visit *before = last[visit->thread].visit;
        last[visit->thread].visit = visit;
        if (shape_size(visit->shape) > figures.element_bytes)
            figures.element_bytes = shape_size(visit->shape);
        if (!before)
            continue;
        int64_t stride = (int64_t)(visit->address - before->address);
        int64_t earlier = last[visit->thread].stride, reach = reach_of(site->visits.items[0].shape);
        last[visit->thread].stride = stride;
        assert_true(array_push(&figures.strides, stride));
        if (!stride)
            continue;
        figures.moves++;
        figures.near += stride >= -reach && stride <= reach;
        figures.repeats += (stride < -reach || stride > reach) && stride == earlier;
        count_exact(&figures, stride);
    }
    free(last);
    return figures;
}

static enum pattern_class classify(const struct figures *figures)
{
    if (figures->moves <= 1 || 10 * figures->moves <= figures->strides.count)
        return PATTERN_CONSTANT;
    if (4 * (figures->near + figures->repeats) >= 3 * figures->moves)
        return figures->near > figures->repeats ? PATTERN_CONTIGUOUS : PATTERN_STRIDED;
    for (int at = 0; at < 7; at++)
        if (4 * figures->exact_counts[at] >= 3 * figures->moves)
            return PATTERN_STRIDED;
    return PATTERN_IRREGULAR;
}

/* Each stride belongs to the narrowest bin that holds it. */
static void check_histogram(const struct figures *figures, const struct pattern_stride *bins,
                            size_t count)
{
    uint64_t found[80] = {0};
    assert_true(count < LENGTH_OF(found));
    ARRAY_EACH (stride, &figures->strides) {
        size_t best = count;
        for (size_t at = 0; at < count; at++)
            if (bins[at].least <= *stride && *stride <= bins[at].most &&
                (best == count || bins[at].least == bins[at].most))
                best = at;
        found[best]++;
    }
    assert_int_equal(found[count], 0);
    for (size_t at = 0; at < count; at++)
        assert_int_equal(bins[at].count, found[at]);
    for (int slot = 0; slot < 7; slot++)
        if (figures->exact[slot] && figures->exact_counts[slot] >= figures->moves / 1000)
            assert_int_equal(count_in_bin(bins, count, figures->exact[slot], figures->exact[slot]),
                             figures->exact_counts[slot]);
}

static void check_end(const struct twin_site *site, uint64_t size, bool is_last, const char *text)
{
    uint64_t least = UINT64_MAX;
    ARRAY_EACH (visit, &site->visits)
        least = visit->address / size < least ? visit->address / size : least;
    char expected[256];
    size_t count = site->visits.count < 8 ? site->visits.count : 8, length = 0;
    const struct visit *first = site->visits.items + (is_last ? site->visits.count - count : 0);
    for (size_t at = 0; at < count; at++)
        length +=
            snprintf(expected + length, sizeof expected - length, "%s%" PRIu64 "%s", at ? "," : "[",
                     first[at].address / size - least, at + 1 < count ? "" : "]");
    assert_string_equal(text, expected);
}

static void check_sequence(const struct twin_site *site, const struct pattern_sequence *row,
                           uint64_t limit)
{
    assert_non_null(row);
    packed_values addresses = addresses_of(row);
    assert_int_equal(row->skipped, 0);
    assert_int_equal(addresses.count, site->visits.count < limit ? site->visits.count : limit);
    for (size_t at = 0; at < addresses.count; at++)
        assert_int_equal(addresses.items[at], site->visits.items[at].address);
    array_free(&addresses);
}

static const struct twin_site *find_twin(const struct twin *twin, const struct trace_code *code,
                                         const struct pattern_site *row)
{
    for (size_t site = 0; site < twin->sites.count; site++)
        if (code->sites[site].instruction == (uint32_t)row->instruction &&
            code->sites[site].is_store == row->is_store)
            return &twin->sites.items[site];
    fail();
    return twin->sites.items;
}

static void check_site(const struct twin *twin, const struct twin_site *site,
                       const struct found *found, uint32_t number)
{
    const struct pattern_site *row = &found->sites[number];
    struct figures figures = measure(site, twin->stacks.count);
    size_t bin_count;
    const struct pattern_stride *bins = bins_of(found, number, &bin_count);
    assert_int_equal(row->accesses, site->visits.count);
    assert_int_equal(row->element_bytes, figures.element_bytes);
    assert_int_equal(row->is_unrolled ? PATTERN_STRIDED : row->kind, classify(&figures));
    check_histogram(&figures, bins, bin_count);
    if (pattern_is_ranked(row->kind)) {
        check_end(site, row->element_bytes, false, row->first_indices);
        check_end(site, row->element_bytes, true, row->last_indices);
    }
    array_free(&figures.strides);
}

static void check_all(const struct twin *twin, struct kit_run *run, const struct trace_code *code,
                      const struct patterns_settings *settings, uint64_t classes[PATTERN_CLASSES])
{
    struct found found = collect(run);
    size_t used = 0, ranks[PATTERN_CLASSES][2] = {0};
    ARRAY_EACH (site, &twin->sites)
        used += site->visits.count > 0;
    assert_int_equal(found.site_count, used);
    assert_int_equal(found.process->stack_accesses, twin->stack_accesses);
    for (uint32_t number = 0; number < found.site_count; number++) {
        const struct pattern_site *row = &found.sites[number];
        const struct twin_site *site = find_twin(twin, code, row);
        assert_true(number == 0 || row[-1].accesses >= row->accesses);
        check_site(twin, site, &found, number);
        classes[row->kind]++;
        if (pattern_is_ranked(row->kind) &&
            ranks[row->kind][row->is_store]++ < settings->site_limit)
            check_sequence(site, sequence_of(&found, number), settings->index_limit);
        else
            assert_null(sequence_of(&found, number));
    }
}

TEST(random_streams_match_the_twin)
{
    uint64_t classes[PATTERN_CLASSES] = {0}, stack_accesses = 0;
    for (uint64_t seed = 1; seed <= 120; seed++) {
        struct patterns_settings settings = {1 + seed % 5,
                                             .index_limit = seed % 3 ? 1 << 20 : seed};
        struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed});
        struct kit_run *run =
            kit_start(&patterns_analysis, &(struct kit_setup){.settings = &settings,
                                                              .common.avoids_tuning = seed % 7 == 0,
                                                              .expands_loops = seed % 4 == 0});
        assert_true(kit_feed_until(run, stream, kit_piece_count(stream) / 2));
        kit_collect(run);
        assert_true(kit_feed(run, stream));
        struct twin twin = {0};
        ARRAY_EACH (item, kit_items(stream))
            twin_take(&twin, item);
        check_all(&twin, run, kit_code(stream), &settings, classes);
        stack_accesses += twin.stack_accesses;
        ARRAY_EACH (site, &twin.sites)
            array_free(&site->visits);
        array_free(&twin.sites);
        array_free(&twin.stacks);
        kit_stop(run);
        kit_destroy(stream);
    }
    assert_true(stack_accesses > 1000);
    for (int kind = 0; kind < PATTERN_CLASSES; kind++)
        assert_true(classes[kind] > 20);
}

TEST(histograms_add_up_when_memory_runs_out)
{
    int cut_short = 0;
    struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = 5, .without = KIT_THREADS});
    for (size_t limit = 8 << 10; limit < 1 << 20; limit += limit / 16) {
        struct kit_run *run =
            kit_start(&patterns_analysis, &(struct kit_setup){.memory_limit = limit});
        cut_short += !kit_feed(run, stream);
        struct found found = collect(run);
        for (uint32_t site = 0; site < found.site_count; site++) {
            size_t count;
            uint64_t strides = 0;
            const struct pattern_stride *bins = bins_of(&found, site, &count);
            for (size_t at = 0; at < count; at++)
                strides += bins[at].count;
            assert_int_equal(strides + 1, found.sites[site].accesses);
        }
        kit_stop(run);
    }
    assert_true(cut_short > 3);
    kit_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_match_the_twin),
        cmocka_unit_test(histograms_add_up_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
