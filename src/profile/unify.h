/* Collects the code and regions of many profiles into one, keeping each distinct thing once. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"

/* For each row of an input table, its row in the merged one. */
typedef ARRAY(int32_t) renumbering;

struct unified_table {
    struct intern keys;   /* numbered as the merged rows are */
    renumbering of_input; /* of the profile added last */
};

/* All zeros but `merged` is a fresh one. */
struct unifier {
    struct profile *merged;
    struct unified_table regions, modules, files, functions, locations, blocks, instructions;
    struct unified_table units, aliases;
    ARRAY(uint8_t) block_detail; /* how much the input that described a block knew of its module */
    ARRAY(uint8_t) instruction_detail;
    ARRAY(char) key;
    bool is_out_of_memory;
};

int unifier_add(struct unifier *unifier, const struct profile *input, struct error *error);
/* Leaves `merged` alone. */
void unifier_free(struct unifier *unifier);

static inline int32_t unified_index(const struct unified_table *table, int32_t input_index)
{
    return input_index == PROFILE_NONE ? PROFILE_NONE : table->of_input.items[input_index];
}
