#include "throughput/model/tables.h"

#include "throughput/model/embedded.h"
#include "throughput/model/pattern.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the tables are used as they lie");

struct packed_tables packed_tables_of(enum uarch_isa isa)
{
    const char *file = model_data_of(isa)->tables;
    const struct packed_header *header = (const void *)file;
    return (struct packed_tables){
        .file = file,
        .form_count = header->form_count,
        .forms = (const void *)(file + header->forms),
        .slots = (const void *)(file + header->slots),
        .costs = (const void *)(file + header->costs),
        .uses = (const void *)(file + header->uses),
        .strings = file + header->strings,
    };
}

const struct packed_core *packed_core_named(const struct packed_tables *tables, const char *name)
{
    const struct packed_header *header = (const void *)tables->file;
    const struct packed_core *cores = (const void *)(tables->file + header->cores);
    for (unsigned i = 0; i < header->core_count; i++)
        if (strcmp(tables->strings + cores[i].name, name) == 0)
            return &cores[i];
    return NULL;
}

/* Like strncmp of the form's key and `text`. */
static int compare_key(const struct packed_tables *tables, unsigned form, const char *text,
                       size_t length)
{
    const char *key = tables->strings + tables->forms[form].head;
    const char *tail = tables->strings + tables->forms[form].tail;
    for (size_t i = 0; i < length; i++, key++) {
        if (!*key && tail)
            key = tail, tail = NULL;
        if (*key != text[i] || !*key)
            return (unsigned char)*key - (unsigned char)text[i];
    }
    return 0;
}

int packed_form_named(const struct packed_tables *tables, const char *key)
{
    uint32_t slot = packed_hash(key);
    for (; tables->slots[slot] != PACKED_NONE; slot = (slot + 1) % PACKED_HASH_SLOTS)
        if (compare_key(tables, tables->slots[slot], key, SIZE_MAX) == 0)
            return tables->slots[slot];
    return -1;
}

void packed_form_key(const struct packed_tables *tables, unsigned form, char key[UARCH_KEY_SIZE])
{
    char *end = stpcpy(key, tables->strings + tables->forms[form].head);
    stpcpy(end, tables->strings + tables->forms[form].tail);
}

void packed_cost_read(const struct packed_tables *tables, unsigned number, struct form_cost *cost)
{
    const struct packed_cost *packed = &tables->costs[number];
    cost->latency = packed->latency;
    cost->load_latency = packed->load_latency;
    cost->update_latency = packed->update_latency;
    cost->accumulator_latency = packed->accumulator_latency;
    cost->slots = packed->slots;
    cost->flags = packed->flags;
    cost->use_count = packed->use_count;
    for (unsigned i = 0; i < packed->use_count; i++) {
        const struct packed_use *use = &tables->uses[packed->first_use + i];
        cost->uses[i] = (struct port_use){use->ports, use->cycles, use->role};
    }
}

/*
 * The search spells out the start of a pattern, choice by choice, and narrows the range of keys
 * with each piece. What is left when it meets a wildcard is matched key by key.
 */
struct search {
    const struct packed_tables *tables;
    char prefix[UARCH_KEY_SIZE];
    uint64_t found[PACKED_HASH_SLOTS / 64];
};

struct form_range {
    unsigned first, end;
    size_t shared; /* the length of the prefix that these keys have */
};

/* The first form in the range that compares as `least` or more with the prefix. */
static unsigned bisect(const struct search *search, struct form_range range, int least)
{
    while (range.first < range.end) {
        unsigned middle = (range.first + range.end) / 2;
        if (compare_key(search->tables, middle, search->prefix, range.shared) >= least)
            range.end = middle;
        else
            range.first = middle + 1;
    }
    return range.first;
}

static struct form_range narrow(struct search *search, struct form_range range, const char *piece,
                                size_t length)
{
    if (range.shared + length >= UARCH_KEY_SIZE)
        return (struct form_range){0};
    memcpy(search->prefix + range.shared, piece, length);
    range.shared += length;
    if (length) {
        range.first = bisect(search, range, 0);
        range.end = bisect(search, range, 1);
    }
    return range;
}

static void match_each(struct search *search, struct form_range range, const char *pattern)
{
    char key[UARCH_KEY_SIZE];
    for (unsigned form = range.first; form < range.end; form++) {
        packed_form_key(search->tables, form, key);
        if (form_pattern_matches(pattern, key + range.shared))
            search->found[form / 64] |= 1ULL << form % 64;
    }
}

static void search_range(struct search *search, struct form_range range, const char *pattern)
{
    size_t length = strcspn(pattern, "*?(|)");
    range = narrow(search, range, pattern, length);
    pattern += length;
    const char *close = strchr(pattern, ')');
    if (range.first == range.end)
        return;
    if (!close || *pattern == '*' || *pattern == '?') {
        match_each(search, range, pattern);
    } else if (*pattern == '(') {
        for (const char *at = pattern; at < close; at += 1 + strcspn(at + 1, "|)"))
            search_range(search, range, at + 1);
    } else {
        search_range(search, range, close + 1);
    }
}

int packed_each_form(const struct packed_tables *tables, const char *pattern,
                     int (*visit)(unsigned form, void *context), void *context)
{
    struct search search = {.tables = tables};
    search_range(&search, (struct form_range){.end = tables->form_count}, pattern);
    int count = 0;
    for (unsigned word = 0; word * 64 < tables->form_count; word++)
        for (uint64_t bits = search.found[word]; bits; bits &= bits - 1, count++)
            if (visit(word * 64 + __builtin_ctzll(bits), context) < 0)
                return -1;
    return count;
}

struct key_visitor {
    struct packed_tables tables;
    int (*visit)(const char *key, void *context);
    void *context;
};

static int visit_key(unsigned form, void *context)
{
    const struct key_visitor *visitor = context;
    char key[UARCH_KEY_SIZE];
    packed_form_key(&visitor->tables, form, key);
    return visitor->visit(key, visitor->context);
}

int uarch_each_form(enum uarch_isa isa, const char *pattern,
                    int (*visit)(const char *key, void *context), void *context)
{
    struct key_visitor visitor = {packed_tables_of(isa), visit, context};
    return packed_each_form(&visitor.tables, pattern, visit_key, &visitor);
}
