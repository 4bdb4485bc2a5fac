/* A toy simulator that swaps its cache model for a fixed hit rate when a known phase returns.
 *
 * libsonde labels each interval of the simulated program. The label of the interval that has just
 * ended is the forecast for the next. While a phase is new, the cache model runs and its hit rate
 * is measured. From then on, whenever that phase is forecast, the rate stands in for the model.
 *
 *     cc model_swap.c $(pkg-config --cflags --libs sonde) -o model_swap
 *     ./model_swap [PROFILE] */
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <sonde/sonde.h>

enum { LINE_BYTES = 64, SETS = 64, WAYS = 8 }; /* 32 KiB */
enum { MOST_PHASES = 16, TRAINING_INTERVALS = 3, NO_PHASE = -1 };

struct hits {
    double hits;
    uint64_t accesses;
};

struct phase {
    struct hits measured;
    int intervals_measured;
};

struct simulator {
    struct sonde_analyzer *analyzer;
    uint64_t lines[SETS][WAYS]; /* the most recently used first */
    struct phase phases[MOST_PHASES];
    int32_t forecast;
    const struct hits *stand_in; /* NULL while the cache model runs */
    struct hits interval, total;
    uint64_t accesses_spared;
};

static void check(const struct simulator *simulator, int status)
{
    if (status != SONDE_OK) {
        fprintf(stderr, "model_swap: %s\n", sonde_analyzer_error(simulator->analyzer));
        exit(1);
    }
}

static bool cache_hits(struct simulator *simulator, uint64_t address)
{
    uint64_t line = address / LINE_BYTES, *set = simulator->lines[line % SETS];
    int way = 0;
    while (way < WAYS - 1 && set[way] != line)
        way++;
    bool hits = set[way] == line;
    memmove(set + 1, set, way * sizeof *set);
    set[0] = line;
    return hits;
}

static void add_hits(struct hits *sum, double hits, uint64_t accesses)
{
    sum->hits += hits;
    sum->accesses += accesses;
}

static double rate(const struct hits *hits)
{
    return hits->hits / (double)hits->accesses;
}

static void on_interval(void *context, int32_t label)
{
    struct simulator *simulator = context;
    bool was_modelled = !simulator->stand_in;
    simulator->stand_in = NULL;
    if (label != NO_PHASE && label < MOST_PHASES) {
        struct phase *phase = &simulator->phases[label];
        if (was_modelled && label == simulator->forecast) {
            add_hits(&phase->measured, simulator->interval.hits, simulator->interval.accesses);
            phase->intervals_measured++;
        }
        if (phase->intervals_measured >= TRAINING_INTERVALS)
            simulator->stand_in = &phase->measured;
    }
    simulator->forecast = label;
    simulator->interval = (struct hits){0, 0};
}

static void load(struct simulator *simulator, uint64_t address)
{
    check(simulator, sonde_feed_load(simulator->analyzer, address, 8));
    double hits = simulator->stand_in ? rate(simulator->stand_in) : cache_hits(simulator, address);
    simulator->accesses_spared += simulator->stand_in != NULL;
    add_hits(&simulator->interval, hits, 1);
    add_hits(&simulator->total, hits, 1);
}

/* A loop of 50 instructions, of which every fifth loads, walks over an array. */
static void run_kernel(struct simulator *simulator, uint64_t code, uint64_t array_bytes,
                       uint64_t stride)
{
    uint64_t array = code << 12, offset = 0;
    for (uint64_t i = 0; i < 500000; i++) {
        check(simulator, sonde_feed_instruction(simulator->analyzer, code + i % 50 * 4, 4));
        if (i % 5 == 0) {
            load(simulator, array + offset);
            offset = (offset + stride) % array_bytes;
        }
    }
}

static void run_program(struct simulator *simulator)
{
    for (int step = 0; step < 4; step++) {
        run_kernel(simulator, 0x401000, 8 << 20, 8);  /* streams: 7 of 8 loads hit */
        run_kernel(simulator, 0x402000, 8 << 20, 32); /* strides: every other one hits */
        run_kernel(simulator, 0x403000, 4 << 10, 8);  /* stays in the cache */
    }
}

static void print_phases(const struct simulator *simulator)
{
    struct sonde_profile *profile;
    check(simulator, sonde_finish(simulator->analyzer, &profile));
    for (int phase = 0; phase < MOST_PHASES; phase++) {
        char path[64];
        int64_t entered;
        snprintf(path, sizeof path, "phases.entered[%d]", phase);
        if (sonde_profile_integer(profile, path, &entered) == SONDE_OK)
            printf("phase %d: entered %" PRId64 " times, hit rate %.3f\n", phase, entered,
                   rate(&simulator->phases[phase].measured));
    }
    sonde_profile_close(profile);
}

int main(int argc, char **argv)
{
    struct sonde_analyzer *analyzer = sonde_analyzer_new();
    if (!analyzer)
        return 1;
    struct simulator detailed = {.analyzer = analyzer, .forecast = NO_PHASE}, swapping = detailed;
    check(&detailed, sonde_set_option(analyzer, "phases", NULL));
    run_program(&detailed);

    check(&swapping, sonde_reset(analyzer));
    check(&swapping, sonde_add_listener(analyzer, on_interval, &swapping));
    run_program(&swapping);

    print_phases(&swapping);
    printf("cache model alone: hit rate %.3f\n", rate(&detailed.total));
    printf("with swapping:     hit rate %.3f, and the model was spared %.1f%% of the accesses\n",
           rate(&swapping.total),
           100.0 * (double)swapping.accesses_spared / (double)swapping.total.accesses);
    if (argc > 1)
        check(&swapping, sonde_write_profile(analyzer, argv[1]));
    sonde_analyzer_free(analyzer);
    return 0;
}
