/* The data objects of all the processes that a report covers. */
#pragma once

#include "profile/tables_objects.h"
#include "report/places.h"
#include "report/stacks.h"

enum traffic_count {
    TRAFFIC_LOADS,
    TRAFFIC_STORES,
    TRAFFIC_BYTES_LOADED,
    TRAFFIC_BYTES_STORED,
    TRAFFIC_MISSES, /* of the first level; the others follow */
    TRAFFIC_COUNTS = TRAFFIC_MISSES + OBJECT_MOST_LEVELS,
};

struct merged_object {
    enum object_kind kind;
    char *name, *module;
    int32_t instruction;
    uint64_t address;
    /* Of an allocation site: its frames, and among them the one that names it. */
    shown_frames frames;
    const struct shown_frame *site;
    struct object_size size;
    struct object_life life; /* in the series process */
    uint64_t traffic[TRAFFIC_COUNTS];
};

/* What one line of a function did to one object. */
struct object_use {
    int32_t object, instruction;
    uint64_t traffic[TRAFFIC_COUNTS];
};

struct merged_objects {
    ARRAY(struct merged_object) objects;
    ARRAY(struct object_use) uses;
    uint64_t by_kind[OBJECT_KINDS][TRAFFIC_COUNTS], total[TRAFFIC_COUNTS];
    uint64_t unowned_in_children; /* accesses to no object, by processes that were forked */
    uint32_t level_count;         /* the most that any process has */
    bool has_mixed_levels;

    ARRAY(int32_t) objects_of_rows;
    struct object_rows {
        size_t first, count; /* in `objects_of_rows` */
    } * processes;
};

/* For a row that has been loaded. */
static inline int32_t merged_object_of_row(const struct merged_objects *merged,
                                           const struct object_traffic_row *row)
{
    return merged->objects_of_rows.items[merged->processes[row->process].first + row->object];
}

int merged_objects_load(struct merged_objects *merged, const struct content *content,
                        const struct section *section, struct error *error);
void merged_objects_free(struct merged_objects *merged);
