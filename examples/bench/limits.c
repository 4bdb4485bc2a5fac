/* Kernels that each meet one limit of a machine.  Usage: limits REPETITIONS KERNEL... */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noipa)) void

enum {
    SMALL = 1024,      /* doubles that fit any L1, twice */
    MEDIUM = 24 << 10, /* that fit any L2 */
    LARGE = 400 << 10, /* that fit an L3 and no L2 */
    VAST = 12 << 20,   /* that fit no cache */
    LINE = 8,
    PASSES = 200,
    LOOKUPS = 200000,
    SIDE = 1000,
};

static double *data, in[SMALL], out[SMALL];
static uint32_t *indices;
volatile double real_result;
volatile uint64_t integer_result;

KERNEL chain(void)
{
    double x = 1;
    for (long i = 0; i < PASSES * SMALL; i++)
        x = x * 0.999 + 0.5;
    real_result = x;
}

KERNEL reduction(void)
{
    for (int pass = 0; pass < PASSES; pass++) {
        double sum = 0;
        for (long i = 0; i < SMALL; i++)
            sum += in[i];
        real_result = sum;
    }
}

/* Most cores have one integer multiplier. */
KERNEL port(void)
{
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, k = integer_result | 1;
    for (long i = 0; i < PASSES * SMALL; i++) {
        a *= k, b *= k, c *= k, d *= k, e *= k, f *= k, g *= k, h *= k;
        __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h));
    }
    integer_result = a + b + c + d + e + f + g + h;
}

KERNEL divider(void)
{
    for (int pass = 0; pass < PASSES; pass++) {
        for (long i = 0; i < SMALL; i++)
            out[i] = 3 / in[i];
        real_result = out[pass];
    }
}

/* One load from each line. */
static inline __attribute__((always_inline, no_instrument_function)) void skim(long count,
                                                                               int passes)
{
    for (int pass = 0; pass < passes; pass++)
        for (volatile double *at = data, *end = at + count; at < end; at += 4 * LINE)
            (void)at[0], (void)at[LINE], (void)at[2 * LINE], (void)at[3 * LINE];
}

KERNEL level2(void)
{
    skim(MEDIUM, PASSES);
}

KERNEL level3(void)
{
    skim(LARGE, 10);
}

KERNEL memory(void)
{
    double *restrict to = data, *restrict from = data + VAST / 2;
    for (long i = 0; i < VAST / 2; i += 2)
        to[i] = from[i] + 1, to[i + 1] = from[i + 1] + 1;
}

static inline __attribute__((always_inline, no_instrument_function)) void look_up(uint32_t shift)
{
    const uint64_t *table = (const uint64_t *)data;
    uint64_t sum = 0;
    for (long i = 0; i < LOOKUPS; i++)
        sum += table[indices[i] >> shift];
    integer_result = sum;
}

KERNEL gather(void)
{
    look_up(5);
}

/* Each call has other indices, or the lines would stay in L3. */
KERNEL far_gather(void)
{
    static int calls;
    uint32_t *first = indices;
    indices += calls++ % 16 * LOOKUPS;
    look_up(0);
    indices = first;
}

KERNEL chase(void)
{
    void **node = (void **)data;
    for (long i = 0; i < LOOKUPS; i++)
        node = *node;
    integer_result = (uintptr_t)node;
}

KERNEL transpose(void)
{
    double *restrict to = data, *restrict from = data + SIDE * SIDE;
    for (long row = 0; row < SIDE; row++)
        for (long column = 0; column < SIDE; column++)
            to[row * SIDE + column] = from[column * SIDE + row];
}

static void draw_indices(void)
{
    indices = malloc(16 * LOOKUPS * sizeof *indices);
    uint64_t state = 1;
    for (long i = 0; i < 16 * LOOKUPS; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        indices[i] = (state >> 33) % VAST;
    }
}

static void link_lines(void)
{
    enum { LINES = 1 << 16 };
    for (uint64_t line = 0; line < LINES; line++)
        *(void **)&data[line * LINE] = &data[(line * 1664525 + 1013904223) % LINES * LINE];
}

static const struct {
    const char *name;
    void (*run)(void), (*prepare)(void);
    size_t doubles;
} kernels[] = {
    {"chain", chain, NULL, 1},
    {"reduction", reduction, NULL, 1},
    {"port", port, NULL, 1},
    {"divider", divider, NULL, 1},
    {"level2", level2, NULL, MEDIUM},
    {"level3", level3, NULL, LARGE},
    {"memory", memory, NULL, VAST},
    {"gather", gather, draw_indices, VAST >> 5},
    {"far_gather", far_gather, draw_indices, VAST},
    {"chase", chase, link_lines, LINE << 16},
    {"transpose", transpose, NULL, 2 * SIDE *SIDE},
};

int main(int argc, char **argv)
{
    for (long i = 0; i < SMALL; i++)
        in[i] = i + 1.1;
    for (int word = 2; word < argc; word++) {
        size_t at = 0;
        while (strcmp(kernels[at].name, argv[word]) != 0)
            if (++at == sizeof kernels / sizeof *kernels)
                return fprintf(stderr, "no kernel is named %s\n", argv[word]), 2;
        size_t bytes = kernels[at].doubles * sizeof *data;
        data = memset(malloc(bytes), 1, bytes);
        if (kernels[at].prepare)
            kernels[at].prepare();
        for (int left = atoi(argv[1]); left > 0; left--)
            kernels[at].run();
        free(data);
        free(indices);
        indices = NULL;
    }
    return 0;
}
