/*
 * Assembles statements, each on a line of its own and behind a label that tells where its bytes
 * lie. A statement that the assembler refuses is replaced by a NOP for another try, so that it
 * matters only if it turns out to lie in a region.
 */
#include "throughput/input/source.h"

#include "throughput/input/assembler.h"
#include "throughput/input/elf_code.h"

#include <string.h>

#define PLACE "__sonde_place_"

enum { MAX_TRIES = 8, LONGEST_INSTRUCTION = 15, QUOTED_LENGTH = 80 };
/* The line of the first statement. */
enum { FIRST_LINE = 2 };

int source_start(struct source *source, struct listing *listing, const char *text,
                 struct error *error)
{
    const struct loop_request *request = listing->request;
    struct dialect_votes votes = dialect_vote(text);
    size_t x86 = votes.att + votes.intel;
    enum uarch_isa isa = listing->input->isa;
    if (votes.has_directive || x86 > votes.a64)
        isa = UARCH_X86;
    else if (votes.a64 > x86)
        isa = UARCH_A64;
    bool is_intel = request->syntax ? request->syntax == SYNTAX_INTEL : votes.intel > votes.att;
    source->listing = listing;
    source->first_dialect = isa == UARCH_A64 ? DIALECT_A64 : is_intel ? DIALECT_INTEL : DIALECT_ATT;
    return listing_set_isa(listing, isa, error);
}

static void put_statement(const struct source *source, size_t index, FILE *out)
{
    const struct statement *statement = &source->statements.items[index];
    const char *fault = source->statements.items[statement->head].fault;
    bool makes_bytes =
        statement->kind == STATEMENT_INSTRUCTION || statement->kind == STATEMENT_DATA;
    if (statement->head == index && (makes_bytes || fault))
        fprintf(out, PLACE "%zu: %s", index, fault ? "nop" : "");
    if (statement->code && !fault) {
        dialect_translate(statement->dialect, statement->code, out);
        fputs(statement->kind == STATEMENT_LABEL ? ":" : "", out);
    }
    fputs(" \n", out);
}

/* A fragment may refer to `1b` or `1f` and lack the label. Then it finds one in another section. */
static void put_numbered_labels(FILE *out)
{
    fputs(".data; ", out);
    for (int number = 0; number < 100; number++)
        fprintf(out, "%d: ", number);
    fputs("; .text", out);
}

static bool write_source(const struct source *source, char **text, size_t *size)
{
    static const char *const settings[] = {
        [DIALECT_ATT] = "; .allow_index_reg",
        [DIALECT_INTEL] = "; .allow_index_reg; .intel_syntax noprefix",
        [DIALECT_A64] = "",
    };
    FILE *out = open_memstream(text, size);
    if (!out)
        return false;
    put_numbered_labels(out);
    fprintf(out, "%s\n", settings[source->first_dialect]);
    for (size_t at = 0; at < source->statements.count; at++)
        put_statement(source, at, out);
    fprintf(out, PLACE "%zu: ", source->statements.count);
    put_numbered_labels(out);
    fputc('\n', out);
    bool is_whole = !ferror(out);
    return fclose(out) == 0 && is_whole;
}

/* The statement that a line of messages is about, or NULL; `words` is what follows the place. */
static struct statement *statement_of(struct source *source, char *message, char **words)
{
    char *colon = strchr(message, ':');
    size_t index = colon ? strtoul(colon + 1, words, 10) - FIRST_LINE : SIZE_MAX;
    if (index >= source->statements.count)
        return NULL;
    *words += strspn(*words, ": ");
    return &source->statements.items[index];
}

/* Whether the fault is new. */
static bool set_fault(struct source *source, struct statement *statement, const char *reason)
{
    struct statement *head = &source->statements.items[statement->head];
    char *fault;
    if (head->fault || asprintf(&fault, "cannot assemble '%.*s': %.300s", QUOTED_LENGTH,
                                statement->text ? statement->text : statement->code, reason) < 0)
        return false;
    loop_clean_text(fault);
    head->line = statement->line;
    return (head->fault = listing_keep(source->listing, fault)) != NULL;
}

/* An error in a macro is followed by the lines that invoked it, and the last of them is to blame.
 */
static bool blame_statements(struct source *source, char *messages)
{
    struct statement *blamed = NULL, *statement;
    const char *reason = NULL;
    bool has_news = false;
    for (char *line, *words; (line = text_cut_line(&messages));) {
        if (!(statement = statement_of(source, line, &words)))
            continue;
        const char *verdict = strstr(words, "rror: ");
        if (verdict && verdict < words + sizeof "Fatal e") {
            has_news |= blamed && set_fault(source, blamed, reason);
            blamed = statement;
            reason = verdict + strlen("rror: ");
        } else if (blamed && strstr(words, "invoked from here")) {
            blamed = statement;
        }
    }
    return (blamed && set_fault(source, blamed, reason)) || has_news;
}

