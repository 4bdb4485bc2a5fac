/* The options of --cache. A hierarchy is written as in "32K:8,1M:16,32M:16:shared". */
#include <ctype.h>
#include <string.h>

#include "analysis/cache/settings.h"
#include "analysis/choice.h"

enum { LEAST_LINE_BYTES = 4, USUAL_WAYS = 8, LONGEST_TEXT = 255 };

#define EXAMPLE "as in 32K:8,1M:16,32M:16:shared"

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static void drop_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    if (length > suffix_length && strcasecmp(text + length - suffix_length, suffix) == 0)
        text[length - suffix_length] = '\0';
}

static int take_line_bytes(void *context, const char *text, struct error *error)
{
    struct cache_settings *settings = context;
    uint64_t bytes;
    if (option_power_of_two(text, LEAST_LINE_BYTES, CACHE_MOST_LINE_BYTES, &bytes, error))
        return -1;
    settings->line_bytes = bytes;
    return 0;
}

static int take_count(const char *text, uint32_t most, uint32_t *count, struct error *error)
{
    uint64_t value;
    if (option_count(text, 1, most, &value, error))
        return -1;
    *count = value;
    return 0;
}

/* One level while it is read. */
struct draft_level {
    struct cache_geometry geometry;
    unsigned number;
    bool has_ways, has_sharing;
};

static int blame(const struct draft_level *level, const char *part, struct error *error)
{
    struct error cause = *error;
    return error_set(error, "level %u: %s: %s", level->number, part, cause.message);
}

static int read_ways(struct draft_level *level, char *field, struct error *error)
{
    level->has_ways = true;
    if (strcasecmp(field, "full") == 0) {
        level->geometry.ways = 0;
        return 0;
    }
    static const char *const suffixes[] = {"ways", "way", "w", "-"};
    for (size_t i = 0; i < LENGTH_OF(suffixes); i++)
        drop_suffix(field, suffixes[i]);
    return take_count(trim(field), CACHE_MOST_WAYS, &level->geometry.ways, error)
               ? blame(level, "ways", error)
               : 0;
}

static int read_field(struct draft_level *level, char *field, struct error *error)
{
    bool is_shared = strcasecmp(field, "shared") == 0;
    bool is_sharing = is_shared || strcasecmp(field, "private") == 0;
    if (is_sharing && !level->has_sharing) {
        level->geometry.is_shared = is_shared;
        level->has_sharing = true;
        return 0;
    }
    bool is_ways = isdigit((unsigned char)*field) || strcasecmp(field, "full") == 0;
    if (is_ways && !level->has_ways)
        return read_ways(level, field, error);
    return error_set(error,
                     "has a stray '%s' in level %u: a level is SIZE[:WAYS][:shared], " EXAMPLE,
                     field, level->number);
}

/* Skips a name such as "L1=" or "L1d:", which must be the level's own. */
static char *skip_name(char *text, unsigned number)
{
    if (tolower((unsigned char)text[0]) != 'l' || text[1] != (char)('0' + number))
        return text;
    char *rest = trim(text + 2 + (tolower((unsigned char)text[2]) == 'd'));
    return *rest == '=' || *rest == ':' ? rest + 1 : text;
}

static int read_level(struct draft_level *level, char *text, struct error *error)
{
    text = skip_name(trim(text), level->number);
    if (option_size(trim(strsep(&text, ":/")), 1, UINT64_C(1) << 40, &level->geometry.bytes, error))
        return blame(level, "size", error);
    while (text)
        if (read_field(level, trim(strsep(&text, ":/")), error))
            return -1;
    return 0;
}

/* Unless it says otherwise, a level is shared if it follows a shared one or ends a list of several.
 */
static int add_level(struct cache_settings *settings, char *text, bool is_last, struct error *error)
{
    if (settings->level_count == CACHE_MOST_LEVELS)
        return error_set(error, "takes at most %d levels", CACHE_MOST_LEVELS);
    const struct cache_geometry *above =
        settings->level_count ? &settings->levels[settings->level_count - 1] : NULL;
    struct draft_level level = {
        .geometry = {.ways = USUAL_WAYS, .is_shared = above && (above->is_shared || is_last)},
        .number = settings->level_count + 1,
    };
    if (read_level(&level, text, error))
        return -1;
    if (above && above->is_shared && !level.geometry.is_shared)
        return error_set(error, "has a private level %u after a shared one", level.number);
    if (above && level.geometry.bytes < above->bytes)
        return error_set(error,
                         "has a level %u that is smaller than level %u: commas part the levels, "
                         "from the first on, " EXAMPLE,
                         level.number, level.number - 1);
    settings->levels[settings->level_count++] = level.geometry;
    return 0;
}

static int take_levels(void *context, const char *text, struct error *error)
{
    struct cache_settings *settings = context;
    char copy[LONGEST_TEXT + 1];
    size_t length = strlen(text);
    if (length > LONGEST_TEXT)
        return error_set(error, "takes at most %d characters", LONGEST_TEXT);
    char *rest = trim(memcpy(copy, text, length + 1));
    drop_suffix(rest, ",");
    settings->level_count = 0;
    if (strcasecmp(rest, "host") == 0)
        return 0;
    while (rest) {
        char *level = strsep(&rest, ",;");
        if (add_level(settings, level, !rest, error))
            return -1;
    }
    return 0;
}

static int take_share(void *context, const char *text, struct error *error)
{
    struct cache_settings *settings = context;
    return take_count(text, 1 << 20, &settings->share, error);
}

static int take_sweep(void *context, const char *text, struct error *error)
{
    (void)text, (void)error;
    struct cache_settings *settings = context;
    settings->sweeps = true;
    return 0;
}

static int take_sweep_set_bits(void *context, const char *text, struct error *error)
{
    struct cache_settings *settings = context;
    settings->sweeps = true;
    return take_count(text, CACHE_MOST_SET_BITS, &settings->sweep_set_bits, error);
}

static int take_sweep_ways(void *context, const char *text, struct error *error)
{
    struct cache_settings *settings = context;
    settings->sweeps = true;
    settings->sweeps_all_ways = strcasecmp(text, "all") == 0;
    settings->sweep_ways = CACHE_MOST_WAYS;
    return settings->sweeps_all_ways
               ? 0
               : take_count(text, CACHE_MOST_WAYS, &settings->sweep_ways, error);
}

const struct cache_settings cache_default_settings = {
    .share = 1, .sweep_set_bits = 16, .sweep_ways = 32};

const struct analysis_option cache_options[] = {
    {"cache-levels", "LIST", "sizes and ways, " EXAMPLE " [host]", take_levels},
    {"cache-line-bytes", "SIZE", "the line size of all levels [the host's, or 64]",
     take_line_bytes},
    {"share", "N", "N ranks share the shared levels, so each gets 1/N of them [1]", take_share},
    {"cache-sweep", NULL, "also give the misses of one cache of 1, 2, 4... sets [off]", take_sweep},
    {"sweep-set-bits", "S", "sweep up to 2^(S-1) sets [16]", take_sweep_set_bits},
    {"sweep-ways", "N", "sweep up to N ways, or all [32]", take_sweep_ways},
    {0},
};
