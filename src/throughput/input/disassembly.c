/*
 * Reads what objdump, llvm-objdump and gdb print. If the listing has bytes, they are the code.
 * Otherwise its instructions are assembled, with a label for each address.
 */
#include "throughput/input/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

enum { MAX_LINE_BYTES = 32 };

struct entry {
    uint64_t address;
    uint8_t bytes[MAX_LINE_BYTES];
    size_t size;
    size_t text; /* where the instruction starts in the line */
};

static const char *read_bytes(const char *at, struct entry *entry)
{
    for (size_t digits; entry->size + 4 <= MAX_LINE_BYTES; at += digits + (at[digits] == ' ')) {
        digits = strspn(at, HEX_DIGITS);
        if ((digits != 2 && digits != 8) || (at[digits] && !isspace((unsigned char)at[digits])))
            break;
        if (!entry->size && strncasecmp(at, "dc ", 3) == 0 && strspn(at + 3, HEX_DIGITS) != 2)
            break; /* AArch64's `dc zva` */
        unsigned long value = strtoul(at, NULL, 16);
        for (size_t count = digits / 2; count > 0; count--, value >>= 8)
            entry->bytes[entry->size++] = value;
    }
    return at;
}

/* "  4f0:  48 01 d8  add ..." or "=> 0x4f0 <+16>:  add ...". */
static bool read_entry(const char *line, struct entry *entry)
{
    char *at = (char *)line + strspn(line, " \t=>");
    if (!isxdigit((unsigned char)*at))
        return false;
    *entry = (struct entry){.address = strtoull(at, &at, 16)};
    if (at[0] == ' ' && at[1] == '<') {
        at += strcspn(at, ">\r\n");
        at += *at == '>';
    }
    if (at[0] != ':' || !isblank((unsigned char)at[1]))
        return false;
    const char *text = read_bytes(at + 1 + strspn(at + 1, BLANKS), entry);
    entry->text = text + strspn(text, BLANKS) - line;
    return strncmp(line + entry->text, "R_", 2) != 0;
}

/* The length of the name in "00000000000004f0 <name>:", or 0. */
static size_t read_heading(const char *line, size_t length, size_t *name)
{
    size_t blanks = strspn(line, BLANKS), digits = strspn(line + blanks, HEX_DIGITS);
    while (length && isblank((unsigned char)line[length - 1]))
        length--;
    *name = blanks + digits + 2;
    if (digits < 8 || length <= *name + 2 || strncmp(line + *name - 2, " <", 2) != 0 ||
        strncmp(line + length - 2, ">:", 2) != 0)
        return 0;
    return length - 2 - *name;
}

/* A line with an address may also be assembly with a numbered label, but most lines are not. */
bool is_disassembly(const char *text)
{
    size_t entries = 0, with_bytes = 0, others = 0, name;
    bool has_heading = false;
    for (const char *line = text; *line; line = text) {
        size_t length = text_line_length(line, &text);
        struct entry entry;
        bool is_entry = read_entry(line, &entry) && entry.text <= length;
        has_heading |= read_heading(line, length, &name) > 0;
        with_bytes += is_entry && entry.size > 1;
        entries += is_entry;
        others += !is_entry && !strchr("#/;\r\n", line[strspn(line, BLANKS)]);
    }
    return entries && (has_heading || with_bytes || (entries >= 2 && entries > 2 * others));
}

struct reader {
    struct source source;
    bool has_bytes;
    uint32_t line;

    /* With bytes: the instruction so far, since objdump goes on in the next line after seven. */
    struct entry pending;
    char *pending_text;
    uint32_t pending_line;

    /* Without: the number of times that addresses have started anew. */
    unsigned part;
    uint64_t last_address;
};

static bool flush_pending(struct reader *reader)
{
    const struct entry *entry = &reader->pending;
    for (size_t at = 0; at < entry->size;) {
        struct loop_row *row = listing_add_row(reader->source.listing, entry->bytes + at,
                                               entry->size - at, entry->address + at);
        if (!row)
            return false;
        row->line = reader->pending_line;
        if (!row->is_bad && row->size == entry->size && *reader->pending_text)
            row->text = reader->pending_text;
        at += row->size;
    }
    reader->pending.size = 0;
    return true;
}

static bool add_with_bytes(struct reader *reader, const struct entry *entry, char *text)
{
    struct entry *pending = &reader->pending;
    if (!*text && pending->size && pending->size + entry->size <= MAX_LINE_BYTES) {
        memcpy(pending->bytes + pending->size, entry->bytes, entry->size);
        pending->size += entry->size;
        return true;
    }
    if (!flush_pending(reader))
        return false;
    loop_clean_text(text);
    *pending = *entry;
    reader->pending_text = text;
    reader->pending_line = reader->line;
    return true;
}

static bool add_statement(struct reader *reader, struct statement statement)
{
    statement.dialect = reader->source.first_dialect;
    statement.line = reader->line;
    statement.head = reader->source.statements.count;
    return array_push(&reader->source.statements, statement);
}

/* From malloc: the text with a label for the address in place of the part from `start` to `end`. */
static char *with_label(const struct reader *reader, const char *text, size_t start, size_t end,
                        size_t length, uint64_t address)
{
    char *code;
    return asprintf(&code, "%.*s.L%u_%" PRIx64 "%.*s", (int)start, text, reader->part, address,
                    (int)(length - end), text + end) < 0
               ? NULL
               : code;
}

