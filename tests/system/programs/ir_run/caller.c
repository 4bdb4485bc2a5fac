/* Also has its own versions of what the run time may call, and uses the run time's own names. */
#include <stddef.h>

#include "flops.h"

void library_work(void);
void marked_plainly(void (*work)(void));

int runtime, own, say, channel_send;

int connect(int a, int b)
{
    return a + b;
}

size_t strlen(const char *text)
{
    const volatile char *end = text;
    while (*end)
        end++;
    return end - text;
}

int main(void)
{
    add(4000);
    marked_plainly(library_work);
    return 0;
}
