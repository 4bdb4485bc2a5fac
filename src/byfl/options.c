#include "byfl/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

enum { LEAST_LINE_SIZE = 4, MOST_LINE_SIZE = 1 << 16, MOST_SET_BITS = 20 };

static const struct {
    const char *name;
    unsigned flags;
} switches[] = {
    {"by-func", BYFL_BY_FUNC},
    {"call-stack", BYFL_CALL_STACK},
    {"every-bb", BYFL_EVERY_BB},
    {"types", BYFL_TYPES},
    {"inst-mix", BYFL_INST_MIX},
    {"inst-deps", BYFL_INST_DEPS},
    {"vectors", BYFL_VECTORS},
    {"unique-bytes", BYFL_UNIQUE_BYTES},
    {"mem-footprint", BYFL_MEM_FOOTPRINT | BYFL_UNIQUE_BYTES},
    {"strides", BYFL_STRIDES},
    {"data-structs", BYFL_DATA_STRUCTS},
    {"cache-model", BYFL_CACHE_MODEL},
    {"thread-safe", 0}, /* every run is */
};

/* One word, taken apart. */
struct option_word {
    const char *whole, *name;
    size_t name_length;
    const char *value; /* or NULL */
};

static const char *after_prefix(const char *word)
{
    word += word[0] == '-' && word[1] == '-';
    return strncmp(word, "-bf-", 4) == 0 ? word + 4 : NULL;
}

bool byfl_is_option(const char *word)
{
    return after_prefix(word);
}

static bool is_named(const struct option_word *word, const char *name)
{
    return strlen(name) == word->name_length && memcmp(word->name, name, word->name_length) == 0;
}

static int refuse(const struct option_word *word, const char *wanted, struct error *error)
{
    return error_set(error, "'%s': -bf-%.*s takes %s", word->whole, (int)word->name_length,
                     word->name, wanted);
}

static int take_number(const struct option_word *word, uint64_t least, uint64_t most,
                       uint64_t *number, struct error *error)
{
    const char *digits = word->value ?: "";
    errno = 0;
    *number = strtoull(digits, NULL, 10);
    if (*digits && !digits[strspn(digits, "0123456789")] && !errno && *number >= least &&
        *number <= most)
        return 0;
    char wanted[96];
    snprintf(wanted, sizeof wanted, "'=' and a whole number from %" PRIu64 " to %" PRIu64, least,
             most);
    return refuse(word, wanted, error);
}

static int take_line_size(const struct option_word *word, uint64_t *bytes, struct error *error)
{
    if (take_number(word, LEAST_LINE_SIZE, MOST_LINE_SIZE, bytes, error))
        return -1;
    return *bytes & (*bytes - 1) ? refuse(word, "a power of two", error) : 0;
}

/* Byfl recommends 2^64 - 1 for a single row, which is more than a profile stores or a run reaches.
 */
static int take_merge(const struct option_word *word, uint64_t *blocks, struct error *error)
{
    int result = take_number(word, 1, UINT64_MAX, blocks, error);
    *blocks = *blocks < INT64_MAX ? *blocks : INT64_MAX;
    return result;
}

static int take_reuse(const struct option_word *word, unsigned *flags, struct error *error)
{
    if (!word->value || strcmp(word->value, "loads,stores") == 0 ||
        strcmp(word->value, "stores,loads") == 0)
        *flags |= BYFL_REUSE_DIST;
    else if (strcmp(word->value, "loads") == 0)
        *flags |= BYFL_REUSE_LOADS;
    else if (strcmp(word->value, "stores") == 0)
        *flags |= BYFL_REUSE_STORES;
    else
        return refuse(word, "'loads', 'stores' or 'loads,stores'", error);
    return 0;
}

static int take_text(const struct option_word *word, const char **text, struct error *error)
{
    *text = word->value;
    return *text && **text ? 0 : refuse(word, "'=' and a value", error);
}

static int take_disable(const struct option_word *word, bool *is_disabled, struct error *error)
{
    *is_disabled = word->value && strcmp(word->value, "byfl") == 0;
    return *is_disabled || (word->value && strcmp(word->value, "none") == 0)
               ? 0
               : refuse(word, "'none' or 'byfl'", error);
}

static int take_word(struct byfl_options *options, const struct option_word *word,
                     struct error *error)
{
    for (size_t i = 0; i < LENGTH_OF(switches); i++) {
        if (is_named(word, switches[i].name)) {
            options->flags |= switches[i].flags;
            return word->value ? refuse(word, "no value", error) : 0;
        }
    }
    if (is_named(word, "reuse-dist"))
        return take_reuse(word, &options->flags, error);
    if (is_named(word, "merge-bb"))
        return take_merge(word, &options->merge_bb, error);
    if (is_named(word, "max-rdist"))
        return take_number(word, 1, UINT64_MAX, &options->max_rdist, error);
    if (is_named(word, "line-size"))
        return take_line_size(word, &options->line_size, error);
    if (is_named(word, "max-set-bits"))
        return take_number(word, 1, MOST_SET_BITS, &options->max_set_bits, error);
    if (is_named(word, "include"))
        return take_text(word, &options->include, error);
    if (is_named(word, "exclude"))
        return take_text(word, &options->exclude, error);
    if (is_named(word, "libdir"))
        return take_text(word, &options->libdir, error);
    if (is_named(word, "plugin"))
        return take_text(word, &options->plugin, error);
    if (is_named(word, "disable"))
        return take_disable(word, &options->is_disabled, error);
    if (!is_named(word, "verbose"))
        return error_set(error, "unknown option '%s'", word->whole);
    options->is_verbose = true;
    return word->value ? refuse(word, "no value", error) : 0;
}

