/* Distances, 64 at a time, with no branch and no store for each.
 *
 * Addresses below 2^52 fit a double, whose subtraction is then exact, and whose exponent is the
 * bucket. Each distance becomes a word with only its bucket's bit set. A tree of carry-save adders
 * sums those words bit by bit, so that only one word in 16 has to be taken apart. */
#include "analysis/working_set/locality.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VECTOR static inline __attribute__((always_inline, target("avx2")))

enum { LANES = 4, LEVELS = 4, GROUP = LANES << LEVELS, MANTISSA_BITS = 52, EXPONENT_OF_ONE = 1023 };

_Static_assert(STRETCH_MAX <= 4096, "the sums of a stretch must fit their lanes");

typedef uint64_t words __attribute__((vector_size(32), aligned(8)));
typedef uint16_t halves __attribute__((vector_size(16)));

static const uint64_t TWO_TO_THE_52 = UINT64_C(0x4330000000000000);
static const uint64_t EACH_BYTE = UINT64_C(0x0101010101010101);

struct sums {
    words all_addresses;  /* ORed */
    words distances;      /* each with the bits of 2^52 added */
    words digits[LEVELS]; /* bit n of these is a binary number: the count of bucket n + 1 */
    words sixteens[8];    /* byte b of number n has the rest of the count of bucket 8b + n + 1 */
};

/* The word for a distance of 0 has no bit. */
VECTOR words take_four(struct sums *sums, const uint64_t *from, const uint64_t *to)
{
    words a = *(const words *)from, b = *(const words *)to;
    sums->all_addresses |= a | b;
    words distance =
        (words)((__m256d)(a | TWO_TO_THE_52) - (__m256d)(b | TWO_TO_THE_52)) & INT64_MAX;
    sums->distances += (words)((__m256d)distance + 0x1p52);
    words bit = (distance >> MANTISSA_BITS) - EXPONENT_OF_ONE;
    return (words)_mm256_sllv_epi64(_mm256_set1_epi64x(1), (__m256i)bit);
}

/* Adds two bits to a digit, and returns the carry. */
VECTOR words add_bits(words *digit, words a, words b)
{
    words odd = a ^ b, carry = (a & b) | (odd & *digit);
    *digit ^= odd;
    return carry;
}

VECTOR words take_sixteen(struct sums *sums, const uint64_t *from, const uint64_t *to)
{
    words twos[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++, from += 8, to += 8)
        twos[i] = add_bits(&sums->digits[0], take_four(sums, from, to),
                           take_four(sums, from + 4, to + 4));
    return add_bits(&sums->digits[1], twos[0], twos[1]);
}

VECTOR void take_group(struct sums *sums, const uint64_t *from, const uint64_t *to)
{
    words eights[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++, from += 32, to += 32) {
        words fours = take_sixteen(sums, from, to);
        eights[i] = add_bits(&sums->digits[2], fours, take_sixteen(sums, from + 16, to + 16));
    }
    words sixteens = add_bits(&sums->digits[3], eights[0], eights[1]);
#pragma GCC unroll 8
    for (int bit = 0; bit < 8; bit++)
        sums->sixteens[bit] += sixteens >> bit & EACH_BYTE;
}

VECTOR halves widen(uint64_t bytes)
{
    return (halves)_mm_cvtepu8_epi16(_mm_cvtsi64_si128(bytes));
}

VECTOR void add_sums(struct locality *locality, const struct sums *sums, size_t count)
{
    for (int lane = 0; lane < LANES; lane++)
        locality->distance_sum += sums->distances[lane] - count / LANES * TWO_TO_THE_52;
    for (int bit = 0; bit < 8; bit++) {
        words ones = {0};
        for (int level = 0; level < LEVELS; level++)
            ones += (sums->digits[level] >> bit & EACH_BYTE) << level;
        halves counts = widen(ones[0] + ones[1] + ones[2] + ones[3]);
        for (int lane = 0; lane < LANES; lane++)
            counts += widen(sums->sixteens[bit][lane]) << LEVELS;
        for (int byte = 0; byte <= MANTISSA_BITS / 8; byte++) {
            locality->histogram[8 * byte + bit + 1] += counts[byte];
            count -= counts[byte];
        }
    }
    locality->histogram[0] += count;
}

__attribute__((target("avx2"))) size_t locality_add_pairs_avx2(struct locality *locality,
                                                               const uint64_t *from,
                                                               const uint64_t *to, size_t count)
{
    struct sums sums = {0};
    count -= count % GROUP;
    for (size_t i = 0; i < count; i += GROUP)
        take_group(&sums, from + i, to + i);
    words high = sums.all_addresses >> MANTISSA_BITS;
    if (count == 0 || (high[0] | high[1] | high[2] | high[3]))
        return 0;
    add_sums(locality, &sums, count);
    return count;
}

#endif
