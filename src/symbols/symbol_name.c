#include "symbols/symbol_name.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

enum suffix { UNKNOWN, NUMBER, SERIAL, CLONE, SPLIT, COLD, OPENMP };

/* Only known words count, because some languages put dots in ordinary names (Go's main.main).
 * A final '*' stands for any ending. */
static const struct {
    const char *word;
    enum suffix suffix;
} suffixes[] = {
    {"cold", COLD},         {"constprop", CLONE}, {"isra", CLONE},
    {"part", SPLIT},        {"clone", CLONE},     {"localalias", CLONE},
    {"specialized", CLONE}, {"simdclone", CLONE}, {"lto_priv", SERIAL},
    {"llvm", SERIAL},       {"__uniq", SERIAL},   {"_omp_fn", OPENMP},
    {"_omp_cpyfn", OPENMP}, {"_loopfn", OPENMP},  {"omp_outlined*", OPENMP},
    {"default", CLONE},     {"resolver", CLONE},  {"ifunc", CLONE},
    {"arch_*", CLONE},      {"avx*", CLONE},      {"sse*", CLONE},
    {"ssse3", CLONE},       {"fma*", CLONE},      {"bmi*", CLONE},
    {"popcnt", CLONE},      {"mmx", CLONE},       {"xop", CLONE},
    {"aes", CLONE},         {"pclmul", CLONE},    {"_M*", CLONE},
};

static enum suffix classify(const char *word, size_t length)
{
    if (length > 0 && strspn(word, "0123456789") == length)
        return NUMBER;
    for (size_t i = 0; i < LENGTH_OF(suffixes); i++) {
        const char *known = suffixes[i].word;
        size_t fixed = strcspn(known, "*");
        if ((known[fixed] ? length >= fixed : length == fixed) && memcmp(word, known, fixed) == 0)
            return suffixes[i].suffix;
    }
    return UNKNOWN;
}

/* False unless all of `text` is suffixes. Anything may follow that of an OpenMP body. */
static bool parse_suffixes(const char *text, struct symbol_name *name)
{
    while (*text == '.') {
        const char *word = text + 1;
        text = word + strcspn(word, ".@");
        enum suffix suffix = classify(word, text - word);
        if (suffix == UNKNOWN && !name->is_openmp)
            return false;
        if (suffix == NUMBER && !name->is_clone)
            name->serial = name->serial * 31 + strtoull(word, NULL, 10) + 1;
        name->is_clone |= suffix >= CLONE;
        name->is_split |= suffix == SPLIT;
        name->is_cold |= suffix == COLD;
        name->is_openmp |= suffix == OPENMP;
    }
    return true;
}

struct symbol_name symbol_name_parse(const char *symbol)
{
    const char *version = strchrnul(symbol, '@');
    struct symbol_name whole = {.length = version - symbol,
                                .is_old_version = version[0] && version[1] != '@'};
    if (symbol[0] == '.' &&
        (strncmp(symbol, ".omp_", 5) == 0 || strncmp(symbol, ".omp.", 5) == 0)) {
        whole.is_clone = whole.is_openmp = whole.is_unclaimed = true;
        return whole;
    }
    for (const char *dot = symbol; dot < version && (dot = memchr(dot + 1, '.', version - dot));) {
        struct symbol_name name = whole;
        name.length = dot - symbol;
        if (parse_suffixes(dot, &name))
            return name;
    }
    return whole;
}

static bool is_cxx(const char *symbol, size_t length)
{
    return length > 2 && symbol[0] == '_' && symbol[1] == 'Z';
}

bool symbol_spells(const char *symbol, const char *name_or_null)
{
    if (!name_or_null)
        return false;
    if (!is_cxx(symbol, strlen(symbol)))
        return strcmp(symbol, name_or_null) == 0;
    char counted[256];
    int length = (int)strcspn(name_or_null, "<");
    snprintf(counted, sizeof counted, "%d%.*s", length, length, name_or_null);
    return strstr(symbol, counted);
}

/* `static` is spelt L before a name, an unnamed namespace _GLOBAL__N, and clang's lambdas $_N. */
bool symbol_is_program_wide(const char *symbol, size_t length)
{
    if (!is_cxx(symbol, length) || memmem(symbol, length, "_GLOBAL__N", 10) ||
        memchr(symbol, '$', length))
        return false;
    for (size_t i = 2; i + 1 < length; i++)
        if (symbol[i] == 'L' && isdigit((unsigned char)symbol[i + 1]))
            return false;
    return true;
}

bool symbol_unify_variants(char *symbol, size_t length)
{
    bool found = false;
    if (!is_cxx(symbol, length))
        return false;
    for (char *code = symbol + 2; code + 2 < symbol + length; code++) {
        if ((code[0] == 'C' || code[0] == 'D') && code[1] >= '0' && code[1] <= '5' &&
            (code[2] == 'E' || code[2] == 'I' || code[2] == 'B')) {
            code[1] = '1';
            found = true;
        }
    }
    return found;
}