int byfl_options_take(struct byfl_options *options, const char *word, struct error *error)
{
    const char *name = after_prefix(word);
    if (!name)
        return error_set(error, "'%s' is not a -bf- option", word);
    size_t length = strcspn(name, "=");
    struct option_word parts = {word, name, length, name[length] ? name + length + 1 : NULL};
    return take_word(options, &parts, error);
}

int byfl_options_check(const struct byfl_options *options, struct error *error)
{
    if (options->flags & BYFL_CALL_STACK && !(options->flags & BYFL_BY_FUNC))
        return error_set(error, "-bf-call-stack needs -bf-by-func");
    if (options->include && options->exclude)
        return error_set(error, "-bf-include and -bf-exclude cannot be used together");
    return 0;
}

__attribute__((format(printf, 2, 3))) static void add(struct byfl_text *words, const char *format,
                                                      ...)
{
    size_t length = strlen(words->text);
    if (length)
        words->text[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + length, sizeof words->text - length, format, arguments);
    va_end(arguments);
}

/* NULL for both kinds. */
static const char *reused_kind(unsigned flags)
{
    flags &= BYFL_REUSE_DIST;
    return flags == BYFL_REUSE_LOADS ? "loads" : flags == BYFL_REUSE_STORES ? "stores" : NULL;
}

static bool forgets(const struct byfl_options *options)
{
    return options->flags & BYFL_REUSE_DIST && options->max_rdist <= INT64_MAX;
}

struct byfl_text byfl_options_canonical(const struct byfl_options *options)
{
    const struct byfl_options usual = BYFL_DEFAULT_OPTIONS;
    const unsigned flags = options->flags;
    struct byfl_text words = {""};
    for (size_t i = 0; i < LENGTH_OF(switches); i++)
        if (switches[i].flags && (flags & switches[i].flags) == switches[i].flags &&
            !(switches[i].flags == BYFL_UNIQUE_BYTES && flags & BYFL_MEM_FOOTPRINT))
            add(&words, "-bf-%s", switches[i].name);
    if (flags & BYFL_EVERY_BB && options->merge_bb != usual.merge_bb)
        add(&words, "-bf-merge-bb=%" PRIu64, options->merge_bb);
    if (reused_kind(flags))
        add(&words, "-bf-reuse-dist=%s", reused_kind(flags));
    else if (flags & BYFL_REUSE_DIST)
        add(&words, "-bf-reuse-dist");
    if (forgets(options))
        add(&words, "-bf-max-rdist=%" PRIu64, options->max_rdist);
    if (flags & BYFL_CACHE_MODEL && options->line_size != usual.line_size)
        add(&words, "-bf-line-size=%" PRIu64, options->line_size);
    if (flags & BYFL_CACHE_MODEL && options->max_set_bits != usual.max_set_bits)
        add(&words, "-bf-max-set-bits=%" PRIu64, options->max_set_bits);
    return words;
}

static void add_memory_analyses(const struct byfl_options *options, struct byfl_text *words)
{
    const unsigned flags = options->flags;
    if (flags & BYFL_UNIQUE_BYTES)
        add(words, flags & BYFL_STRIDES ? "--footprint-sites" : "--footprint");
    if (flags & BYFL_REUSE_DIST)
        add(words, "--line-bytes=1 --reuse-shared --reuse-accesses=%s",
            reused_kind(flags) ?: "both");
    if (forgets(options))
        add(words, "--reuse-window=%" PRIu64, options->max_rdist);
    if (flags & BYFL_STRIDES)
        add(words, "--pattern-sites=0 --word-strides");
    if (flags & BYFL_DATA_STRUCTS)
        add(words, "--object-records");
    if (flags & BYFL_CACHE_MODEL)
        add(words,
            "--cache-levels=%" PRIu64 ":8 --cache-line-bytes=%" PRIu64 " --sweep-set-bits=%" PRIu64
            " --sweep-ways=all",
            512 * options->line_size, options->line_size, options->max_set_bits);
}

struct byfl_text byfl_options_analyses(const struct byfl_options *options)
{
    struct byfl_text words = {""};
    if (options->flags & BYFL_EVERY_BB)
        add(&words, "--merge-blocks=%" PRIu64, options->merge_bb);
    if (options->flags & BYFL_CALL_STACK)
        add(&words, options->flags & BYFL_UNIQUE_BYTES ? "--path-blocks --path-footprint"
                                                       : "--path-blocks");
    add_memory_analyses(options, &words);
    return words;
}

struct byfl_text byfl_describe_build(bool is_byfl, const struct byfl_options *options)
{
    struct byfl_text canonical = byfl_options_canonical(options), words = {""};
    if (is_byfl)
        add(&words, "in Byfl mode with %s", canonical.text[0] ? canonical.text : "no -bf- options");
    else
        add(&words, "by sonde cc");
    return words;
}
