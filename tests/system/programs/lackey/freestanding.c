/* No libc, so the whole run is the same on any CPU. */
#include <stdint.h>

enum { COUNT = 512 };

struct record {
    uint64_t words[40];
};

static uint16_t keys[COUNT];
static float samples[COUNT];
static struct record records[2];
static volatile uint64_t sink;

/* Compilers call this to copy a record. */
void *memcpy(void *to, const void *from, unsigned long size)
{
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(size) : : "memory");
    return to;
}

static void sort(uint16_t *items, int count)
{
    if (count < 2)
        return;
    int smaller = 0;
    for (int i = 0; i < count; i++) {
        uint16_t item = items[i];
        if (item < items[count - 1] || i == count - 1) {
            items[i] = items[smaller];
            items[smaller++] = item;
        }
    }
    sort(items, smaller - 1);
    sort(items + smaller, count - smaller);
}

static uint64_t interpret(uint64_t value, unsigned operation)
{
    switch (operation % 6) {
    case 0:
        return value * 3;
    case 1:
        return value / (operation + 1);
    case 2:
        return value ^ (uint64_t)samples[operation % COUNT];
    case 3:
        return __atomic_fetch_add(&sink, value, __ATOMIC_SEQ_CST);
    case 4:
        records[value & 1] = records[~value & 1];
        return value + 1;
    default:
        return records[0].words[value % 40] += value;
    }
}

__attribute__((force_align_arg_pointer)) void _start(void)
{
    uint32_t seed = 1;
    for (int i = 0; i < COUNT; i++)
        keys[i] = (seed = seed * 1664525 + 1013904223) >> 16;
    sort(keys, COUNT);
    for (int i = 0; i < COUNT; i++)
        samples[i] = (float)keys[i] / 3;
    for (int i = 0; i < COUNT; i++)
        sink = interpret(sink, keys[i]);
    __asm__ volatile("syscall" : : "a"(231), "D"(0) : "memory");
}
