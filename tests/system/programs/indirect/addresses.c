/* Calls code, and returns to it, at addresses whose halves sit at the edges of a signed 32-bit
 * constant. Each copy answers with its own number, so a branch that goes astray shows. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { ROUNDS = 10, PAGE = 4096 };

static const uint64_t highs[] = {0, 1, 0x7f, 0x80, 0x81, 0xff, 0x100, 0x2a80, 0x2aff};
static const uint64_t lows[] = {0x100000, 0x7ffffffd, 0x80010000, 0xfffffffd, 0xc0000000};
enum { LOWS = sizeof lows / sizeof *lows, PLACES = LOWS * (sizeof highs / sizeof *highs) };

__attribute__((noinline)) static void leaf(void)
{
    __asm__ volatile("");
}

/* Two entries, three bytes apart, so that both a call and a return land on the chosen address. */
static uint8_t *place_code(uint64_t address, int number)
{
    uint8_t code[] = {0x90, 0xff,   0xd7, /* nop; call *%rdi */
                      0xb8, number, 0,    0, 0, 0xc3 /* mov $number, %eax; ret */};
    uint8_t *page = (uint8_t *)(address / PAGE * PAGE);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (mmap(page, 2 * PAGE, PROT_READ | PROT_WRITE, flags, -1, 0) != page)
        return NULL;
    memcpy((void *)address, code, sizeof code);
    return mprotect(page, 2 * PAGE, PROT_READ | PROT_EXEC) ? NULL : (uint8_t *)address;
}

/* A fresh call site, which first sees one target and then another. */
static int call_from_new_site(uint8_t *first, uint8_t *second)
{
    static const uint8_t code[] = {0xff, 0xd6, 0xc3}; /* call *%rsi; ret */
    uint8_t *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    int sum = 0;
    for (int round = 0; round < ROUNDS; round++)
        sum +=
            ((int (*)(void (*)(void), uint8_t *))page)(leaf, round < ROUNDS / 2 ? first : second);
    return sum;
}

int main(void)
{
    uint8_t *code[PLACES];
    for (int i = 0; i < PLACES; i++)
        if (!(code[i] = place_code(highs[i / LOWS] << 32 | lows[i % LOWS], i)))
            return 2;
    for (int i = 0; i < PLACES; i++) {
        int next = (i + LOWS) % PLACES;
        if (call_from_new_site(code[i], code[next]) != ROUNDS / 2 * (i + next) ||
            call_from_new_site(code[i] + 3, code[next] + 3) != ROUNDS / 2 * (i + next))
            return 1;
    }
    printf("%d\n", PLACES);
    return 0;
}
