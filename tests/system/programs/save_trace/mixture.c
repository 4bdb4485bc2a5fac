/* What a saved trace must get right: calls, branches, `rep`, gathers and signals; and, with an
 * argument, a second thread and a second process. It uses no masked instruction. */
#include <immintrin.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 4096 };

static double values[LENGTH], copies[LENGTH];
static int indices[LENGTH];
static volatile double sink;

static void copy(void *to, const void *from, size_t bytes)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

static void handle(int signal)
{
    copy(copies, values, signal);
}

__attribute__((target("avx2"), noinline)) static void gather(void)
{
    for (int i = 0; i < LENGTH; i += 4)
        sink = _mm256_i32gather_pd(values, _mm_loadu_si128((const __m128i *)&indices[i]), 8)[1];
}

__attribute__((noinline)) static double descend(int depth)
{
    double below = depth ? descend(depth - 1) : 0;
    return depth % 3 ? below + values[indices[depth]] : below * 0.5;
}

static void *work(void *unused)
{
    for (size_t bytes = 0; bytes < sizeof values; bytes = 3 * bytes + 1)
        copy(copies, values, bytes);
    if (__builtin_cpu_supports("avx2"))
        gather();
    sink = descend(500);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < LENGTH; i++)
        indices[i] = i * i % LENGTH;
    signal(SIGUSR1, handle);
    for (int i = 0; i < 3; i++) {
        work(NULL);
        raise(SIGUSR1);
    }
    if (argc < 2)
        return 0;
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        work(NULL);
    wait(NULL);
    return 0;
}
