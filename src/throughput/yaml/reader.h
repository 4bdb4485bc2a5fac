/* The parts of a model file that occur in several places. Each call fails with the file and line.
 */
#pragma once

#include "throughput/yaml/osaca.h"
#include "throughput/yaml/tree.h"

typedef const struct yaml_tree_node osaca_node;

struct osaca_reader {
    const char *name;
    struct yaml_tree tree;
    struct osaca_model *model;
    struct uarch *uarch;
    struct error *error;
};

#define osaca_fail(reader, node, ...)                                                              \
    (error_format((reader)->error, 0, __VA_ARGS__),                                                \
     user_text_blame((reader)->name, (node)->line, (reader)->error), -1)

/* NULL also if the value is null. */
osaca_node *osaca_get(const struct osaca_reader *reader, osaca_node *map, const char *key);
/* Leaves `*cycles` alone if `node` is NULL. */
int osaca_read_cycles(struct osaca_reader *reader, osaca_node *node, const char *what,
                      float *cycles);
int osaca_read_pressure(struct osaca_reader *reader, osaca_node *node, struct form_cost *cost);
int osaca_read_operand(struct osaca_reader *reader, osaca_node *node,
                       struct shape_operand *operand);
struct shape_operand osaca_address(const struct osaca_reader *reader, osaca_node *map);
struct shape_operand osaca_register(const struct osaca_reader *reader, osaca_node *name);
