/* Ranges of memory that belong to objects, and may overlap: a stack inside a mapping, a tag on a
 * part of a block. Where they do, the newest wins, but a mapping never wins over another kind. */
#pragma once

#include "analysis/objects/catalog.h"

struct span {
    uint64_t first, last;
    uint64_t age;          /* greater for a newer one; the pieces of a cut span share it */
    enum object_kind kind; /* OBJECT_GLOBAL for a whole module */
    union {
        struct {
            uint32_t object;
            bool is_whole; /* a tag on all of its block */
        };
        struct {
            uint64_t bias; /* what loading added to the module's addresses */
            uint32_t module;
        };
    };
};

static inline uint64_t span_bytes(const struct span *span)
{
    return span->last - span->first + 1;
}

/* Set `budget`; the rest starts as zeros. */
struct spans {
    struct budget *budget;
    uint32_t root, free_node, node_count;
    uint64_t random;
    TABLE(struct span_node) nodes;
};

/* False if memory ran out. */
bool spans_add(struct spans *spans, const struct span *span);
/* The span must be there. */
void spans_remove(struct spans *spans, const struct span *span);
void spans_free(struct spans *spans);

#define KIND_BIT(kind) (1u << (kind))
#define ALL_KINDS (KIND_BIT(OBJECT_KINDS) - 1)

/* Spans of some kinds that overlap a range. */
struct span_query {
    uint64_t first, last;
    unsigned kinds;
    uint64_t least_start, least_age;
    bool has_one_age; /* no span may be newer than that either */
};

/* Copies the one that starts first. False if there is none. */
bool spans_find(const struct spans *spans, const struct span_query *query, struct span *found);

struct span_answer {
    uint64_t first, last; /* the same answer holds here */
    struct span span;     /* of kind OBJECT_NONE if there is none */
};

/* The span that wins at the address, among those of some kinds. */
void spans_at(const struct spans *spans, uint64_t address, unsigned kinds,
              struct span_answer *answer);
