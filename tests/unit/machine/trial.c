#include "trial.h"

struct trial trial;

static struct machine_store level(double line_ns, double random_ns, double latency_ns,
                                  double scaling)
{
    double bandwidth = 128 / (1.5e-9 * line_ns);
    return (struct machine_store){.bandwidth = {bandwidth, bandwidth * scaling},
                                  .read_share = {0.75, 0.75},
                                  .latency = {latency_ns * 1e-9},
                                  .random_line = {random_ns * 1e-9}};
}

static void add_path(const char *code)
{
    uint8_t bytes[32];
    size_t size = strlen(code) / 2;
    for (size_t at = 0; at < size; at++)
        bytes[at] = strtoul((char[]){code[2 * at], code[2 * at + 1], 0}, NULL, 16);
    struct error error;
    struct uarch *uarch;
    struct kernel kernel = {0};
    struct predictor *predictor = predictor_new();
    assert_int_equal(uarch_open("SKL", &uarch, &error), 0);
    assert_int_equal(kernel_append(&kernel, uarch, bytes, size, 0, &error), 0);
    judge_core_add(&trial.evidence.core, uarch, &kernel,
                   predictor_run(predictor, uarch, &kernel,
                                 (struct prediction_options){.detailed = true}, &error),
                   TRIPS);
    trial.evidence.instructions = kernel.instructions.count * TRIPS;
    kernel_free(&kernel);
    predictor_free(predictor);
    uarch_free(uarch);
}

void trial_start(const char *code)
{
    trial = (struct trial){.machine = {.clock = 1e9,
                                       .threads = 8,
                                       .flops = {16e9},
                                       .levels = {level(0.5, 1, 4, 8), level(2, 3, 14, 8),
                                                  level(4, 6, 44, 8), level(16, 20, 204, 2)}},
                           .evidence = {.place = "a.c:7",
                                        .entries = 1,
                                        .iterations = TRIPS,
                                        .cache_count = 3,
                                        .line_bytes = 64,
                                        .cache_bytes = {32 * KIB, MIB, 32 * MIB},
                                        .sites = trial.sites}};
    machine_complete(&trial.machine);
    add_path(code);
}

struct judge_site *trial_site(enum judge_pattern pattern, double l1, double l2, double l3)
{
    struct judge_site *site = &trial.sites[trial.evidence.site_count++];
    *site = (struct judge_site){
        .accesses = TRIPS,
        .pattern = pattern,
        .element_bytes = 8,
        .misses = {llround(l1 * TRIPS), llround(l2 * TRIPS), llround(l3 * TRIPS)}};
    return site;
}

void trial_object(struct judge_site *site, uint64_t bytes)
{
    site->object = "data";
    site->object_id = site - trial.sites;
    site->object_bytes = bytes;
}

void trial_reuse(struct judge_site *site, uint64_t bytes, uint64_t cold)
{
    for (size_t at = 0; at < LENGTH_OF(trial.curve); at++)
        trial.curve[at] = (uint64_t)64 << at < bytes ? TRIPS : cold;
    site->curve = trial.curve;
    site->curve_length = LENGTH_OF(trial.curve);
    trial.evidence.reuse_line_bytes = 64;
}

double trial_judge(void)
{
    judge_loop(&trial.machine, &trial.evidence, &trial.verdict);
    judge_explain(&trial.machine, &trial.evidence, &trial.verdict, 0.61, &trial.words);
    return trial.verdict.seconds * 1e9 / TRIPS;
}

static const char *keys_of(const struct judge_remark *remarks, size_t count)
{
    static char keys[128];
    keys[0] = '\0';
    for (size_t at = 0, length = 0; at < count; at++) {
        assert_int_equal(remarks[at].text[strlen(remarks[at].text) - 1], '.'); /* it is whole */
        length +=
            snprintf(keys + length, sizeof keys - length, "%s%s", at ? " " : "", remarks[at].key);
    }
    return keys;
}

const char *trial_advice(void)
{
    trial_judge();
    return keys_of(trial.words.advice, trial.words.advice_count);
}

const char *trial_caveats(void)
{
    trial_judge();
    return keys_of(trial.words.caveats, trial.words.caveat_count);
}
