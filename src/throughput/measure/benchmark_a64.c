/* Renames the registers in the text of an AArch64 instruction, as benchmark_x86.c explains. */
#include "throughput/measure/benchmark.h"

#include "isa/a64.h"

#include <ctype.h>
#include <endian.h>
#include <string.h>

enum bank { NO_BANK, INTEGERS, VECTORS, PREDICATES };

/* x0 counts, x16 is the buffer and x17 is zero. Only p0 to p7 can govern. */
static const struct {
    unsigned first_result, results, first_source;
} pools[] = {[INTEGERS] = {1, 12, 13}, [VECTORS] = {16, 16, 0}, [PREDICATES] = {4, 8, 0}};

/* Of the register whose name starts at `at`. */
static enum bank bank_at(const char *text, const char *at)
{
    if (at == text || !strchr(" \t,[{-", at[-1]) || !*at || !isdigit((unsigned char)at[1]))
        return NO_BANK;
    return strchr("wx", *at)        ? INTEGERS
           : strchr("bhsdqvz", *at) ? VECTORS
           : *at == 'p'             ? PREDICATES
                                    : NO_BANK;
}

struct renaming {
    const char *text;
    const char *result, *chained; /* in the text, or NULL */
    bool is_tied;                 /* the text names the result again, as SVE's often must */
    enum overlay_field field;
};

static unsigned number_at(const char *name)
{
    return (unsigned)strtoul(name + 1, NULL, 10);
}

static bool is_result(const struct renaming *renaming, const char *at)
{
    return at == renaming->result ||
           (renaming->is_tied && *at == 'z' && number_at(at) == number_at(renaming->result));
}

static unsigned new_number(const struct renaming *renaming, const char *at, unsigned copy,
                           unsigned *sources)
{
    enum { BUFFER = 16, ZERO = 17 };
    enum bank bank = bank_at(renaming->text, at);
    const char *address = strstr(renaming->text, " [");
    unsigned swaps = renaming->chained != NULL;
    if (address && at > address)
        return at == address + 2 ? BUFFER : ZERO;
    if (is_result(renaming, at))
        return pools[bank].first_result +
               (renaming->field == OVERLAY_LATENCY ? swaps * copy % 2 : copy % pools[bank].results);
    if (at == renaming->chained)
        return pools[bank].first_result + (copy + 1) % 2;
    return pools[bank].first_source + (*sources)++ % 3;
}

static void rename_line(const struct renaming *renaming, unsigned copy, char *line)
{
    unsigned sources = 0;
    for (const char *at = renaming->text; *at;) {
        *line++ = *at;
        if (bank_at(renaming->text, at)) {
            line += sprintf(line, "%u", new_number(renaming, at, copy, &sources));
            at += strspn(at + 1, "0123456789");
        }
        at++;
    }
    *line = '\0';
}

static void find_roles(struct renaming *renaming, bool has_result)
{
    const char *text = renaming->text, *address = strstr(text, " [");
    for (const char *at = text; has_result && *at && at != address; at++) {
        if (!bank_at(text, at))
            continue;
        if (!renaming->result)
            renaming->result = at;
        else if (*at == 'z' && *renaming->result == 'z' &&
                 number_at(at) == number_at(renaming->result))
            renaming->is_tied = true;
        else if (renaming->field == OVERLAY_LATENCY && !renaming->chained &&
                 bank_at(text, at) == bank_at(text, renaming->result))
            renaming->chained = at;
    }
}

static bool has(const struct a64_registers *registers, uint8_t number)
{
    return memchr(registers->items, number, registers->count);
}

static const char *refusal(const struct a64_instruction *decoded, const char *text)
{
    const char *list = strchr(text, '{');
    if (decoded->writes.count - has(&decoded->writes, A64_NZCV) > 1 ||
        (list && strcspn(list, ",-") < strcspn(list, "}")))
        return "has several results or a list of registers";
    if (decoded->access.scattered || decoded->access.indexing != A64_OFFSET ||
        (decoded->access.loads && decoded->access.base == A64_NO_REGISTER))
        return "has an address that cannot be kept in a buffer";
    bool is_system = strncmp(text, "msr", 3) == 0 || strncmp(decoded->opcode, "SYS", 3) == 0;
    return is_system || has(&decoded->writes, A64_SP) ? "changes the state of the thread" : NULL;
}

const char *benchmark_make_a64(const struct kernel_instruction *source, enum overlay_field field,
                               struct benchmark *benchmark)
{
    struct a64_instruction decoded;
    char text[A64_TEXT_SIZE], *stack;
    uint32_t word;
    memcpy(&word, source->bytes, sizeof word);
    if (!a64_decode(le32toh(word), &decoded))
        return "is not AArch64";
    a64_format(&decoded, 0, text);
    if ((stack = strstr(text, "[sp")))
        stack[1] = 'x', stack[2] = '0';
    const char *reason = strncmp(text, "adr", 3) == 0 ? "has a label" : refusal(&decoded, text);
    if (reason)
        return reason;
    struct renaming renaming = {.text = text, .field = field};
    find_roles(&renaming, decoded.writes.count > has(&decoded.writes, A64_NZCV));
    if (field == OVERLAY_LATENCY && !renaming.chained && !renaming.is_tied &&
        !(renaming.result && !decoded.access.loads &&
          has(&decoded.reads, decoded.writes.items[0]) && decoded.reads.count == 1))
        return "has no result in a register that it could read again";
    if (field == OVERLAY_THROUGHPUT && has(&decoded.reads, A64_NZCV) &&
        has(&decoded.writes, A64_NZCV))
        return "always waits for the copy before";
    for (const char *at = text; *at; at++)
        benchmark->uses_sve |= bank_at(text, at) && strchr("zp", *at);
    for (unsigned copy = 0; copy < BENCHMARK_COPIES; copy++)
        rename_line(&renaming, copy, benchmark->lines[copy].text);
    return NULL;
}
