/* The tally against a naive twin, which decodes every instruction of every row afresh and then
 * scans that list once for each figure. */
#include <string.h>

#include "subject.h"
#include "tally/balance.h"
#include "tally/regions.h"

enum { SEEDS = 25, RANKS = 4, FUNCTIONS = 5, LOCATIONS = 6, REGIONS = 5, BLOCKS = 12 };

/* What one row adds for one instruction. */
struct atom {
    int32_t keys[BREAKDOWN_KINDS][2];
    int32_t region;
    struct counters counters;
};

typedef ARRAY(struct atom) atoms;

static int32_t pick(unsigned *seed, int32_t count)
{
    return rand_r(seed) % count;
}

/* Several share their first bytes, to try the decoder's cache. */
static void add_random_block(struct draft *draft, unsigned *seed)
{
    static const char *const middles[] = {
        "90",           "55",           "4801c8",     "480107",    "48010f",
        "c5fd1007",     "f20f58c1",     "f20f5807",   "f3a4",      "62f1fd4958c1",
        "62f1fd495807", "62f1fd495ec1", "c4e2edb8c1", "c4e2edb807"};
    static const char *const endings[] = {"c3", "75ee", "e800000000", "ffe0", "90"};
    char hex[128], *end = hex;
    int32_t locations[8], count = pick(seed, 6);
    for (int32_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, middles[pick(seed, LENGTH_OF(middles))]), " ");
    stpcpy(end, endings[pick(seed, LENGTH_OF(endings))]);
    for (int32_t i = 0; i <= count; i++)
        locations[i] = pick(seed, LOCATIONS + 1) - 1;
    draft_block(draft, pick(seed, FUNCTIONS), hex, locations);
}

static void add_random_rows(struct draft *draft, int32_t thread, int32_t region, unsigned *seed)
{
    for (int32_t block = 0; block < BLOCKS; block++) {
        int32_t count = 1 + pick(seed, 1000000);
        if (pick(seed, 8) == 0)
            ADD(&draft->executions, thread, region, block, count, pick(seed, count + 1), 0);
        if (pick(seed, 8) == 0)
            ADD(&draft->sums, thread, region, block,
                pick(seed, draft->profile.blocks.items[block].instruction_count),
                pick(seed, 2) ? PROFILE_UNITS : PROFILE_MEMCPY_BYTES, count);
    }
}

/* Ranks repeat, some runs have none, and a rank's threads lie apart. */
static void make_random(struct draft *draft, unsigned *seed)
{
    draft_module(draft, "app");
    draft_module(draft, "libmpi.so");
    draft_file(draft, "a.c");
    draft_file(draft, "b.c");
    for (int i = 0; i < FUNCTIONS; i++)
        draft_function(draft, i % 2, (char[]){'a' + i, '\0'});
    for (int i = 0; i < LOCATIONS; i++)
        ADD(&draft->profile.locations, pick(seed, 2), 1 + pick(seed, 2), NULL, NONE);
    for (int i = 0; i < BLOCKS; i++)
        add_random_block(draft, seed);
    for (int i = 0; i < REGIONS; i++)
        draft_region(draft, pick(seed, i + 1) - 1, i ? (char[]){'p' + pick(seed, 3), '\0'} : "p");
    for (int i = 0; i < 6; i++)
        draft_process(draft, draft_run(draft, pick(seed, RANKS + 1) - 1));
    for (int i = 0; i < 9; i++) {
        int32_t thread = draft_thread(draft, pick(seed, 6));
        for (int32_t region = NONE; region < REGIONS && pick(seed, 6); region++)
            add_random_rows(draft, thread, region, seed);
    }
}

static bool is_inside(const struct profile *profile, int32_t region, const char *name)
{
    for (; region != NONE; region = profile->regions.items[region].parent)
        if (strcmp(profile->regions.items[region].name, name) == 0)
            return true;
    return false;
}

static struct atom make_atom(const struct profile *profile, int32_t thread, int32_t region,
                             int32_t index, int32_t instruction, struct facts *facts)
{
    const struct profile_block *block = &profile->blocks.items[index];
    for (int32_t i = 0, offset = 0; i <= instruction; i++, offset += facts->length)
        assert_true(facts_decode(block->bytes + offset, block->size - offset, facts));
    int32_t location = block->locations[instruction];
    struct profile_location place = {.file = NONE};
    if (location != NONE)
        place = profile->locations.items[location];
    int32_t process = profile->threads.items[thread].process;
    return (struct atom){
        .keys = {[BY_MODULE] = {profile->functions.items[block->function].module},
                 [BY_FUNCTION] = {block->function},
                 [BY_LOCATION] = {block->function, location},
                 [BY_SOURCE_LINE] = {place.file, place.line},
                 [BY_BLOCK] = {index},
                 [BY_OPCODE] = {facts->opcode},
                 [BY_THREAD] = {thread},
                 [BY_PROCESS] = {process},
                 [BY_RANK] = {profile->runs.items[profile->processes.items[process].run].rank}},
        .region = region,
    };
}

static void keep_atom(const struct subject *subject, const struct atom *atom, atoms *list)
{
    if (!subject->filter.regions.count || is_inside(&subject->draft.profile, atom->region, "p"))
        assert_true(array_push(list, *atom));
}

