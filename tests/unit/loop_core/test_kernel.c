/* Kernels as a library's caller builds them: paths through several blocks, and any bytes at all. */
#include "random.h"

#include "throughput/predict/prediction.h"

#include <string.h>

static struct uarch *uarch;
static struct predictor *predictor;
static struct kernel kernel;
static struct error error;

static int append(const char *bytes, uint64_t address)
{
    return kernel_append(&kernel, uarch, (const uint8_t *)bytes, strlen(bytes), address, &error);
}

static const struct prediction *predict(struct prediction_options options)
{
    return predictor_run(predictor, uarch, &kernel, options, &error);
}

static void a_branch_is_taken_if_the_path_jumps(void **state)
{
    (void)state;
    for (unsigned gap = 0; gap <= 16; gap += 16) {
        kernel_clear(&kernel);
        assert_int_equal(append("\x74\x10", 0x100), 0);       /* jz */
        assert_int_equal(append("\x75\xe0", 0x102 + gap), 0); /* jnz */
        assert_close(predict((struct prediction_options){0})->limits[LIMIT_BRANCHES], gap ? 2 : 1);
    }
}

static void faults_are_refused(void **state)
{
    (void)state;
    kernel_clear(&kernel);
    assert_null(predict((struct prediction_options){0}));
    assert_int_equal(append("\x90\x48", 0x10), -1);
    assert_non_null(strstr(error.message, "0x11"));
    while (append("\x90", 0) == 0)
        continue;
    assert_int_equal(kernel.instructions.count, KERNEL_MAX_INSTRUCTIONS);
    assert_non_null(strstr(error.message, "limit"));
}

static void make_random_kernel(uint64_t random)
{
    kernel_clear(&kernel);
    while (kernel.instructions.count < 12) {
        uint8_t bytes[24];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = random_below(&random, 256);
        bytes[0] = (const uint8_t[]){0x0f, 0xc4, 0x62, bytes[0]}[random_below(&random, 4)];
        (void)kernel_append(&kernel, uarch, bytes, sizeof bytes, 0, &error);
    }
}

static void the_rows_of_random_code_add_up(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        make_random_kernel(seed);
        struct prediction_options options = {.unrolled = seed & 1, .fixed_ports = seed & 2};
        double cycles = predict(options)->cycles;
        options.detailed = true;
        const struct prediction *result = predict(options);
        assert_close(result->cycles, cycles);
        for (unsigned port = 0; port < uarch->port_count; port++) {
            double sum = 0;
            for (size_t i = 0; i < result->instruction_count; i++)
                sum += result->rows[i].ports[port];
            assert_close(sum, result->ports[port]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_is_taken_if_the_path_jumps),
        cmocka_unit_test(faults_are_refused),
        cmocka_unit_test(the_rows_of_random_code_add_up),
    };
    predictor = predictor_new();
    int failed = uarch_open("skx", &uarch, &error) || cmocka_run_group_tests(tests, NULL, NULL);
    kernel_free(&kernel);
    predictor_free(predictor);
    uarch_free(uarch);
    return failed;
}
