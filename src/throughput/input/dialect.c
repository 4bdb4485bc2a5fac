#include "throughput/input/dialect.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

/* Such as "xmm12" or "r8d", for the stems "xmm " or "r " and the endings "d ". */
static bool is_numbered(const char *word, size_t length, const char *stems, const char *endings)
{
    size_t stem = 0;
    while (stem < length && isalpha((unsigned char)word[stem]))
        stem++;
    size_t digits = strspn(word + stem, DIGITS), rest = length - stem - digits;
    return digits >= 1 && digits <= 2 && is_word_in(word, stem, stems) &&
           (rest == 0 || is_word_in(word + stem + digits, rest, endings));
}

static bool is_x86_register(const char *word, size_t length)
{
    return is_numbered(word, length, "r xmm ymm zmm mm tmm ", "d w b ") ||
           is_word_in(word, length,
                      "rax rbx rcx rdx rsi rdi rbp rsp rip eax ebx ecx edx esi edi ebp esp "
                      "ax bx cx dx si di bl cl dl ah sil dil st ptr ");
}

static bool is_a64_register(const char *word, size_t length)
{
    size_t name = strcspn(word, ".");
    if (name < length)
        return is_numbered(word, name, "v z p ", "");
    return is_numbered(word, length, "x w ", "") ||
           (word[length] == ',' && is_numbered(word, length, "b h s d q v ", ""));
}

static bool starts_comment(const char *at)
{
    return (at[0] == '#' && !isdigit((unsigned char)at[1]) && at[1] != '-') || at[0] == '"' ||
           (at[0] == '/' && (at[1] == '/' || at[1] == '*')) || at[0] == ';' || at[0] == '<';
}

/* The first word is no operand, and might be the mnemonic `bl`. */
static void vote_on_line(char *line, struct dialect_votes *votes)
{
    bool is_first = true;
    for (const char *at = line; *at && !starts_comment(at);) {
        size_t length = symbol_length(at);
        if (!length || (is_first && at[length] == ':')) {
            at += length + 1;
            continue;
        }
        if (is_first && *at == '.') {
            votes->has_directive |= is_word_in(at, length, ".intel_syntax .att_syntax ");
            return;
        }
        if (!is_first && at[-1] == '%')
            votes->att += !votes->has_directive && isalpha((unsigned char)*at);
        else if (!is_first && is_x86_register(at, length))
            votes->intel += !votes->has_directive;
        else if (!is_first)
            votes->a64 += is_a64_register(at, length);
        is_first = false;
        at += length;
    }
}

struct dialect_votes dialect_vote(const char *text)
{
    struct dialect_votes votes = {0};
    while (*text) {
        char line[200];
        const char *start = text;
        size_t length = text_line_length(start, &text);
        length = length < sizeof line ? length : sizeof line - 1;
        *(char *)mempcpy(line, start, length) = '\0';
        vote_on_line(line, &votes);
    }
    return votes;
}

/* `x@GOTPCREL` becomes a symbol of its own, as do the names of Microsoft's compiler. */
static void put_symbol(enum dialect dialect, const char *word, size_t length, bool in_lower_case,
                       FILE *out)
{
    for (size_t at = 0; at < length; at++) {
        bool is_odd = word[at] == '@' || word[at] == '?' ||
                      (word[at] == '$' && dialect == DIALECT_INTEL && length > 1);
        putc_unlocked(is_odd          ? '_'
                      : in_lower_case ? tolower((unsigned char)word[at])
                                      : word[at],
                      out);
    }
}

/* GNU as would read NASM's `qword [rax]` as [rax+8], and does not know `0FFh`. */
static bool put_intel_word(const char *word, size_t length, FILE *out)
{
    const char *next = word + length + (word[length] == ' ');
    if (*next == '[' &&
        is_word_in(word, length, "byte word dword qword tbyte oword xmmword ymmword zmmword "))
        return fprintf(out, "%.*s ptr", (int)length, word);
    if (isdigit((unsigned char)*word) && (word[length - 1] | 0x20) == 'h')
        return fprintf(out, "0x%.*s", (int)length - 1, word);
    return false;
}

/* Apple writes `_x@PAGEOFF`, and `fadd.2d v0, v1, v2` with the lanes on the mnemonic. */
static bool put_apple_word(const char *word, size_t length, const char *lanes, FILE *out)
{
    const char *at = memchr(word, '@', length);
    if (at && is_word_in(at, word + length - at, "@PAGEOFF @GOTPAGEOFF @TLVPPAGEOFF "))
        return fprintf(out, ":lo12:%.*s", (int)(at - word), word);
    if (!lanes || !is_numbered(word, length, "v ", ""))
        return false;
    const char *element = word[length] == '[' ? lanes + strspn(lanes, DIGITS) : lanes;
    return fprintf(out, "%.*s.%.*s", (int)length, word, (int)strcspn(element, " "), element);
}

/* Writes the mnemonic if it has Apple's lanes, and returns those; otherwise NULL. */
static const char *put_apple_mnemonic(const char *statement, FILE *out)
{
    size_t length = symbol_length(statement), name = strcspn(statement, ".");
    if (name >= length ||
        !is_word_in(statement + name + 1, length - name - 1, "8b 16b 4h 8h 2s 4s 1d 2d b h s d "))
        return NULL;
    fprintf(out, "%.*s", (int)name, statement);
    return statement + name + 1;
}

static bool is_local_reference(const char *word, size_t length)
{
    return length > 1 && strspn(word, DIGITS) == length - 1;
}

static void put_words(enum dialect dialect, const char *at, const char *lanes, FILE *out)
{
    bool is_in_braces = false, is_quoted = false;
    while (*at) {
        size_t length = is_quoted ? 0 : symbol_length(at);
        if (!length) {
            is_in_braces = *at == '{' || (is_in_braces && *at != '}');
            is_quoted ^= *at == '"';
            if ((*at == '\\' || *at == '\'') && at[1])
                putc_unlocked(*at++, out);
            putc_unlocked(*at++, out);
            continue;
        }
        if (!(dialect == DIALECT_INTEL && put_intel_word(at, length, out)) &&
            !(dialect == DIALECT_A64 && put_apple_word(at, length, lanes, out)))
            put_symbol(dialect, at, length,
                       (is_in_braces && dialect != DIALECT_A64) || is_local_reference(at, length),
                       out);
        at += length;
    }
}

/* Compiler Explorer shows `call f(int)`. */
static bool is_call_of_demangled(const char *statement, size_t length)
{
    const char *operand = statement + length;
    return is_word_in(statement, length, "call callq jmp bl b ") && strchr(operand, '(') &&
           !strpbrk(operand, "%\\") && operand[1] != '*' && !strcasestr(operand, " ptr ");
}

/* Disassemblers show the prefixes of a long NOP in a way that the assembler refuses. */
static const char *skip_padding_prefixes(const char *statement)
{
    const char *at = statement;
    for (size_t length;
         is_word_in(at, length = strcspn(at, " "), "data16 data32 cs ") && at[length];)
        at += length + 1;
    return strncasecmp(at, "nop", 3) == 0 ? at : statement;
}

void dialect_translate(enum dialect dialect, const char *statement, FILE *out)
{
    statement = skip_padding_prefixes(statement);
    size_t length = symbol_length(statement);
    const char *lanes = dialect == DIALECT_A64 ? put_apple_mnemonic(statement, out) : NULL;
    if (!lanes && is_call_of_demangled(statement, length))
        fprintf(out, "%.*s .Lsonde_elsewhere", (int)length, statement);
    else
        put_words(dialect, lanes ? statement + length : statement, lanes, out);
}