/* Whether the last operand, which starts at `operand`, is an address in the code. */
static bool ends_with_target(enum dialect dialect, const char *text, size_t operand, size_t length)
{
    size_t prefix = strncasecmp(text + operand, "0x", 2) == 0 ? 2 : 0;
    if (!operand || operand + prefix + strspn(text + operand + prefix, HEX_DIGITS) != length)
        return false;
    if (text[length])
        return true; /* "<name+0x10>" follows */
    if (dialect == DIALECT_A64)
        return is_word_in(text, strcspn(text, ". "), "b bl bc cbz cbnz tbz tbnz adr adrp ldr ");
    if (is_word_in(text, strcspn(text, " "), "bnd cs ds "))
        text += strcspn(text, " ") + 1;
    return (*text | 0x20) == 'j' ||
           is_word_in(text, strcspn(text, " "), "call callq loop loope loopne xbegin ");
}

/* From malloc. The comment has the address of an operand that is relative to rip. */
static char *code_for(const struct reader *reader, const char *text, const char *comment)
{
    size_t length = strcspn(text, "<");
    length -= length && text[length - 1] == ' ';
    const char *blank = memrchr(text, ' ', length), *rip = strcasestr(text, "rip");
    size_t operand = blank ? blank + 1 - text : 0;
    if (ends_with_target(reader->source.first_dialect, text, operand, length))
        return with_label(reader, text, operand, length, length,
                          strtoull(text + operand, NULL, 16));
    uint64_t address = comment ? strtoull(comment, NULL, 16) : 0;
    size_t start = rip ? (size_t)(rip - text) : length;
    if (!address || start < 2 || start >= length)
        return strndup(text, length);
    if (rip[-1] == '[' && rip[3] == '+' && strchr(rip, ']') && !text[length])
        return with_label(reader, text, start + 4, strchr(rip, ']') - text, length, address);
    if (rip[-1] != '%')
        return strndup(text, length);
    size_t end = start -= 2;
    while (start && strchr(HEX_DIGITS "xX-", text[start - 1]))
        start--;
    return with_label(reader, text, start, end, length, address);
}

static bool add_without_bytes(struct reader *reader, uint64_t address, char *text,
                              const char *comment)
{
    struct listing *listing = reader->source.listing;
    reader->part += address <= reader->last_address;
    reader->last_address = address;
    const char *label = listing_keep(listing, with_label(reader, "", 0, 0, 0, address));
    const char *code = listing_keep(listing, code_for(reader, text, comment));
    struct statement instruction = {.kind = STATEMENT_INSTRUCTION, .text = text, .code = code};
    /* The assembler would take these for the ends of statements, and for directives. */
    if (code && (strpbrk(code, ";\"'") || strstr(code, "/*") ||
                 (*code == '.' && !is_word_in(code, symbol_length(code), ".inst .word .byte "))))
        instruction.fault = "this is no instruction";
    return label && code &&
           add_statement(reader, (struct statement){.kind = STATEMENT_LABEL, .code = label}) &&
           add_statement(reader, instruction);
}

static bool add_heading(struct reader *reader, char *name)
{
    struct listing *listing = reader->source.listing;
    enum label_kind kind = *name == '.' ? LABEL_LOCAL : LABEL_NAMED;
    if (!reader->has_bytes)
        return add_statement(
            reader, (struct statement){.kind = STATEMENT_LABEL, .label_kind = kind, .text = name});
    if (!flush_pending(reader))
        return false;
    struct listing_label label = {name, listing->rows.count, reader->line, kind};
    return array_push(&listing->labels, label);
}

/* Ends the instruction where its comment starts, and returns that, or NULL. */
static char *cut_comment(enum dialect dialect, char *text)
{
    char *comment = dialect == DIALECT_A64 ? strstr(text, "//") : strchr(text, '#');
    if (comment)
        *comment++ = '\0';
    return comment;
}

static bool read_line(struct reader *reader, char *line, struct error *error)
{
    struct listing *listing = reader->source.listing;
    struct entry entry;
    size_t name, length = read_heading(line, strlen(line), &name);
    if (length) {
        line[name + length] = '\0';
        return add_heading(reader, line + name);
    }
    if (!read_entry(line, &entry) || (reader->has_bytes && !entry.size)) {
        char first = line[strspn(line, BLANKS)];
        if (strchr("#/;", first))
            return !listing_add_comment(listing, line, reader->line, error);
        return strstr(line, " R_") || array_push(&listing->stray_lines, reader->line);
    }
    char *text = line + entry.text, *comment = cut_comment(reader->source.first_dialect, text);
    if (comment && listing_add_comment(listing, comment, reader->line, error))
        return false;
    text_squeeze(text);
    return reader->has_bytes ? add_with_bytes(reader, &entry, text)
                             : add_without_bytes(reader, entry.address, text, comment);
}

static bool has_bytes(const char *text)
{
    struct entry entry;
    for (const char *line = text; *line; line = text)
        if (text_line_length(line, &text) && read_entry(line, &entry) && entry.size)
            return true;
    return false;
}

static int read_lines(struct reader *reader, char *text, struct error *error)
{
    struct listing *listing = reader->source.listing;
    if (strstr(text, "file format elf32-i386"))
        return error_set(error, "%s is 32-bit code", listing->input->name);
    for (char *line; (line = text_cut_line(&text));) {
        listing->line_count = ++reader->line;
        if (!read_line(reader, line, error))
            return error_no_memory(error);
    }
    if (reader->has_bytes)
        return flush_pending(reader) ? 0 : error_no_memory(error);
    return source_assemble(&reader->source, error);
}

int listing_read_disassembly(struct listing *listing, char *text, struct error *error)
{
    struct reader reader = {.has_bytes = has_bytes(text)};
    bool failed =
        source_start(&reader.source, listing, text, error) || read_lines(&reader, text, error);
    array_free(&reader.source.statements);
    return failed ? -1 : 0;
}
