/* Kernels whose traffic is known. The arrays are far larger than the caches of the tests. */
#include <emmintrin.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

enum { BYTES = 1 << 20, WORDS = BYTES / 8, HANDED_WORDS = 1024 };

static _Alignas(64) volatile uint64_t loaded[WORDS], stored[WORDS], crooked[WORDS];
static _Alignas(64) volatile uint64_t handed[HANDED_WORDS];
static _Alignas(64) __m128i streamed[BYTES / 16];

__attribute__((noinline)) void copy(void)
{
    for (int i = 0; i < WORDS; i++)
        stored[i] = loaded[i]; /* the copy's line */
}

__attribute__((noinline)) void stream(void)
{
    for (int i = 0; i < BYTES / 16; i++)
        _mm_stream_si128(&streamed[i], _mm_setzero_si128());
}

__attribute__((noinline)) void straddle(void)
{
    typedef volatile uint64_t __attribute__((aligned(1))) loose;
    for (int i = 0; i < WORDS - 1; i++)
        (void)*(loose *)((volatile char *)&crooked[i] + 4);
}

__attribute__((noinline)) void *produce(void *unused)
{
    for (int i = 0; i < HANDED_WORDS; i++)
        handed[i] = i;
    return unused;
}

__attribute__((noinline)) void consume(void)
{
    for (int i = 0; i < HANDED_WORDS; i++)
        (void)handed[i];
}

int main(int argc, char **argv)
{
    pthread_t producer;
    if (argc > 1 && strcmp(argv[1], "threads") == 0) {
        if (pthread_create(&producer, NULL, produce, NULL) || pthread_join(producer, NULL))
            return 1;
        consume();
        return 0;
    }
    copy();
    stream();
    straddle();
    return 0;
}
