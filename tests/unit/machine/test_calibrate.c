/* The parts of the calibration that do not depend on time. */
#include "trial.h"

#include "calibrate/figures.h"
#include "calibrate/kernels.h"
#include "calibrate/survey.h"

TEST(a_chase_visits_every_line)
{
    enum { LINES = 4096 };
    char *bytes = aligned_alloc(CALIBRATE_LINE, LINES * CALIBRATE_LINE);
    calibrate_link(bytes, LINES * CALIBRATE_LINE);
    size_t loads = 1;
    for (void *line = bytes; (line = calibrate_chase(line, 1)) != bytes && loads <= LINES;)
        loads++;
    assert_int_equal(loads, LINES);

    const struct calibrate_kernels *kernels;
    for (size_t count = calibrate_kernels_here(&kernels); count--;)
        kernels[count].update(bytes, LINES * CALIBRATE_LINE);
    assert_ptr_equal(calibrate_chase(bytes, LINES), bytes);
    free(bytes);
}

TEST(a_best_needs_a_witness)
{
    struct calibrate_best best = {0};
    calibrate_best_add(&best, 70);
    calibrate_best_add(&best, 100);
    calibrate_best_add(&best, 10);
    assert_true(calibrate_best_is_lone(&best));
    calibrate_best_add(&best, 95);
    assert_false(calibrate_best_is_lone(&best));
    assert_near(best.first, 100);
}

/* In a machine whose cache gives 100 bytes a second, and whose memory gives 25. */
static struct calibrate_sweep find_cache(double bytes, bool is_lru)
{
    struct calibrate_sweep sweeps[] = {{4, 0},  {8, 0},  {12, 0}, {16, 0}, {24, 0},
                                       {32, 0}, {48, 0}, {64, 0}, {256, 0}};
    for (size_t at = 0; at < LENGTH_OF(sweeps); at++) {
        double hits = is_lru ? sweeps[at].bytes <= bytes : fmin(1, bytes / sweeps[at].bytes);
        sweeps[at].rate = 1 / (hits / 100 + (1 - hits) / 25);
    }
    return calibrate_usable_cache(sweeps, LENGTH_OF(sweeps), 32);
}

TEST(the_usable_part_of_l3_is_found)
{
    assert_near(find_cache(10, false).bytes, 10);
    assert_near(find_cache(10, false).rate, 25);
    assert_near(find_cache(24, true).bytes, 24);
    assert_near(find_cache(40, false).bytes, 32);
}

TEST(buffers_fit_their_levels)
{
    struct calibrate_survey survey = {.cpus.count = 64,
                                      .cache_bytes = {48 * KIB, 2 * MIB, 105 * MIB},
                                      .l3_shared_by = 32,
                                      .core_threads = 2,
                                      .memory_limit = (size_t)1 << 36};
    static const size_t one[] = {16 * KIB, 256 * KIB, 8 * MIB, 1024 * MIB},
                        all[] = {8 * KIB, 128 * KIB, 2 * MIB, 32 * MIB};
    for (enum machine_level level = 0; level < MACHINE_LEVELS; level++) {
        assert_int_equal(calibrate_buffer_bytes(&survey, level, 1), one[level]);
        assert_int_equal(calibrate_buffer_bytes(&survey, level, 64), all[level]);
    }
    assert_false(calibrate_lacks_memory(&survey));
    survey.memory_limit = 1024 * MIB;
    assert_int_equal(calibrate_buffer_bytes(&survey, MACHINE_MEMORY, 64), 8 * MIB);
    assert_true(calibrate_lacks_memory(&survey));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chase_visits_every_line),
        cmocka_unit_test(a_best_needs_a_witness),
        cmocka_unit_test(the_usable_part_of_l3_is_found),
        cmocka_unit_test(buffers_fit_their_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
