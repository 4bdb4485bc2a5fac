/* A YAML document as a tree whose nodes know their lines, read within limits. */
#pragma once

#include "throughput/overlay/user_text.h"

#include <stdint.h>

enum {
    YAML_TREE_MAX_DEPTH = 32,
    YAML_TREE_MAX_NODES = 8000000, /* with every alias written out */
};

enum yaml_tree_kind { TREE_NULL, TREE_SCALAR, TREE_LIST, TREE_MAP };

/* A map's children are its keys and values in turn. An alias is a copy of the node that it names.
 */
struct yaml_tree_node {
    enum yaml_tree_kind kind;
    uint32_t line, text, weight;
    uint32_t first, next; /* 0 if there is none */
};

struct yaml_tree {
    ARRAY(struct yaml_tree_node) nodes; /* the root is the first */
    ARRAY(char) texts;
};

/* Free the tree whatever the result. */
int yaml_tree_read(const struct user_text *text, struct yaml_tree *tree, struct error *error);
void yaml_tree_free(struct yaml_tree *tree);

/* The value under a key, by way of any merge keys; NULL if there is none. */
const struct yaml_tree_node *yaml_tree_get(const struct yaml_tree *tree,
                                           const struct yaml_tree_node *map, const char *key);

/* "" unless the node is a scalar. */
static inline const char *yaml_tree_text(const struct yaml_tree *tree,
                                         const struct yaml_tree_node *node)
{
    return node && node->kind == TREE_SCALAR ? tree->texts.items + node->text : "";
}

static inline const struct yaml_tree_node *yaml_tree_at(const struct yaml_tree *tree, uint32_t at)
{
    return at ? &tree->nodes.items[at] : NULL;
}

#define YAML_TREE_EACH(child, tree, parent)                                                        \
    for (const struct yaml_tree_node *(child) = yaml_tree_at(tree, (parent)->first); (child);      \
         (child) = yaml_tree_at(tree, (child)->next))
