/* Calls the memory routines with known lengths. Needs -fno-builtin. */
#include <string.h>

enum { BYTES = 1 << 20 };
static char from[BYTES], to[BYTES];
static void *(*volatile fill)(void *, int, size_t) = memset;

void sets(void)
{
    for (size_t length = 0; length < 100; length++)
        memset(to, 1, length);
    memset(to, 2, BYTES);
}

void copies(void)
{
    for (size_t length = 1; length <= 10; length++) {
        memcpy(to, from, 1000 * length);
        memmove(to + 1, to, length);
    }
}

void sets_through_pointer(void)
{
    for (int i = 0; i < 5; i++)
        fill(to, 3, 7);
}

int main(void)
{
    sets();
    copies();
    sets_through_pointer();
    return to[0] != 3 || to[BYTES - 1] != 2;
}
