/* --phases against a twin that follows docs/phases.md an instruction at a time, with plain arrays.
 */
#include <math.h>
#include <string.h>

#include "trial.h"

enum { CODE_BYTES = 4 * 4096, INSTRUCTIONS = CODE_BYTES / INSTRUCTION_BYTES };
enum { MOST_BITS = 1024, MOST_INTERVALS = 600 };

struct interval {
    bool signature[MOST_BITS];
    uint16_t executions[INSTRUCTIONS];
    struct trace_work work;
    int32_t phase;
};

struct twin {
    struct phases_settings settings;
    struct interval intervals[MOST_INTERVALS + 1]; /* the last in use is still open */
    size_t count;
    uint64_t pages[CODE_BYTES / 4096], page_count;
    size_t founders[MOST_INTERVALS], phase_count, run;
    uint32_t blocks[INSTRUCTIONS], block_count;
};

static void sign(struct twin *twin, uint64_t address)
{
    uint64_t rank = 0;
    while (rank < twin->page_count && twin->pages[rank] != address / 4096)
        rank++;
    twin->page_count += rank == twin->page_count;
    twin->pages[rank] = address / 4096;
    uint64_t z = ((rank * 4096 + address % 4096) >> twin->settings.drop_bits) + 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    twin->intervals[twin->count].signature[(z ^ z >> 31) >> (64 - twin->settings.signature_bits)] =
        true;
}

static float distance(const struct twin *twin, size_t other)
{
    float one = 0, either = 0;
    for (int bit = 0; bit < 1 << twin->settings.signature_bits; bit++) {
        bool a = twin->intervals[twin->count].signature[bit],
             b = twin->intervals[other].signature[bit];
        one += (float)(a != b);
        either += (float)(a || b);
    }
    return one / either;
}

static int32_t label(struct twin *twin)
{
    const float threshold = (float)twin->settings.threshold;
    int32_t last = twin->count ? twin->intervals[twin->count - 1].phase : -1, nearest = -1;
    bool is_similar = twin->count && distance(twin, twin->count - 1) < threshold;
    twin->run = is_similar && last < 0 ? twin->run + 1 : 0;
    if (is_similar && last >= 0 && distance(twin, twin->founders[last]) < threshold)
        return last;
    for (size_t i = 0; i < twin->phase_count; i++)
        if (distance(twin, twin->founders[i]) <
            (nearest < 0 ? threshold : distance(twin, twin->founders[nearest])))
            nearest = i;
    if (nearest >= 0 || twin->run < twin->settings.stable_min)
        return nearest;
    twin->founders[twin->phase_count] = twin->count;
    return twin->phase_count++;
}

static void count_unit(struct twin *twin, uint64_t address, uint64_t *units)
{
    sign(twin, address);
    if (++*units % twin->settings.interval.length == 0) {
        twin->intervals[twin->count].phase = label(twin);
        assert_true(++twin->count <= MOST_INTERVALS);
    }
}

static void twin_run(struct twin *twin, const addresses *run)
{
    uint64_t units = 0;
    ARRAY_EACH (address, run) {
        struct trace_work work = work_at(*address);
        const struct trace_work accesses[] = {
            {.loads = work.loads, .bytes_loaded = work.bytes_loaded},
            {.stores = work.stores, .bytes_stored = work.bytes_stored}};
        for (size_t i = 0; i < LENGTH_OF(accesses); i++) {
            trace_work_add(&twin->intervals[twin->count].work, &accesses[i], 1);
            if (twin->settings.interval.counts_accesses && accesses[i].loads + accesses[i].stores)
                count_unit(twin, *address, &units);
        }
        twin->intervals[twin->count].work.flops += work.flops;
        twin->intervals[twin->count].executions[*address / INSTRUCTION_BYTES]++;
        if (!twin->settings.interval.counts_accesses)
            count_unit(twin, *address, &units);
    }
}

enum { ANY_PHASE = -2 };

/* Of the intervals from `first` up to `end` that have the label. */
static void add_up(const struct twin *twin, size_t first, size_t end, int32_t phase, uint64_t *sums)
{
    memset(sums, 0, INSTRUCTIONS * sizeof *sums);
    for (const struct interval *interval = twin->intervals + first;
         interval < twin->intervals + end; interval++)
        for (size_t i = 0; (phase == ANY_PHASE || interval->phase == phase) && i < INSTRUCTIONS;
             i++)
            sums[i] += interval->executions[i];
}

