#include "analysis/reuse/tagged.h"

#include <string.h>

#include "analysis/reuse/stack.h"
#include "profile/tables_details.h"

enum { LEAF_BITS = 5 };

void reuse_tagged_init(struct reuse_tagged *tagged, struct budget *budget)
{
    address_map_init(&tagged->touches, budget, sizeof(uint64_t), LEAF_BITS);
}

void reuse_tagged_free(struct reuse_tagged *tagged)
{
    intern_free(&tagged->names);
    address_map_free(&tagged->touches);
}

bool reuse_tagged_choose(struct reuse_tagged *tagged, const char *name)
{
    tagged->tag = name ? intern_add(&tagged->names, name, strlen(name)) + 1 : 0;
    return tagged->tag || !name;
}

bool reuse_tagged_add(struct reuse_tagged *tagged, const uint32_t *distances, size_t count)
{
    for (size_t i = 0; tagged->tag && i < count; i++) {
        uint64_t *touches =
            address_map_get(&tagged->touches, (uint64_t)(tagged->tag - 1) << 32 | distances[i]);
        if (!touches)
            return false;
        ++*touches;
    }
    return true;
}

int reuse_tagged_store(const struct reuse_tagged *tagged, struct findings *findings,
                       struct error *error)
{
    for (size_t i = 0; i < tagged->touches.leaf_count << LEAF_BITS; i++) {
        const struct address_leaf *leaf = &tagged->touches.leaves.items[i >> LEAF_BITS];
        uint32_t place = i % (1 << LEAF_BITS), distance = (uint32_t)leaf->first_key + place;
        struct tag_distance_row row = {
            .tag = intern_key(&tagged->names, (int32_t)(leaf->first_key >> 32), NULL),
            .distance = distance == REUSE_COLD ? -1 : (int64_t)distance,
            .touches = ((const uint64_t *)leaf->items)[place]};
        if (row.touches && findings_add(findings, &tag_distances_table, &row, error))
            return -1;
    }
    return 0;
}
