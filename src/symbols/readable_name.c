/* The demangler gives one string, so its structure has to be found again. To that end we make its
 * "outline": a copy of equal length in which operator names and everything between brackets are
 * blotted out. Any space, "::" or bracket still to be seen there is at the top level:
 *
 *     bool ns::operator< <int>(A<int>, int) const
 *     bool ns::__________<___>(___________) const
 */
#include "symbols/readable_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "symbols/symbols.h"

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* Applied in order. None makes a name longer. */
static const struct {
    const char *spelt, *written;
} abbreviations[] = {
    {"std::__cxx11::", "std::"},
    {"std::__1::", "std::"},
    {"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
    {"std::basic_string_view<char, std::char_traits<char> >", "std::string_view"},
    {"std::basic_ostream<char, std::char_traits<char> >", "std::ostream"},
    {"std::basic_istream<char, std::char_traits<char> >", "std::istream"},
    {"std::string >", "std::string>"},
    {"std::string_view >", "std::string_view>"},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void cut(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

static void abbreviate(char *name)
{
    for (char *tag = name, *end; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        cut(tag, end + 1);
    for (size_t i = 0; i < LENGTH_OF(abbreviations); i++) {
        const char *spelt = abbreviations[i].spelt, *written = abbreviations[i].written;
        for (char *found = name; (found = strstr(found, spelt));)
            cut(mempcpy(found, written, strlen(written)), found + strlen(spelt));
    }
}

/* How much of what follows the word "operator" belongs to the name. */
static size_t operator_length(const char *text)
{
    if (starts_with(text, "()") || starts_with(text, "[]"))
        return 2;
    if (text[0] == ' ' || text[0] == '"')
        return strcspn(text, "(");
    size_t length = strspn(text, "<");
    length += strspn(text + length, ">=!+-*/%&|^~,");
    return length + starts_with(text + length, " <");
}

static void blot_operators(char *outline)
{
    for (char *word = outline; (word = strstr(word, "operator"));) {
        bool starts_word =
            word == outline || !(isalnum((unsigned char)word[-1]) || word[-1] == '_');
        word += strlen("operator");
        if (starts_word)
            memset(word, '_', operator_length(word));
    }
    /* The scope of a lambda in a const member function. */
    for (char *space = outline; (space = strstr(space, " const::"));)
        *space = '_';
}

/* Goes backwards, so that an expression in a return type cannot upset what follows it. Between
 * round brackets, '<' and '>' may be comparisons and are not counted. */
static void blot_brackets(char *outline)
{
    int round = 0, angle = 0;
    for (size_t i = strlen(outline); i-- > 0;) {
        char letter = outline[i];
        round -= round > 0 && strchr("([{", letter);
        angle -= round == 0 && angle > 0 && letter == '<';
        if (round > 0 || angle > 0)
            outline[i] = '_';
        angle += round == 0 && letter == '>';
        round += strchr(")]}", letter) != NULL;
    }
}

static char *make_outline(const char *name)
{
    char *outline = strdup(name);
    if (outline) {
        blot_operators(outline);
        blot_brackets(outline);
    }
    return outline;
}

static size_t length_before_parameters(const char *outline)
{
    const char *bracket = strrchr(outline, '(');
    return bracket && !strstr(bracket, "::") ? (size_t)(bracket - outline) : strlen(outline);
}

static void remove_return_type(char *name)
{
    char *outline = make_outline(name);
    const char *space = outline ? memrchr(outline, ' ', length_before_parameters(outline)) : NULL;
    if (space)
        cut(name, name + (space - outline) + 1);
    free(outline);
}

/* Rust borrows the C++ scheme, and ends each name with "::h" and sixteen hexadecimal digits. */
static void remove_rust_hash(char *name)
{
    enum { DIGITS = 16 };
    char *last = strrchr(name, ':');
    if (last && last > name && starts_with(last - 1, "::h") && strlen(last + 2) == DIGITS &&
        strspn(last + 2, "0123456789abcdef") == DIGITS)
        last[-1] = '\0';
}

static char *cxx_name(const char *symbol)
{
    char *name = __cxa_demangle(symbol, NULL, NULL, NULL);
    if (!name)
        return strdup(symbol);
    abbreviate(name);
    remove_rust_hash(name);
    /* These begin with words such as "non-virtual thunk to". */
    if (!starts_with(symbol, "_ZT") && !starts_with(symbol, "_ZG"))
        remove_return_type(name);
    return name;
}

/* __module_MOD_procedure */
static char *gfortran_name(const char *symbol)
{
    char *name;
    const char *module = symbol + 2, *mark = strstr(module, "_MOD_");
    return asprintf(&name, "%.*s::%s", (int)(mark - module), module, mark + 5) < 0 ? NULL : name;
}

/* _Q, then lower-case names, each after a capital: Module, Submodule, host Function, Procedure. */
static char *flang_name(const char *symbol)
{
    char *name = calloc(2, strlen(symbol)), *end = name;
    for (const char *letter = symbol + 2; name && *letter; letter++) {
        if (!isupper((unsigned char)*letter))
            *end++ = *letter;
        else if (end > name && end[-1] != ':')
            end = stpcpy(end, "::");
    }
    return name;
}

static bool is_gfortran(const char *symbol)
{
    return starts_with(symbol, "__") && islower((unsigned char)symbol[2]) &&
           strstr(symbol, "_MOD_");
}

static bool is_flang(const char *symbol)
{
    return starts_with(symbol, "_Q") && symbol[2] && strchr("MFP", symbol[2]) &&
           strchr(symbol, 'P');
}

bool is_mangled(const char *symbol)
{
    return starts_with(symbol, "_Z") || is_gfortran(symbol) || is_flang(symbol);
}

char *readable_name(const char *symbol, size_t length, bool is_fortran)
{
    char *plain = strndup(symbol, length);
    if (!plain)
        return NULL;
    if (!is_mangled(plain)) {
        if (is_fortran && length > 1 && islower((unsigned char)plain[0]) &&
            plain[length - 1] == '_')
            plain[length - 1] = '\0';
        return plain;
    }
    char *name = starts_with(plain, "_Z") ? cxx_name(plain)
                 : is_gfortran(plain)     ? gfortran_name(plain)
                                          : flang_name(plain);
    free(plain);
    return name;
}

/* A name with brackets or stars in it may be given just as it was printed. */
static bool matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

static bool matches_in_any_scope(const char *pattern, const char *name, const char *outline)
{
    for (const char *scope = outline; (scope = strstr(scope, "::")); scope += 2)
        if (matches(pattern, name + (scope - outline) + 2))
            return true;
    return matches(pattern, name);
}

static void remove_template_arguments(char *name, char *outline)
{
    for (char *open = outline, *close; (open = strchr(open, '<')) && (close = strchr(open, '>'));) {
        char *start = name + (open - outline);
        cut(start > name && start[-1] == ' ' && !close[1] ? start - 1 : start,
            name + (close - outline) + 1);
        cut(open, close + 1);
    }
}

static bool matches_shortened(const char *pattern, char *name, char *outline)
{
    if (matches_in_any_scope(pattern, name, outline))
        return true;
    if (strchr(outline, '@'))
        return false; /* the stub f(int)@plt is not f */
    size_t length = length_before_parameters(outline);
    name[length] = outline[length] = '\0';
    if (matches_in_any_scope(pattern, name, outline))
        return true;
    remove_template_arguments(name, outline);
    return matches_in_any_scope(pattern, name, outline);
}

bool symbols_name_matches(const char *pattern, const char *name, const char *symbol_or_null)
{
    if (symbol_or_null && matches(pattern, symbol_or_null))
        return true;
    if (!strpbrk(name, ":(<"))
        return matches(pattern, name);
    char *copy = strdup(name), *outline = make_outline(name);
    bool found = copy && outline && matches_shortened(pattern, copy, outline);
    free(copy);
    free(outline);
    return found;
}
