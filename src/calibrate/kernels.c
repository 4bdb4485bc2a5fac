#include "calibrate/kernels.h"

#include "base/array.h"

#ifdef __x86_64__
#define IN_VECTOR_REGISTER "+v"
enum { CHAINS = 12 }; /* enough for two or four pipes, within 16 registers */
#else
#define IN_VECTOR_REGISTER "+w"
enum { CHAINS = 24 };
#endif

#define UNROLLED _Pragma("GCC unroll 32")
/* The compiler must have the value in a register, and knows nothing of it afterwards. */
#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define HIDE_VECTOR(value) __asm__ volatile("" : IN_VECTOR_REGISTER(value))

/* NOLINTBEGIN(bugprone-macro-parentheses): attributes take none */
#define DEFINE_KERNELS(name, width, attributes)                                                    \
    typedef double name##_vector __attribute__((vector_size(width), may_alias));                   \
                                                                                                   \
    attributes static double name##_compute(size_t rounds)                                         \
    {                                                                                              \
        name##_vector sums[CHAINS] = {0}, factor = {0}, term = {0};                                \
        HIDE_VECTOR(term);                                                                         \
        for (size_t round = 0; round < rounds; round++) {                                          \
            UNROLLED for (int at = 0; at < CHAINS; at++)                                           \
            {                                                                                      \
                HIDE_VECTOR(factor);                                                               \
                sums[at] += factor * term;                                                         \
                HIDE_VECTOR(sums[at]);                                                             \
            }                                                                                      \
        }                                                                                          \
        return 2.0 * (width) / sizeof(double) * CHAINS * rounds;                                   \
    }                                                                                              \
                                                                                                   \
    attributes static void name##_read(char *bytes, size_t size)                                   \
    {                                                                                              \
        for (char *end = bytes + size; bytes < end; bytes += 8 * (width)) {                        \
            UNROLLED for (int at = 0; at < 8; at++)(void)((volatile name##_vector *)bytes)[at];    \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    attributes static void name##_update(char *bytes, size_t size)                                 \
    {                                                                                              \
        for (char *end = bytes + size; bytes < end; bytes += 8 * (width)) {                        \
            volatile name##_vector *vectors = (name##_vector *)bytes;                              \
            UNROLLED for (int at = 0; at < 8; at++)                                                \
            {                                                                                      \
                name##_vector value = vectors[at];                                                 \
                vectors[at] = value;                                                               \
            }                                                                                      \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define KERNELS(name)                                                                              \
    {                                                                                              \
        name##_compute, name##_read, name##_update                                                 \
    }

DEFINE_KERNELS(plain, 16, )

#ifdef __x86_64__
DEFINE_KERNELS(avx, 32, __attribute__((target("avx"))))
DEFINE_KERNELS(fma, 32, __attribute__((target("avx,fma"))))
DEFINE_KERNELS(avx512, 64, __attribute__((target("avx512f"))))
#endif

size_t calibrate_kernels_here(const struct calibrate_kernels **kernels)
{
#ifdef __x86_64__
    static const struct calibrate_kernels all[] = {KERNELS(avx512), KERNELS(fma), KERNELS(avx),
                                                   KERNELS(plain)};
    size_t first = __builtin_cpu_supports("avx512f") ? 0
                   : __builtin_cpu_supports("fma")   ? 1
                   : __builtin_cpu_supports("avx")   ? 2
                                                     : 3;
#else
    static const struct calibrate_kernels all[] = {KERNELS(plain)};
    size_t first = 0;
#endif
    *kernels = all + first;
    return LENGTH_OF(all) - first;
}

/* The addend is a register, since some cores add small constants in no time. */
double calibrate_add_chain(size_t rounds)
{
    enum { LINKS = 32 };
    uint64_t sum = 0, addend = 1;
    HIDE(addend);
    for (size_t round = 0; round < rounds; round++) {
        UNROLLED for (int at = 0; at < LINKS; at++)
        {
            sum += addend;
            HIDE(sum);
        }
    }
    return (double)rounds * LINKS;
}

/* A linear congruence whose factor is 1 modulo 4 and whose addend is odd visits every residue. */
void calibrate_link(char *bytes, size_t size)
{
    uint64_t mask = size / CALIBRATE_LINE - 1;
    for (uint64_t line = 0; line <= mask; line++) {
        uint64_t next = (line * 0x5851f42d4c957f2d + 0x14057b7ef767814f) & mask;
        *(void **)(bytes + line * CALIBRATE_LINE) = bytes + next * CALIBRATE_LINE;
    }
}

void *calibrate_chase(void *line, size_t loads)
{
    for (; loads; loads--)
        line = *(void *volatile *)line;
    return line;
}

/* So do an odd number's multiples by the triangular numbers, which cost only two additions each. */
void calibrate_scatter(char *bytes, size_t size, uint64_t first, size_t loads)
{
    const uint64_t odd_lines = 0x9e3779b97f4a7c15 * CALIBRATE_LINE;
    uint64_t offset = first * (first + 1) / 2 * odd_lines, step = first * odd_lines;
    _Pragma("GCC unroll 4") for (; loads; loads--)
    {
        (void)*(volatile uint64_t *)(bytes + (offset & (size - 1)));
        step += odd_lines;
        offset += step;
    }
}
