/* Reads a machine file. Every figure needs its unit, so that none is taken in the wrong one. */
#include "throughput/model/model.h"
#include "throughput/yaml/tree.h"
#include "verdict/machine/fields.h"

#include <ctype.h>
#include <string.h>

typedef const struct yaml_tree_node *node_ref;

struct reader {
    const char *name;
    struct yaml_tree tree;
    struct machine *machine;
    struct error *error;
};

#define FAIL(reader, node, ...)                                                                    \
    (error_format((reader)->error, 0, __VA_ARGS__),                                                \
     user_text_blame((reader)->name, (node)->line, (reader)->error))

static const char *text_of(const struct reader *reader, node_ref node)
{
    return yaml_tree_text(&reader->tree, node);
}

static node_ref after(const struct reader *reader, node_ref node)
{
    return yaml_tree_at(&reader->tree, node->next);
}

static int fold(char letter)
{
    return letter == '-' || letter == ' ' ? '_' : tolower((unsigned char)letter);
}

static bool is_same_key(const char *typed, const char *key)
{
    for (; *typed && fold(*typed) == fold(*key); typed++)
        key++;
    return !*typed && !*key;
}

/* The form is a decimal number and one of the quantity's units. */
static double value_of(const struct machine_quantity *quantity, const char *text, bool *has_form)
{
    char *end;
    double number = strtod(text, &end);
    *has_form = false;
    if (end == text || text + strspn(text, "0123456789.eE+-") < end)
        return 0;
    const char *name = end + strspn(end, " ");
    for (const struct machine_unit *unit = quantity->units; unit->name; unit++)
        if ((*has_form = strcasecmp(name, unit->name) == 0))
            return number * unit->value;
    return 0;
}

static int read_value(struct reader *reader, const struct machine_field *field, node_ref node,
                      double *value)
{
    const struct machine_quantity *quantity = field->quantity;
    const struct machine_unit *unit = quantity->units;
    const char *text = text_of(reader, node);
    bool has_form;
    *value = value_of(quantity, text, &has_form);
    if (node->kind != TREE_SCALAR)
        return FAIL(reader, node, "%s takes %s, such as %s", field->key,
                    field->is_pair ? "a figure or a pair of figures" : "one figure",
                    quantity->example);
    if (!has_form)
        return FAIL(reader, node, "%s takes a number%s, such as %s, not '%.60s'%s", field->key,
                    *unit->name ? " with its unit" : "", quantity->example, text,
                    strchr(text, ',') ? "; decimals need a point, and a pair needs [brackets]"
                                      : "");
    if (!(*value >= quantity->least && *value <= quantity->most))
        return FAIL(reader, node, "%s must be from %g to %g%s%s, not '%.60s'", field->key,
                    quantity->least / unit->value, quantity->most / unit->value,
                    *unit->name ? " " : "", unit->name, text);
    if (!*unit->name && *value != (double)(long)*value)
        return FAIL(reader, node, "%s takes a whole number, not '%.60s'", field->key, text);
    return 0;
}

static int read_field(struct reader *reader, const struct machine_field *field, node_ref node,
                      void *owner)
{
    void *target = (char *)owner + field->offset;
    if (!field->is_pair || node->kind != TREE_LIST)
        return read_value(reader, field, node, target);
    struct machine_rate *pair = target;
    node_ref one = yaml_tree_at(&reader->tree, node->first), all = one ? after(reader, one) : NULL;
    if (!one || (all && all->next))
        return FAIL(reader, node, "%s takes [one thread, all threads], with points in decimals",
                    field->key);
    return read_value(reader, field, one, &pair->one)
               ?: all ? read_value(reader, field, all, &pair->all)
                      : 0;
}

static int read_text(struct reader *reader, node_ref key, char text[MACHINE_TEXT_SIZE])
{
    node_ref node = after(reader, key);
    if (node->kind > TREE_SCALAR || strlen(text_of(reader, node)) >= MACHINE_TEXT_SIZE)
        return FAIL(reader, node, "%s takes a text of at most %d bytes", text_of(reader, key),
                    MACHINE_TEXT_SIZE - 1);
    snprintf(text, MACHINE_TEXT_SIZE, "%s", text_of(reader, node));
    return 0;
}