static int try_once(struct source *source, struct loop_bytes *object, struct loop_bytes *messages,
                    struct error *error)
{
    char *text = NULL;
    struct assembler_job job = {.isa = source->listing->input->isa};
    int result = write_source(source, &text, &job.size) ? 0 : error_no_memory(error);
    if (!result) {
        job.source = text;
        /* No .include is passed on, but a macro could spell one. */
        job.is_confined = strpbrk(text, "\"\\") || strcasestr(text, "macro");
        result = assembler_run(&job, object, messages, error);
    }
    free(text);
    return result;
}

static int make_object(struct source *source, struct loop_bytes *object,
                       struct loop_bytes *messages, struct error *error)
{
    struct error said = {""};
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        if (try_once(source, object, messages, &said))
            return error_set(error, "%s: %s", source->listing->input->name, said.message);
        if (object->count)
            return 0;
        char *text = (char *)messages->items;
        const char *reason = strstr(text, "rror: ");
        reason = reason ? reason + strlen("rror: ") : text;
        error_format(&said, 0, "%.*s", (int)strcspn(reason, "\n"), reason);
        if (!blame_statements(source, text))
            break;
    }
    return error_set(error, "%s: cannot be assembled: %s", source->listing->input->name,
                     said.message);
}

/* Statements in a false `.if` get no place. */
static const struct code_section *place_statements(struct source *source,
                                                   const struct elf_code *code)
{
    const struct code_symbol *last = NULL;
    ARRAY_EACH (symbol, &code->symbols) {
        if (strncmp(symbol->name, PLACE, strlen(PLACE)) != 0)
            continue;
        size_t index = strtoul(symbol->name + strlen(PLACE), NULL, 10);
        if (index == source->statements.count)
            last = symbol;
        if (index < source->statements.count) {
            source->statements.items[index].is_placed = true;
            source->statements.items[index].start = symbol->offset;
        }
    }
    uint64_t end = last ? last->offset : 0;
    for (size_t at = source->statements.count; at-- > 0;) {
        struct statement *statement = &source->statements.items[at];
        statement->end = end;
        statement->start = statement->is_placed && statement->start < end ? statement->start : end;
        end = statement->start;
    }
    return last ? &code->sections.items[last->section] : NULL;
}

static bool has_only_prefixes(const struct statement *statement, const uint8_t *bytes)
{
    static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    for (uint64_t at = statement->start; at < statement->end; at++)
        if ((bytes[at] & 0xf0) != 0x40 && !memchr(prefixes, bytes[at], sizeof prefixes - 1))
            return false;
    return statement->dialect != DIALECT_A64;
}

/* An instruction may go on into the next statement after a prefix, or from data into data. */
static uint64_t decoding_limit(const struct source *source, const struct statement *first,
                               const uint8_t *bytes)
{
    const struct statement *last = first,
                           *end = source->statements.items + source->statements.count;
    for (const struct statement *next = first + 1;
         next < end && last->end < first->end + LONGEST_INSTRUCTION; next++) {
        if (next->start == next->end)
            continue;
        if (next->fault || !((last->kind == STATEMENT_DATA && next->kind == STATEMENT_DATA) ||
                             has_only_prefixes(last, bytes)))
            break;
        last = next;
    }
    return last->end;
}

static bool add_rows(struct source *source, const struct statement *statement, const uint8_t *bytes,
                     uint64_t *at)
{
    uint64_t limit = *at < statement->end ? decoding_limit(source, statement, bytes) : 0;
    while (*at < statement->end) {
        struct loop_row *row = listing_add_row(source->listing, bytes + *at, limit - *at, *at);
        if (!row)
            return false;
        row->line = statement->line;
        row->is_intel = statement->dialect == DIALECT_INTEL;
        if (statement->fault) {
            row->is_bad = true;
            row->text = statement->fault;
        } else if (!row->is_bad && statement->kind == STATEMENT_INSTRUCTION && statement->text &&
                   *at == statement->start && *at + row->size == statement->end) {
            loop_clean_text(statement->text);
            row->text = statement->text;
        }
        *at += row->size;
    }
    return true;
}

static int fill_listing(struct source *source, const struct elf_code *code, struct error *error)
{
    struct listing *listing = source->listing;
    const struct code_section *section = place_statements(source, code);
    uint64_t at = 0;
    for (size_t index = 0; section && index < source->statements.count; index++) {
        const struct statement *statement = &source->statements.items[index];
        struct listing_label label = {statement->text, listing->rows.count, statement->line,
                                      statement->label_kind};
        if ((statement->kind == STATEMENT_LABEL && statement->text && statement->head == index &&
             !array_push(&listing->labels, label)) ||
            !add_rows(source, statement, section->bytes, &at))
            return error_no_memory(error);
    }
    return 0;
}

int source_assemble(struct source *source, struct error *error)
{
    struct loop_bytes object = {0}, messages = {0};
    struct elf_code code = {0};
    bool failed =
        make_object(source, &object, &messages, error) ||
        elf_code_open(&code, object.items, object.count, "the assembler's output", error) ||
        fill_listing(source, &code, error);
    elf_code_close(&code);
    array_free(&object);
    array_free(&messages);
    return failed ? -1 : 0;
}
