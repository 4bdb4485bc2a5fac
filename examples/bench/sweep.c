/* Touches every line of a large array, forwards and then in a scattered order.
 * Usage: sweep MEGABYTES */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINE = 64, SCATTERED_SHARE = 8 };

int main(int argc, char **argv)
{
    size_t lines = (argc > 1 ? strtoul(argv[1], NULL, 10) : 48) * 1000000 / LINE;
    volatile char *bytes = lines ? malloc(lines * LINE) : NULL;
    if (!bytes)
        return 1;
    for (int pass = 0; pass < 2; pass++)
        for (size_t line = 0; line < lines; line++)
            bytes[line * LINE] = 1;
    uint64_t state = 1, sum = 0;
    for (size_t i = 0; i < lines / SCATTERED_SHARE; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        sum += bytes[(state >> 20) % lines * LINE];
    }
    printf("%lu\n", sum);
    free((char *)bytes);
    return 0;
}