static void list_atoms(const struct subject *subject, atoms *list)
{
    const struct profile *profile = &subject->draft.profile;
    struct facts facts;
    ARRAY_EACH (row, &subject->draft.executions) {
        for (uint32_t i = 0; i < profile->blocks.items[row->block].instruction_count; i++) {
            struct atom atom = make_atom(profile, row->thread, row->region, row->block, i, &facts);
            facts_add(&facts, row->count, 0, row->taken, &atom.counters);
            keep_atom(subject, &atom, list);
        }
    }
    ARRAY_EACH (row, &subject->draft.sums) {
        struct atom atom =
            make_atom(profile, row->thread, row->region, row->block, row->instruction, &facts);
        if (row->kind == PROFILE_UNITS)
            facts_add(&facts, 0, row->amount, 0, &atom.counters);
        else
            atom.counters.values[COUNTER_MEMCPY_BYTES] = row->amount;
        keep_atom(subject, &atom, list);
    }
}

#define ASSERT_SUM(actual, list, condition)                                                        \
    do {                                                                                           \
        struct counters sum = {0};                                                                 \
        ARRAY_EACH (atom, list)                                                                    \
            if (condition)                                                                         \
                counters_add(&sum, &atom->counters);                                               \
        assert_memory_equal(actual, &sum, sizeof sum);                                             \
    } while (0)

static void check_breakdown(const struct breakdown *breakdown, const atoms *list)
{
    enum breakdown_kind kind = breakdown->kind;
    struct counters counters, all = {0};
    for (size_t i = 0; i < breakdown->rows.count; i++) {
        int32_t key[] = {breakdown->rows.items[i].subject, breakdown->rows.items[i].detail};
        breakdown_counters(breakdown, i, &counters);
        ASSERT_SUM(&counters, list, memcmp(atom->keys[kind], key, sizeof key) == 0);
        counters_add(&all, &counters);
        if (kind < BY_THREAD)
            continue;
        breakdown_own_counters(breakdown, i, &counters);
        ASSERT_SUM(&counters, list, atom->keys[kind][0] == key[0] && !atom->keys[BY_MODULE][0]);
    }
    ASSERT_SUM(&all, list, true);
}

static void check_regions(struct subject *subject, const atoms *list)
{
    struct regions regions = {0};
    assert_int_equal(regions_make(&subject->tally, &regions, &subject->error), 0);
    struct counters all = {0};
    ARRAY_EACH (row, &regions.paths)
        ASSERT_SUM(&row->exclusive, list, atom->region == row->path);
    ARRAY_EACH (row, &regions.names) {
        counters_add(&all, &row->exclusive);
        if (row->name)
            ASSERT_SUM(&row->inclusive, list,
                       is_inside(&subject->draft.profile, atom->region, row->name));
    }
    ASSERT_SUM(&all, list, true);
    regions_free(&regions);
}

static void check_spread(const struct spread *spread, const struct breakdown *ranks,
                         const uint64_t by_rank[RANKS])
{
    uint64_t min = UINT64_MAX, max = 0, sum = 0;
    ARRAY_EACH (row, &ranks->rows) {
        if (row->subject == NONE)
            continue;
        min = by_rank[row->subject] < min ? by_rank[row->subject] : min;
        max = by_rank[row->subject] > max ? by_rank[row->subject] : max;
        sum += by_rank[row->subject];
    }
    assert_int_equal(spread->min, min);
    assert_int_equal(spread->max, max);
    assert_int_equal(spread->sum, sum);
    assert_int_equal(by_rank[spread->min_rank], min);
    assert_int_equal(by_rank[spread->max_rank], max);
}

static void check_balance(struct subject *subject, const struct breakdown *ranks, const atoms *list)
{
    struct balance balance;
    balance_make(ranks, &balance);
    assert_int_equal(balance_add_functions(ranks, &balance, &subject->error), 0);
    for (int counter = 0; counter < MAIN_COUNTERS; counter++) {
        uint64_t all[RANKS] = {0}, functions[FUNCTIONS][RANKS] = {0};
        ARRAY_EACH (atom, list) {
            int32_t rank = atom->keys[BY_RANK][0];
            if (rank == NONE)
                continue;
            all[rank] += atom->counters.values[counter];
            functions[atom->keys[BY_FUNCTION][0]][rank] += atom->counters.values[counter];
        }
        check_spread(&balance.all.of[counter], ranks, all);
        for (int function = 0; function < FUNCTIONS; function++)
            check_spread(&balance.functions[function].of[counter], ranks, functions[function]);
    }
    balance_free(&balance);
}

static void check_subject(struct subject *subject)
{
    atoms list = {0};
    list_atoms(subject, &list);
    assert_int_equal(subject_tally(subject), 0);
    ASSERT_SUM(&subject->tally.total, &list, true);
    ASSERT_SUM(&subject->tally.by_work[WORK_MPI], &list, atom->keys[BY_MODULE][0] == 1);
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KINDS; kind++) {
        struct breakdown breakdown;
        assert_int_equal(breakdown_make(&subject->tally, kind, &breakdown, &subject->error), 0);
        check_breakdown(&breakdown, &list);
        if (kind == BY_RANK)
            check_balance(subject, &breakdown, &list);
        breakdown_free(&breakdown);
    }
    check_regions(subject, &list);
    array_free(&list);
}

static void test_random_profiles(void **state)
{
    (void)state;
    for (unsigned first_seed = 1; first_seed <= SEEDS; first_seed++) {
        unsigned seed = first_seed;
        struct subject subject = {0};
        make_random(&subject.draft, &seed);
        check_subject(&subject);
        ADD(&subject.filter.regions, "p");
        check_subject(&subject);
        subject_free(&subject);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_profiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
