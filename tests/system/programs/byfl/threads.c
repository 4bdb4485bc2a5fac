/* Each thread has a tag of its own, and makes as many additions as its number says. */
#include <pthread.h>
#include <stdint.h>

static const char *const names[] = {"1000", "2000", "3000"};
static __thread const char *tag;
static volatile double sums[3];

const char *bf_categorize_counters(void)
{
    return tag;
}

static void *work(void *argument)
{
    intptr_t number = (intptr_t)argument;
    tag = names[number];
    for (int i = 0; i < 1000 * (number + 1); i++)
        sums[number] += 1;
    return 0;
}

int main(void)
{
    pthread_t threads[3];
    for (intptr_t i = 0; i < 3; i++)
        pthread_create(&threads[i], 0, work, (void *)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], 0);
}
