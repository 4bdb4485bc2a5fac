#include "throughput/yaml/reader.h"

#include <ctype.h>
#include <string.h>

osaca_node *osaca_get(const struct osaca_reader *reader, osaca_node *map, const char *key)
{
    osaca_node *node = yaml_tree_get(&reader->tree, map, key);
    return node && node->kind != TREE_NULL ? node : NULL;
}

int osaca_read_cycles(struct osaca_reader *reader, osaca_node *node, const char *what,
                      float *cycles)
{
    double value;
    if (!node)
        return 0;
    if (!user_text_cycles(yaml_tree_text(&reader->tree, node), &value))
        return osaca_fail(reader, node, "%s must be a number from 0 to %d", what, USER_MAX_CYCLES);
    *cycles = (float)value;
    return 0;
}

static port_set port_named(const struct osaca_reader *reader, const char *name)
{
    int port = uarch_port_named(reader->uarch, name);
    return port < 0 ? 0 : (port_set)1 << port;
}

/*
 * A string is of one-character names, and an item of a list is a whole name. Published models mix
 * the two up, so where one reading fails the other counts.
 */
static int add_ports(struct osaca_reader *reader, osaca_node *node, bool is_item, port_set *set)
{
    const char *text = yaml_tree_text(&reader->tree, node), *at = text;
    port_set whole = port_named(reader, text), each = 0;
    for (port_set one; *at && (one = port_named(reader, (char[]){*at, '\0'})); at++)
        each |= one;
    if (*at && !whole)
        return osaca_fail(reader, node, "the port '%.*s' is not among `ports`", is_item ? 60 : 1,
                          is_item ? text : at);
    *set |= whole && (is_item || *at) ? whole : each;
    return 0;
}

static int read_port_set(struct osaca_reader *reader, osaca_node *node, port_set *set)
{
    if (add_ports(reader, node, false, set))
        return -1;
    if (node->kind == TREE_LIST)
        YAML_TREE_EACH(port, &reader->tree, node)
    if (add_ports(reader, port, true, set))
        return -1;
    return *set ? 0 : osaca_fail(reader, node, "expected ports, such as '015' or ['2D', '3D']");
}

static int read_use(struct osaca_reader *reader, osaca_node *pair, struct form_cost *cost)
{
    osaca_node *first = pair->kind == TREE_LIST ? yaml_tree_at(&reader->tree, pair->first) : NULL;
    osaca_node *second = first ? yaml_tree_at(&reader->tree, first->next) : NULL;
    float cycles = 0;
    port_set set = 0;
    if (!second || second->next)
        return osaca_fail(reader, pair, "an item of port_pressure must be [cycles, ports]");
    if (osaca_read_cycles(reader, first, "the cycles on a port", &cycles) ||
        read_port_set(reader, second, &set))
        return -1;
    enum port_role role = set & ~reader->uarch->pipes ? ROLE_COMPUTE : ROLE_PIPE;
    if (cycles && !form_cost_add(cost, set, cycles, role))
        return osaca_fail(reader, pair, "more than %d different sets of ports", UARCH_MAX_USES);
    return 0;
}

int osaca_read_pressure(struct osaca_reader *reader, osaca_node *node, struct form_cost *cost)
{
    if (node->kind == TREE_MAP &&
        node->first) { /* numbered alternatives, of which the first counts */
        node = yaml_tree_at(&reader->tree, yaml_tree_at(&reader->tree, node->first)->next);
        cost->flags |= COST_ROUGH;
    }
    if (node->kind != TREE_LIST)
        return osaca_fail(reader, node, "port_pressure must be a list of [cycles, ports]");
    YAML_TREE_EACH(pair, &reader->tree, node)
    if (read_use(reader, pair, cost))
        return -1;
    return 0;
}

static const char *text_of(const struct osaca_reader *reader, osaca_node *map, const char *key)
{
    const char *text = yaml_tree_text(&reader->tree, osaca_get(reader, map, key));
    return strcmp(text, "*") == 0 ? "" : text;
}

