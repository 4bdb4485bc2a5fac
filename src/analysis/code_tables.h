/* Gives the basic blocks of a block map their functions and lines, and so fills in the tables of a
 * profile that describe code. Rows are in the order of module and address, so that two runs of the
 * same code give the same tables. */
#pragma once

#include "analysis/block_map.h"
#include "analysis/modules.h"
#include "analysis/scope.h"
#include "base/intern.h"

/* What counting calls needs to know of a basic block. */
struct block_role {
    int32_t row;      /* in the profile, or PROFILE_NONE if the scope leaves it out */
    int32_t function; /* the same for blocks of one function, left out or not */
    bool is_entry;    /* a jump here from another function is a call */
    bool is_openmp_body, is_split_body;
    bool is_ir; /* then each run of an entry is a call, and no edge is */
};

typedef ARRAY(struct block_role) block_roles;

/* The instructions that findings refer to. All zeros is none. */
struct named_code {
    struct intern places;
    ARRAY(int32_t) rows; /* of `instructions`, for each place, once the tables are filled */
};

/* Forms the map's blocks, and gives each a role. Adds to the notes of the profile's run. */
int code_tables_fill(struct profile *profile, block_roles *roles, struct block_map *map,
                     const struct counts *counts, struct named_code *named, struct modules *modules,
                     struct scope *scope, struct error *error);
