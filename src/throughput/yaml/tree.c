/* libyaml's own loader has no limits and takes four times the memory, so this reads its events. */
#include "throughput/yaml/tree.h"

#include "base/intern.h"

#include <string.h>
#include <yaml.h>

struct builder {
    struct yaml_tree *tree;
    struct {
        uint32_t node, last, weight_before;
    } open[YAML_TREE_MAX_DEPTH];
    unsigned depth;
    uint32_t weight, line;
    struct intern anchors;
    ARRAY(uint32_t) anchored;
    struct error *error;
};

static int add_node(struct builder *builder, struct yaml_tree_node node, const yaml_char_t *anchor)
{
    struct yaml_tree *tree = builder->tree;
    uint32_t number = (uint32_t)tree->nodes.count;
    if (!builder->depth && number)
        return error_set(builder->error, "a model is one YAML document, and this is a second");
    if ((builder->weight += node.weight) > YAML_TREE_MAX_NODES)
        return error_set(builder->error, "more than %d values, with aliases written out",
                         YAML_TREE_MAX_NODES);
    node.line = builder->line;
    node.next = 0;
    if (!array_push(&tree->nodes, node))
        return error_no_memory(builder->error);
    if (builder->depth) {
        __auto_type parent = &builder->open[builder->depth - 1];
        *(parent->last ? &tree->nodes.items[parent->last].next
                       : &tree->nodes.items[parent->node].first) = number;
        parent->last = number;
    }
    if (!anchor)
        return 0;
    int32_t at = intern_add(&builder->anchors, anchor, strlen((const char *)anchor));
    if (at < 0 || ((size_t)at == builder->anchored.count && !array_extend(&builder->anchored, 1)))
        return error_no_memory(builder->error);
    builder->anchored.items[at] = number;
    return 0;
}

static int add_scalar(struct builder *builder, const yaml_event_t *event)
{
    const char *value = (const char *)event->data.scalar.value;
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*value || strcmp(value, "~") == 0 || strcasecmp(value, "null") == 0);
    struct yaml_tree_node node = {is_null ? TREE_NULL : TREE_SCALAR, .weight = 1,
                                  .text = (uint32_t)builder->tree->texts.count};
    char *room = array_extend(&builder->tree->texts, event->data.scalar.length + 1);
    if (!room)
        return error_no_memory(builder->error);
    memcpy(room, value, event->data.scalar.length);
    return add_node(builder, node, event->data.scalar.anchor);
}

static int add_alias(struct builder *builder, const char *anchor)
{
    int32_t at = intern_find(&builder->anchors, anchor, strlen(anchor));
    if (at < 0 || (size_t)at >= builder->anchored.count)
        return error_set(builder->error, "the alias *%.60s has no anchor", anchor);
    uint32_t number = builder->anchored.items[at];
    for (unsigned depth = 0; depth < builder->depth; depth++)
        if (builder->open[depth].node == number)
            return error_set(builder->error, "the alias *%.60s is inside its own anchor", anchor);
    return add_node(builder, builder->tree->nodes.items[number], NULL);
}

static int open_node(struct builder *builder, enum yaml_tree_kind kind, const yaml_char_t *anchor)
{
    if (builder->depth == YAML_TREE_MAX_DEPTH)
        return error_set(builder->error, "nested more than %d deep", YAML_TREE_MAX_DEPTH);
    __auto_type open = &builder->open[builder->depth];
    open->node = (uint32_t)builder->tree->nodes.count;
    open->last = 0;
    open->weight_before = builder->weight;
    if (add_node(builder, (struct yaml_tree_node){kind, .weight = 1}, anchor))
        return -1;
    builder->depth++;
    return 0;
}

static const struct yaml_tree_node *next_key(const struct yaml_tree *tree,
                                             const struct yaml_tree_node *key)
{
    return yaml_tree_at(tree, tree->nodes.items[key->next].next);
}

