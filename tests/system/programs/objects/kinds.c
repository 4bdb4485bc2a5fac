/* Every kind of object gets its own number of stores, and one load. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sonde/region.h>
#include <sys/mman.h>

long table[100];
static long hidden[50] = {1};
char left, right;

static void use(volatile long *data, int stores)
{
    for (int i = 0; i < stores; i++)
        data[i] = i;
    (void)data[0];
}

static void *on_a_thread(void *unused)
{
    long local[4000];
    use(local, 4000);
    return unused;
}

static void use_heap(void)
{
    for (int i = 0; i < 10; i++) {
        long *one = malloc(24);     /* @one */
        long *other = calloc(5, 8); /* @other */
        use(one, 3);
        use(other, 5);
        free(one);
    }
    long *growing = malloc(80); /* @growing */
    for (size_t bytes = 800; bytes <= 80000000; bytes *= 10)
        use(growing = realloc(growing, bytes), 7);
    free(growing);

    void *aligned;
    if (posix_memalign(&aligned, 4096, 1000) == 0) /* @aligned */
        use(aligned, 11);
    char *copy = strdup("fifteen letters"); /* @copy */
    use(realloc(copy, 104), 13);
}

static void use_mappings(void)
{
    int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    long *huge = mmap(NULL, 5L << 30, access, flags, -1, 0); /* @huge */
    use(huge + (1L << 29), 17);
    munmap(huge, 1L << 30);
    long *moving = mmap(NULL, 4096, access, flags, -1, 0); /* @moving */
    use(mremap(moving, 4096, 1 << 20, MREMAP_MAYMOVE), 19);
}

static void use_tags(void)
{
    long *pool = malloc(8000); /* @pool */
    sonde_tag_range(pool + 10, 160, "part");
    use(pool, 100);
    long *named = malloc(64);
    sonde_tag_data(named + 3, "whole \"block\"");
    use(named, 8);
    free(named);
    sonde_tag_data(hidden + 1, "variable");
    use(hidden, 2);
    long local[6];
    sonde_tag_data(local, "lost");
    sonde_tag_range(local, sizeof local, "local");
    use(local, 6);
    sonde_tag_range(local, sizeof local, NULL);
}

int main(void)
{
    use(table, 100);
    use(hidden, 50);
    *(volatile char *)&left = 1;
    *(volatile char *)&right = *(volatile char *)&left;
    use_heap();
    use_mappings();
    errno = 77;
    use_tags();
    if (errno != 77)
        return 1;
    pthread_t thread;
    return pthread_create(&thread, NULL, on_a_thread, NULL) || pthread_join(thread, NULL);
}
