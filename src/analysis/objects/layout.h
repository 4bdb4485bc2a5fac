/* Which object each byte of a process belongs to, kept from the stream's notices. */
#pragma once

#include "analysis/objects/shadow.h"
#include "analysis/objects/small_blocks.h"
#include "analysis/objects/spans.h"
#include "analysis/resolver.h"

/* Stacks and modules rarely change, so what is known of them is dropped apart from the rest. */
enum extent_class { EXTENT_FLEETING, EXTENT_LASTING, EXTENT_CLASSES };

struct layout {
    struct shadow shadow;
    struct catalog catalog;
    struct small_blocks blocks;
    struct spans spans;
    struct span_answer last_answer; /* its `first` is above its `last` if it is stale */
    struct resolver *resolver;
    uint64_t age, time;
    uint32_t thread;
    TABLE(struct span_query) stacks; /* by thread: what finds its stack */
    bool modules_are_hosts;          /* as `is_host` of an object */
    unsigned stale_classes;  /* a bit for each whose extents may have changed; the user clears it */
    bool has_records;        /* locals are objects, and a tag without a size moves its block */
    uint64_t tag_count;      /* locals lie on the stack as tags do, and count here too */
    uint64_t lost_tag_count; /* those without a size that named no block or variable */
};

/* Those that return a bool return false if memory ran out. */

/* `layout` is all zeros, and must be freed even after a failure. `resolver` may be NULL. */
bool layout_start(struct layout *layout, struct budget *budget, struct resolver *resolver);
void layout_free(struct layout *layout);

/* notices.c */
bool layout_take_notice(struct layout *layout, const struct trace_notice *notice, uint64_t time);
bool layout_take_event(struct layout *layout, const struct trace_event *event);

/* For a byte that the shadow does not know. NO_OBJECT if memory ran out. */
uint32_t layout_resolve(struct layout *layout, uint64_t address);

struct extent {
    uint64_t first, bytes;
    enum extent_class class;
};

/* Finds memory around the address that is all `object`, as the address is. False if none is known.
 */
bool layout_extent(struct layout *layout, uint64_t address, uint32_t object, struct extent *extent);

static inline uint32_t layout_at(struct layout *layout, uint64_t address)
{
    uint32_t object = shadow_at(&layout->shadow, address);
    return object != NO_OBJECT ? object : layout_resolve(layout, address);
}

/* The rest is for notices.c. */

/* For small blocks. */
bool layout_paint(struct layout *layout, uint64_t first, uint64_t last, uint32_t object);
bool layout_unpaint(struct layout *layout, uint64_t first, uint64_t last);

/* Gives the span its age. */
bool layout_add_span(struct layout *layout, struct span span);
/* Releases the query's range from the spans that it finds. */
bool layout_cut(struct layout *layout, struct span_query query);
/* Must follow any other change of the spans. */
bool layout_forget(struct layout *layout, uint64_t first, uint64_t last);