static int check_keys(struct builder *builder, const struct yaml_tree_node *map)
{
    enum { MAX_KEYS = 256 };
    const struct yaml_tree *tree = builder->tree;
    const char *seen[MAX_KEYS];
    size_t count = 0;
    for (__auto_type key = yaml_tree_at(tree, map->first); key; key = next_key(tree, key)) {
        builder->line = key->line;
        if (count == MAX_KEYS)
            return error_set(builder->error, "a mapping has more than %d keys", MAX_KEYS);
        seen[count] = yaml_tree_text(tree, key);
        for (size_t at = 0; at < count; at++)
            if (strcmp(seen[at], seen[count]) == 0)
                return error_set(builder->error, "the key '%.60s' is given twice", seen[at]);
        count++;
    }
    return 0;
}

static int close_node(struct builder *builder)
{
    __auto_type open = &builder->open[--builder->depth];
    struct yaml_tree_node *node = &builder->tree->nodes.items[open->node];
    node->weight = builder->weight - open->weight_before;
    return node->kind == TREE_MAP ? check_keys(builder, node) : 0;
}

static int take_event(struct builder *builder, const yaml_event_t *event)
{
    builder->line = (uint32_t)event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event);
    case YAML_ALIAS_EVENT:
        return add_alias(builder, (const char *)event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return open_node(builder, TREE_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return open_node(builder, TREE_MAP, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return close_node(builder);
    default:
        return 0;
    }
}

static int explain(struct builder *builder, const yaml_parser_t *parser, const char *bytes)
{
    builder->line = (uint32_t)parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) /* which has only an offset */
        for (size_t at = 0; at < parser->problem_offset && bytes[at]; at++)
            builder->line += bytes[at] == '\n';
    if (!parser->context)
        return error_set(builder->error, "bad YAML: %s", parser->problem ?: "out of memory");
    return error_set(builder->error, "bad YAML: %s, %s from line %zu", parser->problem,
                     parser->context, parser->context_mark.line + 1);
}

int yaml_tree_read(const struct user_text *text, struct yaml_tree *tree, struct error *error)
{
    struct builder builder = {.tree = tree, .error = error};
    const char *bytes = text->bytes.items + text->offset;
    yaml_parser_t parser;
    yaml_event_t event;
    if (!yaml_parser_initialize(&parser))
        return error_no_memory(error);
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)bytes, strlen(bytes));
    int result = 0;
    for (bool ended = false; !ended && !result; yaml_event_delete(&event)) {
        result = yaml_parser_parse(&parser, &event) ? take_event(&builder, &event)
                                                    : explain(&builder, &parser, bytes);
        ended = event.type == YAML_STREAM_END_EVENT;
    }
    if (!result && !tree->nodes.count)
        result = error_set(error, "the file is empty");
    yaml_parser_delete(&parser);
    intern_free(&builder.anchors);
    array_free(&builder.anchored);
    return result ? user_text_blame(text->name, builder.line, error) : 0;
}

void yaml_tree_free(struct yaml_tree *tree)
{
    array_free(&tree->nodes);
    array_free(&tree->texts);
}

/* A chain of n merges weighs n * n, so the limit on nodes also bounds this recursion. */
static const struct yaml_tree_node *get_merged(const struct yaml_tree *tree,
                                               const struct yaml_tree_node *merged, const char *key)
{
    const struct yaml_tree_node *found = yaml_tree_get(tree, merged, key);
    if (merged->kind == TREE_LIST)
        YAML_TREE_EACH(map, tree, merged)
    found = found ? found : yaml_tree_get(tree, map, key);
    return found;
}

const struct yaml_tree_node *yaml_tree_get(const struct yaml_tree *tree,
                                           const struct yaml_tree_node *map, const char *key)
{
    const struct yaml_tree_node *merged = NULL;
    if (!map || map->kind != TREE_MAP)
        return NULL;
    for (__auto_type at = yaml_tree_at(tree, map->first); at; at = next_key(tree, at)) {
        if (strcmp(yaml_tree_text(tree, at), key) == 0)
            return yaml_tree_at(tree, at->next);
        if (strcmp(yaml_tree_text(tree, at), "<<") == 0)
            merged = yaml_tree_at(tree, at->next);
    }
    return merged ? get_merged(tree, merged, key) : NULL;
}
