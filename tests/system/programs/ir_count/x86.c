/* x86's own intrinsics. test_ir_count.py has the counts. */
#include <immintrin.h>

#define KERNEL __attribute__((noinline))

double table[64];
float floats[64];

KERNEL __m256d horizontal(__m256d a, __m256d b)
{
    return _mm256_max_pd(_mm256_fmaddsub_pd(_mm256_hadd_pd(a, b), a, b), b);
}

KERNEL __m128 estimates(__m128 a, __m128 b)
{
    return _mm_dp_ps(_mm_rcp_ss(a), _mm_rsqrt_ps(b), 0x7f);
}

KERNEL __m256d gather(__m256d kept, __m128i indices, __m256d mask)
{
    return _mm256_mask_i32gather_pd(kept, table, indices, mask, 8);
}

KERNEL void masked_move(__m256i mask)
{
    _mm256_maskstore_ps(floats + 8, mask, _mm256_maskload_ps(floats, mask));
}

#ifdef __AVX512F__
KERNEL __m512d masked_estimate(__m512d a, __mmask8 mask)
{
    return _mm512_maskz_rcp14_pd(mask, a);
}

KERNEL void scatter(__m512d a, __m256i indices, __mmask8 mask)
{
    _mm512_mask_i32scatter_pd(table, mask, indices, a, 8);
}
#endif

int main(int argc, char **argv)
{
    (void)argv;
    volatile __m256d wide = _mm256_set1_pd(argc);
    volatile __m128 narrow = _mm_set1_ps((float)argc);
    wide = horizontal(wide, wide);
    narrow = estimates(narrow, narrow);
    wide = gather(wide, _mm_set_epi32(9, 1, 30, argc), _mm256_set_pd(-argc, argc, -1, -1));
    masked_move(_mm256_set_epi32(-argc, 0, 0, -1, -1, 0, -1, -1));
#ifdef __AVX512F__
    volatile __m512d widest = masked_estimate(_mm512_set1_pd(argc), 0x1f * argc);
    scatter(widest, _mm256_set1_epi32(argc), 0x81 * argc);
#endif
    return 0;
}
