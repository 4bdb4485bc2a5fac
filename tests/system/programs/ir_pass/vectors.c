/* A machine's own masked and gathering intrinsics, at known offsets in `data`. */
double data[256];
volatile int three = 3;

#ifdef __aarch64__
#include <arm_sve.h>

/* Eleven elements, whatever the vectors' length; then elements 0, 5 and 10; then a whole vector. */
__attribute__((noinline)) void kernel(void)
{
    svfloat64_t sum = svdup_f64(0);
    for (long i = 0, n = 8 + three; i < n; i += (long)svcntd()) {
        svbool_t active = svwhilelt_b64(i, n);
        svfloat64_t x = svld1(active, data + i);
        sum = svadd_m(active, sum, x);
        svst1(active, data + 100 + i, sum);
    }
    svbool_t few = svwhilelt_b64(0, three);
    *(svfloat64_t *)(data + 200) = svld1_gather_index(few, data, svindex_s64(0, 5));
}
#else
#include <immintrin.h>

/* Lanes 0 to 2 are active. */
__attribute__((noinline)) void kernel(void)
{
    __m256i signs = _mm256_cmpgt_epi64(_mm256_set1_epi64x(three), _mm256_setr_epi64x(0, 1, 2, 3));
    __m256d x = _mm256_mask_i32gather_pd(_mm256_setzero_pd(), data + 10,
                                         _mm_setr_epi32(-2, 7, 1, 9), (__m256d)signs, 8);
    __asm__("" : "+x"(signs)); /* or LLVM would make the next one its own masked store */
    _mm256_maskstore_pd(data + 100, signs, x);
}
#endif

int main(void)
{
    kernel();
    return 0;
}