static int read_arch(struct reader *reader, node_ref key)
{
    char *name = reader->machine->arch;
    struct uarch *uarch = NULL;
    if (read_text(reader, key, name))
        return -1;
    if (*name && uarch_open(name, &uarch, reader->error))
        return user_text_blame(reader->name, key->line, reader->error);
    uarch_free(uarch);
    return 0;
}

static const struct machine_field *field_named(const struct machine_field *fields, const char *key)
{
    while (fields->key && !is_same_key(key, fields->key))
        fields++;
    return fields->key ? fields : NULL;
}

/* The tree has refused keys that are the same letter for letter. */
static int check_once(struct reader *reader, node_ref map, node_ref key)
{
    for (node_ref other = yaml_tree_at(&reader->tree, map->first); other != key;
         other = after(reader, after(reader, other)))
        if (is_same_key(text_of(reader, other), text_of(reader, key)))
            return FAIL(reader, key, "the key '%.60s' is given twice", text_of(reader, key));
    return 0;
}

static int read_map(struct reader *reader, node_ref map, void *owner,
                    int (*read_entry)(struct reader *, node_ref, void *))
{
    if (map->kind != TREE_MAP && map->kind != TREE_NULL)
        return FAIL(reader, map, "expected lines of 'key: value', such as '%s'",
                    owner == reader->machine ? "clock: 3.2 GHz" : "  bandwidth: 20 GB/s");
    for (node_ref key = yaml_tree_at(&reader->tree, map->first); key;
         key = after(reader, after(reader, key)))
        if (check_once(reader, map, key) || read_entry(reader, key, owner))
            return -1;
    return 0;
}

static int read_level_entry(struct reader *reader, node_ref key, void *level)
{
    const struct machine_field *field = field_named(machine_level_fields, text_of(reader, key));
    if (!field)
        return FAIL(reader, key,
                    "unknown key '%.60s'; a level has size, shared_by, bandwidth, read_share, "
                    "latency and random_line",
                    text_of(reader, key));
    return read_field(reader, field, after(reader, key), level);
}

static int read_top_entry(struct reader *reader, node_ref key, void *owner)
{
    struct machine *machine = owner;
    const char *name = text_of(reader, key);
    const struct machine_field *field = field_named(machine_fields, name);
    if (field)
        return read_field(reader, field, after(reader, key), machine);
    if (is_same_key(name, "cpu"))
        return read_text(reader, key, machine->cpu);
    if (is_same_key(name, "arch"))
        return read_arch(reader, key);
    for (enum machine_level at = 0; at < MACHINE_LEVELS; at++)
        if (is_same_key(name, machine_level_names[at]))
            return read_map(reader, after(reader, key), &machine->levels[at], read_level_entry);
    if (field_named(machine_level_fields, name))
        return FAIL(reader, key, "%s belongs to a level: indent it under L1, L2, L3 or memory",
                    name);
    return FAIL(reader, key,
                "unknown key '%.60s'; a machine has cpu, arch, clock, threads, flops, L1, L2, "
                "L3 and memory",
                name);
}

/* YAML refuses the tabs that editors indent with, and the no-break spaces of pasted text. */
static void make_blanks_plain(struct user_text *text)
{
    ARRAY_EACH (at, &text->bytes) {
        if (at[0] == '\xc2' && at[1] == '\xa0')
            at[0] = at[1] = ' ';
        else if (at[0] == '\t')
            at[0] = ' ';
    }
}

int machine_read(const char *path, struct machine *machine, struct error *error)
{
    struct user_text text;
    struct reader reader = {.machine = machine, .error = error};
    *machine = (struct machine){0};
    int status = user_text_read(path, &text, error);
    reader.name = text.name;
    if (!status)
        make_blanks_plain(&text);
    status = status ?: yaml_tree_read(&text, &reader.tree, error)
                    ?: read_map(&reader, reader.tree.nodes.items, machine, read_top_entry);
    snprintf(machine->path, sizeof machine->path, "%s", text.name);
    machine->is_partial = machine_complete(machine);
    yaml_tree_free(&reader.tree);
    array_free(&text.bytes);
    return status;
}