static void find_blocks(struct twin *twin)
{
    uint64_t sums[INSTRUCTIONS];
    add_up(twin, 0, twin->count, ANY_PHASE, sums);
    for (size_t i = 0; i < INSTRUCTIONS; i++) {
        twin->block_count +=
            sums[i] && (i * INSTRUCTION_BYTES % BLOCK_BYTES == 0 || sums[i] != sums[i - 1]);
        twin->blocks[i] = twin->block_count - 1;
    }
}

/* Returns the sum. */
static double make_vector(const struct twin *twin, size_t first, size_t end, int32_t phase,
                          uint64_t *vector)
{
    uint64_t sums[INSTRUCTIONS], total = 0;
    add_up(twin, first, end, phase, sums);
    memset(vector, 0, twin->block_count * sizeof *vector);
    for (size_t i = 0; i < INSTRUCTIONS; i++) {
        if (sums[i])
            vector[twin->blocks[i]] += sums[i];
        total += sums[i];
    }
    return (double)total;
}

static void check_vectors(const struct twin *twin, const struct trial *trial)
{
    size_t span = 1;
    while (twin->settings.most_vectors && twin->count / span > twin->settings.most_vectors)
        span *= 2;
    assert_int_equal(trial->vectors.span, span);
    assert_int_equal(trial->vectors.count, twin->count / span);
    assert_int_equal(trial->vectors.blocks, twin->block_count);
    const uint64_t *value = trial->vector_values.items;
    for (size_t first = 0; first + span <= twin->count; first += span) {
        uint64_t expected[INSTRUCTIONS], found[INSTRUCTIONS] = {0};
        make_vector(twin, first, first + span, ANY_PHASE, expected);
        for (uint64_t left = *value++; left; left--, value += 2)
            found[value[0]] = value[1];
        assert_int_equal(memcmp(found, expected, twin->block_count * sizeof *found), 0);
    }
}

/* Of every `step`th vector whose last interval has the label, none is nearer than the chosen. */
static void check_nearest(const struct twin *twin, int32_t phase, size_t span, size_t step,
                          int64_t chosen)
{
    uint64_t mean[INSTRUCTIONS], vector[INSTRUCTIONS];
    double whole = make_vector(twin, 0, twin->count, phase, mean), least = 3, of_chosen = 3;
    for (size_t i = 0, seen = 0; i < twin->count / span; i++) {
        if (twin->intervals[(i + 1) * span - 1].phase != phase || seen++ % step)
            continue;
        double total = make_vector(twin, i * span, (i + 1) * span, ANY_PHASE, vector), far = 0;
        for (size_t block = 0; block < twin->block_count; block++)
            far += fabs((double)vector[block] / total - (double)mean[block] / whole);
        least = far < least ? far : least;
        of_chosen = (int64_t)i == chosen ? far : of_chosen;
    }
    assert_true(of_chosen < least + 1e-8);
    assert_int_equal(chosen < 0, least == 3);
}

static void check_executions(const struct twin *twin, const struct trial *trial, int32_t phase)
{
    uint64_t expected[INSTRUCTIONS], found[INSTRUCTIONS] = {0}, total = 0;
    add_up(twin, 0, twin->count, phase, expected);
    const packed_values *values = &trial->executions.items[phase + 1];
    for (size_t i = 0, at = 0; i < values->count; i += 3) {
        at += values->items[i];
        for (uint64_t left = values->items[i + 1]; left; left--)
            found[trial->code.items[at++] / INSTRUCTION_BYTES] = values->items[i + 2];
    }
    assert_true(phase < 0 || memcmp(found, expected, sizeof found) == 0);
    for (size_t i = 0; i < INSTRUCTIONS; i++)
        total += expected[i];
    assert_int_equal(trial->phases.items[phase + 1].instructions, total);
}