/* A key that is left out allows either; null, false and a scale of 1 forbid the feature. */
static void read_feature(const struct osaca_reader *reader, osaca_node *map, const char *key,
                         enum shape_feature feature, struct shape_operand *operand)
{
    osaca_node *node = yaml_tree_get(&reader->tree, map, key);
    const char *text = yaml_tree_text(&reader->tree, node);
    if (!node || strcmp(text, "*") == 0)
        return;
    if (node->kind == TREE_NULL || strcasecmp(text, "false") == 0 || strcasecmp(text, "no") == 0 ||
        (feature == SHAPE_SCALED && strcmp(text, "1") == 0))
        operand->lacks |= feature;
    else
        operand->has |= feature;
}

struct shape_operand osaca_register(const struct osaca_reader *reader, osaca_node *name)
{
    struct shape_operand operand = {.class = SHAPE_REGISTER};
    if (name && name->kind == TREE_MAP)
        name = osaca_get(reader, name, "name") ?: osaca_get(reader, name, "prefix");
    const char *text = yaml_tree_text(&reader->tree, name);
    size_t length = strcspn(text, "0123456789(");
    bool is_named_integer = reader->uarch->isa == UARCH_X86 && *text &&
                            (strchr("rReE", *text) || strcasecmp(text, "cl") == 0);
    if (is_named_integer)
        shape_set_kind(&operand, "gpr", 3);
    else if (strcmp(text, "*") != 0)
        shape_set_kind(&operand, text, length);
    return operand;
}

struct shape_operand osaca_address(const struct osaca_reader *reader, osaca_node *map)
{
    static const struct {
        const char *key;
        enum shape_feature feature;
    } features[] = {{"base", SHAPE_BASE},
                    {"offset", SHAPE_OFFSET},
                    {"index", SHAPE_INDEX},
                    {"scale", SHAPE_SCALED},
                    {"pre_indexed", SHAPE_PRE_INDEXED},
                    {"pre-indexed", SHAPE_PRE_INDEXED},
                    {"post_indexed", SHAPE_POST_INDEXED},
                    {"post-indexed", SHAPE_POST_INDEXED}};
    struct shape_operand operand = osaca_register(reader, osaca_get(reader, map, "index"));
    operand.class = SHAPE_MEMORY;
    for (size_t at = 0; at < LENGTH_OF(features); at++)
        read_feature(reader, map, features[at].key, features[at].feature, &operand);
    return operand;
}

static struct shape_operand register_of(const struct osaca_reader *reader, osaca_node *map)
{
    bool is_x86 = reader->uarch->isa == UARCH_X86;
    struct shape_operand operand =
        osaca_register(reader, osaca_get(reader, map, is_x86 ? "name" : "prefix"));
    const char *lane = *text_of(reader, map, "predication") ? "predication" : "shape";
    operand.lane = (char)tolower((unsigned char)*text_of(reader, map, lane));
    if (*operand.kind == 'v')
        operand.bits = (uint16_t)strtoul(text_of(reader, map, "width"), NULL, 10);
    read_feature(reader, map, "mask", SHAPE_MASKED, &operand);
    return operand;
}

int osaca_read_operand(struct osaca_reader *reader, osaca_node *node, struct shape_operand *operand)
{
    const char *class = yaml_tree_text(&reader->tree, osaca_get(reader, node, "class"));
    if (strcmp(class, "register") == 0)
        *operand = register_of(reader, node);
    else if (strcmp(class, "memory") == 0)
        *operand = osaca_address(reader, node);
    else if (strcmp(class, "immediate") == 0)
        operand->class = SHAPE_IMMEDIATE;
    else if (strcmp(class, "identifier") == 0 || strcmp(class, "condition") == 0 ||
             strcmp(class, "prfop") == 0)
        operand->class = SHAPE_WORD;
    else if (strcmp(class, "*") != 0 && strcmp(yaml_tree_text(&reader->tree, node), "*") != 0)
        return osaca_fail(reader, node,
                          "an operand's class is register, memory, immediate, identifier, "
                          "condition, prfop or '*', not '%.60s'",
                          class);
    return 0;
}
