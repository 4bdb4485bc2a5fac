/* The other side of ir/abi.h for one unit and one thread, so that tests can see exactly what
 * instrumented code writes. With $TRACE it asks for records. At exit, or at a trap, the file
 * `witness` gets the description, the counters, the globals' addresses and the records, each after
 * its size. A notice is put among the records, under a header of all ones. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ir/runtime/records.c" // NOLINT(bugprone-suspicious-include)

enum { ROOM = 256 }; /* so small that records often wait for more */

__thread struct sonde_ir_thread sonde_ir_thread;
static struct sonde_ir_unit *the_unit;
static uint64_t counters[1 << 20];
static _Alignas(8) char buffer[ROOM + SONDE_IR_MAX_RECORD_BYTES];
static struct sonde_ir_ring ring = {buffer, buffer + ROOM, NULL};
static FILE *records;
static char *recorded;
static size_t recorded_bytes;

void sonde_ir_make_room(void)
{
    if (sonde_ir_thread.tracing)
        fwrite(buffer, 1, (ring.loop_end ? ring.loop_end : ring.cursor) - buffer, records);
    ring.cursor = buffer;
}

static void put(FILE *file, const void *bytes, uint64_t size)
{
    fwrite(&size, sizeof size, 1, file);
    fwrite(bytes, 1, size, file);
}

__attribute__((destructor)) static void testify(void)
{
    const struct ir_unit *description = the_unit->description;
    FILE *file = fopen("witness", "w");
    if (!file)
        abort();
    sonde_ir_make_room();
    fflush(records);
    put(file, description, description->bytes);
    put(file, counters, description->counter_count * sizeof *counters);
    put(file, (const void *)the_unit->globals, description->global_count * sizeof(void *));
    put(file, recorded, recorded_bytes);
    fclose(file);
}

static void die(int number)
{
    (void)number;
    testify();
    _exit(0);
}

void sonde_ir_enter(struct sonde_ir_unit *unit)
{
    if (the_unit)
        return;
    the_unit = unit;
    records = open_memstream(&recorded, &recorded_bytes);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = die}, NULL);
    unit->first_block = 1000;
    unit->counters = SONDE_IR_READY;
    sonde_ir_thread.ring = &ring;
    *(getenv("TRACE") ? &sonde_ir_thread.tracing : &sonde_ir_thread.counting) =
        (uintptr_t)counters + SONDE_IR_READY;
}

void sonde_ir_notice(struct sonde_ir_unit *unit, uint32_t object, uint64_t address, uint64_t bytes,
                     uint64_t old, uint64_t old_bytes)
{
    (void)unit;
    sonde_ir_make_room();
    if (!sonde_ir_thread.tracing)
        return;
    fwrite(&(uint32_t){UINT32_MAX}, sizeof(uint32_t), 1, records);
    fwrite((uint64_t[]){object, address, bytes, old, old_bytes}, sizeof(uint64_t), 5, records);
}

void sonde_ir_poll(void)
{
    puts("poll");
}

int sonde_ir_prctl(int option, unsigned long request, unsigned long name, unsigned long length,
                   unsigned long range)
{
    printf("prctl %x %lu %s %ld %lu\n", option, request, name ? (char *)name : "-", length, range);
    return 0;
}

void sonde_ir_exiting(int status)
{
    printf("exiting %d\n", status);
    fflush(stdout);
    testify();
}

void sonde_ir_exec_begins(const char *path)
{
    printf("exec %s\n", path);
}

void sonde_ir_exec_failed(void)
{
    puts("exec failed");
}

sonde_ir_handler *sonde_ir_signal(int number, sonde_ir_handler *handler)
{
    printf("signal %d\n", number);
    return signal(number, handler);
}

int sonde_ir_divert(const void *return_address, sonde_ir_handler *traced, int number,
                    void *information, void *context)
{
    (void)return_address, (void)traced, (void)number, (void)information, (void)context;
    return 0;
}

void sonde_ir_fork_ends(int has_begun)
{
    (void)has_begun;
}

void sonde_ir_spoilt(void)
{
    abort();
}