static void check_phase(const struct twin *twin, const struct trial *trial, int32_t phase)
{
    const struct phase_row *row = &trial->phases.items[phase + 1];
    struct trace_work work = {0}, found = {row->flops, row->loads, row->stores, row->bytes_loaded,
                                           row->bytes_stored};
    uint64_t intervals = 0, entered = 0, vectors = 0, span = trial->vectors.span, step = 1;
    for (size_t i = 0; i < twin->count; i++) {
        if (twin->intervals[i].phase != phase)
            continue;
        intervals++;
        entered += i == 0 || twin->intervals[i - 1].phase != phase;
        vectors += (i + 1) % span == 0;
        trace_work_add(&work, &twin->intervals[i].work, 1);
    }
    assert_int_equal(row->intervals, intervals);
    assert_int_equal(row->entered, entered);
    assert_int_equal(row->vectors, vectors);
    assert_memory_equal(&found, &work, sizeof work);
    check_executions(twin, trial, phase);
    if (phase < 0)
        return;
    while (intervals > 32 * step)
        step *= 2;
    check_nearest(twin, phase, 1, step, row->representative);
    check_nearest(twin, phase, span, span == 1 ? step : 1, row->representative_vector);
}

static void check(const struct twin *twin, const struct trial *trial)
{
    assert_int_equal(trial->series.intervals, twin->count);
    assert_int_equal(trial->phases.count, twin->phase_count + 1);
    size_t at = 0;
    for (size_t i = 0; i < trial->labels.count; i += 2)
        for (uint64_t left = trial->labels.items[i + 1]; left; left--, at++) {
            assert_int_equal(trial->labels.items[i], twin->intervals[at].phase + 1);
            assert_int_equal(trial->heard.items[at], twin->intervals[at].phase);
        }
    assert_int_equal(at, twin->count);
    check_vectors(twin, trial);
    for (int32_t phase = -1; phase < (int32_t)twin->phase_count; phase++)
        check_phase(twin, trial, phase);
}

/* Kernels that overlap, return, and sometimes take turns within an interval. */
static addresses random_run(uint64_t *random, uint64_t length)
{
    addresses run = {0};
    uint64_t starts[6], lengths[6];
    for (size_t i = 0; i < LENGTH_OF(starts); i++) {
        starts[i] = kit_below(random, 4) * 4096 + INSTRUCTION_BYTES * kit_below(random, 60);
        lengths[i] = 2 + kit_below(random, i % 2 ? 6 : 90);
    }
    while (run.count < length) {
        size_t i = kit_below(random, LENGTH_OF(starts));
        add_kernel(&run, starts[i], lengths[i],
                   kit_below(random, length / (kit_below(random, 3) ? 200 : 6)));
    }
    return run;
}

static struct phases_settings random_settings(uint64_t *random)
{
    return (struct phases_settings){
        .interval = {20 + kit_below(random, 150), kit_below(random, 2)},
        .stable_min = 1 + kit_below(random, 4),
        .threshold = (double)(1 + kit_below(random, 7)) / 8,
        .signature_bits = 4 + kit_below(random, 7),
        .drop_bits = kit_below(random, 6),
        .most_vectors = kit_below(random, 2) * (2 + 2 * kit_below(random, 20)),
    };
}

static void test_random_runs(void **state)
{
    (void)state;
    size_t phases = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        uint64_t random = seed;
        struct twin *twin = calloc(1, sizeof *twin);
        twin->settings = random_settings(&random);
        addresses run = random_run(&random, 120 * twin->settings.interval.length);
        twin_run(twin, &run);
        find_blocks(twin);
        phases += twin->phase_count;

        struct trial plain = {.settings = twin->settings, .avoids_tuning = true};
        struct trial divided = {
            .settings = twin->settings, .division = seed + 1, .load_address = 0x7f1234567000};
        trial_run(&plain, &run);
        trial_run(&divided, &run);
        check(twin, &divided);
        assert_int_equal(plain.vector_values.count, divided.vector_values.count);
        assert_memory_equal(plain.vector_values.items, divided.vector_values.items,
                            plain.vector_values.count * sizeof(uint64_t));
        assert_int_equal(plain.phases.count, divided.phases.count);
        for (size_t i = 0; i < plain.phases.count; i++)
            assert_memory_equal(&plain.phases.items[i], &divided.phases.items[i],
                                offsetof(struct phase_row, executions));
        trial_free(&plain);
        trial_free(&divided);
        array_free(&run);
        free(twin);
    }
    assert_true(phases > 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
