/* Writes a drmemtrace file of a sparse matrix-vector product to standard output: rows of random
 * lengths, a gather, a scatter and a strided load.
 * Usage: make_trace [RECORDS]. It prints the exact number of records on standard error. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LOAD = 0, STORE = 1, PLAIN = 10, JUMP = 11, THREAD = 22, THREAD_EXIT = 23, PROCESS = 24 };
enum { HEADER = 25, FOOTER = 26, MARKER = 28, TAKEN = 48, NOT_TAKEN = 49 };
enum { CODE = 0x401000, ELEMENTS = 1 << 22, BUFFERED = 4096 };

static struct __attribute__((packed)) record {
    uint16_t type, size;
    uint64_t value;
} buffer[BUFFERED];

static uint64_t count;

static void put(uint16_t type, uint16_t size, uint64_t value)
{
    buffer[count++ % BUFFERED] = (struct record){type, size, value};
    if (count % BUFFERED == 0)
        fwrite(buffer, sizeof *buffer, BUFFERED, stdout);
}

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

/* Instruction number `place` touches an element of array number `place`. */
static void put_access(int place, uint16_t type, uint16_t size, uint64_t element)
{
    put(PLAIN, 4, CODE + 4 * place);
    put(type, size, ((uint64_t)(place + 1) << 40) + size * (element % ELEMENTS));
}

static void put_row(uint64_t row, uint64_t *entry)
{
    put_access(0, LOAD, 8, row * 64);
    for (uint64_t left = 4 + random_below(24); left > 0; left--, ++*entry) {
        put_access(1, LOAD, 4, *entry);
        put_access(2, LOAD, 8, random_below(ELEMENTS));
        put_access(3, LOAD, 8, *entry);
        put(PLAIN, 4, CODE + 4 * 4);
        put(left > 1 ? TAKEN : NOT_TAKEN, 4, CODE + 4 * 5);
    }
    put_access(6, STORE, 8, random_below(ELEMENTS));
    put(JUMP, 4, CODE + 4 * 7);
}

int main(int argc, char **argv)
{
    uint64_t wanted = argc > 1 ? strtoull(argv[1], NULL, 10) : 50000000;
    put(HEADER, 0, 7);
    put(MARKER, 12, 7);   /* the version */
    put(MARKER, 9, 0x40); /* x86-64, without encodings */
    put(THREAD, 4, 100);
    put(PROCESS, 4, 100);
    for (uint64_t row = 0, entry = 0; count < wanted; row++)
        put_row(row, &entry);
    put(THREAD_EXIT, 4, 100);
    put(FOOTER, 0, 0);
    fwrite(buffer, sizeof *buffer, count % BUFFERED, stdout);
    fprintf(stderr, "%" PRIu64 "\n", count);
    return fflush(stdout) != 0 || ferror(stdout);
}
