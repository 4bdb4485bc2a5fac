/* Regular and irregular walks over some 300 KB, without libc. */
#include <stdint.h>

enum { LENGTH = 2048, SIDE = 20, NODES = 1500, PAGES = 40 };

struct node {
    struct node *next;
    uint64_t payload[5];
};

struct __attribute__((packed)) odd {
    uint8_t tag;
    uint64_t value;
};

static double a[LENGTH], b[LENGTH], c[LENGTH];
static float left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
static struct node nodes[NODES];
static struct odd odds[500];
static volatile char pages[PAGES][4096];
static volatile uint64_t sink;

__attribute__((noinline)) static void triad(double scale)
{
    for (int i = 0; i < LENGTH; i++)
        a[i] = b[i] + scale * c[i];
}

__attribute__((noinline)) static void multiply(void)
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            for (int k = 0; k < SIDE; k++)
                product[i][j] += left[i][k] * right[k][j];
}

__attribute__((noinline)) static void chase(void)
{
    for (int i = 0; i < NODES; i++)
        nodes[i].next = &nodes[(i * 61 + 7) % NODES];
    struct node *node = nodes;
    for (int i = 0; i < 2 * NODES; i++, node = node->next)
        node->payload[i % 5]++;
}

__attribute__((noinline)) static void straddle(void)
{
    for (int i = 499; i > 0; i--)
        odds[i].value += odds[i - 1].value + i;
}

__attribute__((noinline)) static void hop_pages(void)
{
    for (int round = 0; round < 8; round++)
        for (int page = 0; page < PAGES - 4 * round; page++)
            pages[page][round * 24]++;
}

__attribute__((noinline)) static void copy(void *to, const void *from, unsigned long size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

__attribute__((noinline)) static uint64_t fibonacci(unsigned n)
{
    sink = n;
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void)
{
    for (int i = 0; i < LENGTH; i++)
        b[i] = c[i] = i;
    triad(3);
    copy(left, b, sizeof left);
    copy(right, (char *)c + 3, sizeof right);
    multiply();
    chase();
    straddle();
    hop_pages();
    triad(a[1]);
    copy(odds, product, 100);
    return fibonacci(12) != 144 || a[2] != 10;
}
