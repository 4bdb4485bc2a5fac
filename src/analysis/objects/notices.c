/* What each notice does to the layout, and to the sizes of objects. */
#include <string.h>

#include "analysis/objects/globals.h"
#include "analysis/objects/layout.h"

enum { SMALL_BYTES = 16 << 10 };

/* `bytes` is not 0. */
static uint64_t last_byte(uint64_t address, uint64_t bytes)
{
    return bytes - 1 > UINT64_MAX - address ? UINT64_MAX : address + (bytes - 1);
}

static bool cut_kinds(struct layout *layout, uint64_t first, uint64_t last, unsigned kinds)
{
    return layout_cut(layout, (struct span_query){first, last, .kinds = kinds});
}

/* The tags that were put on the span, not older ones on a pool around it. */
static bool cut_tags_on(struct layout *layout, const struct span *holder)
{
    struct span_query query = {holder->first, holder->last, KIND_BIT(OBJECT_TAG),
                               .least_age = holder->age};
    return !layout->tag_count || layout_cut(layout, query);
}

/* A block or mapping that has been taken out of the layout, but not yet out of the catalog. */
struct taken {
    uint32_t object; /* NO_OBJECT if there was none */
    uint64_t bytes;
    struct span tag; /* on the whole of it; else of kind OBJECT_NONE */
};

static void take_whole_tag(struct layout *layout, const struct span *holder, struct taken *taken)
{
    struct span_query query = {holder->first, holder->last, KIND_BIT(OBJECT_TAG),
                               .least_age = holder->age};
    for (struct span tag; spans_find(&layout->spans, &query, &tag) && tag.last <= holder->last;) {
        if (tag.is_whole) {
            taken->tag = tag;
            spans_remove(&layout->spans, &tag);
            return;
        }
        if (tag.last == holder->last)
            return;
        query.first = tag.last + 1;
    }
}

/* Of blocks that start together, as a pool and its first block may, the newest. */
static bool find_start(const struct layout *layout, uint64_t address, enum object_kind kind,
                       struct span *span)
{
    struct span_query query = {address, address, KIND_BIT(kind), .least_start = address};
    while (spans_find(&layout->spans, &query, span))
        query.least_age = span->age + 1;
    return query.least_age != 0;
}

static bool take_out(struct layout *layout, uint64_t address, enum object_kind kind,
                     struct taken *taken)
{
    *taken = (struct taken){0};
    struct small_block *block =
        kind == OBJECT_HEAP ? small_blocks_find(&layout->blocks, address) : NULL;
    if (block) {
        taken->object = block->object;
        taken->bytes = block->bytes;
        small_blocks_remove(&layout->blocks, block);
        return taken->bytes == 0 ||
               layout_unpaint(layout, address, last_byte(address, taken->bytes));
    }
    struct span span;
    if (!find_start(layout, address, kind, &span))
        return true;
    taken->object = span.object;
    taken->bytes = span_bytes(&span);
    spans_remove(&layout->spans, &span);
    if (layout->tag_count)
        take_whole_tag(layout, &span, taken);
    return cut_tags_on(layout, &span) && layout_forget(layout, span.first, span.last);
}

static bool release(struct layout *layout, uint64_t address)
{
    struct taken taken;
    if (!take_out(layout, address, OBJECT_HEAP, &taken))
        return false;
    if (taken.object != NO_OBJECT)
        catalog_release(&layout->catalog, taken.object, taken.bytes, layout->time);
    if (taken.tag.kind == OBJECT_TAG)
        catalog_release(&layout->catalog, taken.tag.object, span_bytes(&taken.tag), layout->time);
    return true;
}

static bool put_small(struct layout *layout, uint64_t address, uint64_t bytes, uint32_t object)
{
    struct small_block *block = small_blocks_place(&layout->blocks, address);
    if (!block)
        return false;
    *block = (struct small_block){address, bytes, object};
    return bytes == 0 || layout_paint(layout, address, last_byte(address, bytes), object);
}

static bool put_span(struct layout *layout, const struct trace_notice *notice,
                     enum object_kind kind, uint32_t object)
{
    return layout_add_span(layout,
                           (struct span){notice->address, last_byte(notice->address, notice->bytes),
                                         .kind = kind, .object = object});
}

/* Releases what cannot be live any more, now that the notice's memory has been given out: older
 * mappings there, or a small block at its address whose release went unseen. */
static bool make_room(struct layout *layout, const struct trace_notice *notice,
                      enum object_kind kind)
{
    if (kind == OBJECT_MAPPING)
        return cut_kinds(layout, notice->address, last_byte(notice->address, notice->bytes),
                         KIND_BIT(OBJECT_MAPPING) | KIND_BIT(OBJECT_TAG));
    return !small_blocks_find(&layout->blocks, notice->address) || release(layout, notice->address);
}

static bool put(struct layout *layout, const struct trace_notice *notice, enum object_kind kind,
                uint32_t object)
{
    if (kind == OBJECT_HEAP && notice->bytes <= SMALL_BYTES)
        return put_small(layout, notice->address, notice->bytes, object);
    return put_span(layout, notice, kind, object);
}

static bool allocate(struct layout *layout, const struct trace_notice *notice,
                     enum object_kind kind)
{
    uint32_t object = catalog_find_site(&layout->catalog, kind, notice);
    if (object == NO_OBJECT || !make_room(layout, notice, kind))
        return false;
    catalog_allocate(&layout->catalog, object, notice->bytes, layout->time);
    return put(layout, notice, kind, object);
}

static bool resize(struct layout *layout, const struct trace_notice *notice)
{
    bool is_mapping = notice->text && strcmp(notice->text, "mremap") == 0;
    enum object_kind kind = is_mapping ? OBJECT_MAPPING : OBJECT_HEAP;
    struct taken taken;
    if (is_mapping && notice->bytes == 0)
        return true;
    if (!take_out(layout, notice->other, kind, &taken))
        return false;
    if (taken.object == NO_OBJECT)
        return allocate(layout, notice, kind);
    if (!make_room(layout, notice, kind))
        return false;
    catalog_resize(&layout->catalog, taken.object, taken.bytes, notice->bytes);
    if (taken.tag.kind == OBJECT_TAG)
        catalog_resize(&layout->catalog, taken.tag.object, span_bytes(&taken.tag), notice->bytes);
    if (taken.tag.kind != OBJECT_TAG || notice->bytes == 0)
        return put(layout, notice, kind, taken.object);
    taken.tag.first = notice->address;
    taken.tag.last = last_byte(notice->address, notice->bytes);
    return put_span(layout, notice, kind, taken.object) && layout_add_span(layout, taken.tag);
}

/* realloc may give back the end of a block before it tells of the new size. */
static bool unmap(struct layout *layout, const struct trace_notice *notice)
{
    uint64_t first = notice->address;
    struct span_query query = {first, first, .kinds = KIND_BIT(OBJECT_HEAP)};
    struct span block;
    if (spans_find(&layout->spans, &query, &block) && block.first < first)
        return true;
    return cut_kinds(layout, first, last_byte(first, notice->bytes), ALL_KINDS);
}

static bool end_stack(struct layout *layout)
{
    if (layout->thread >= layout->stacks.capacity || !layout->stacks.items[layout->thread].kinds)
        return true;
    struct span_query query = layout->stacks.items[layout->thread];
    layout->stacks.items[layout->thread].kinds = 0;
    return layout_cut(layout, query) &&
           cut_tags_on(layout, &(struct span){query.first, query.last, .age = query.least_age});
}

static bool add_stack(struct layout *layout, const struct trace_notice *notice)
{
    struct object_name name = {OBJECT_STACK, .instruction = TRACE_NONE};
    uint32_t object = catalog_find(&layout->catalog, &name);
    if (object == NO_OBJECT || !end_stack(layout) ||
        !table_reserve(layout->catalog.budget, &layout->stacks, (size_t)layout->thread + 1) ||
        !put_span(layout, notice, OBJECT_STACK, object))
        return false;
    catalog_allocate(&layout->catalog, object, notice->bytes, layout->time);
    layout->stacks.items[layout->thread] =
        (struct span_query){notice->address, last_byte(notice->address, notice->bytes),
                            KIND_BIT(OBJECT_STACK), .least_age = layout->age, .has_one_age = true};
    return true;
}

static bool add_module(struct layout *layout, const struct trace_notice *notice)
{
    struct span span, old;
    if (!globals_span_of(layout->resolver, notice, &span))
        return true;
    struct span_query query = {span.first, span.last, .kinds = KIND_BIT(OBJECT_GLOBAL)};
    if (spans_find(&layout->spans, &query, &old) && old.module == span.module &&
        old.bias == span.bias && old.first == span.first && old.last == span.last)
        return true;
    return layout_cut(layout, query) && layout_add_span(layout, span);
}

/* Turns the small block that holds the address, if any, into a span, so that tags can lie on it. */
static bool enlarge_holder(struct layout *layout, uint64_t address)
{
    uint32_t object = shadow_at(&layout->shadow, address);
    if (object == NO_OBJECT || layout->catalog.objects.items[object].kind != OBJECT_HEAP)
        return true;
    for (uint64_t back = 0; back < SMALL_BYTES && back <= address; back++) {
        struct small_block *block = small_blocks_find(&layout->blocks, address - back);
        if (block && back < block->bytes) {
            struct span span = {block->address, last_byte(block->address, block->bytes),
                                .kind = OBJECT_HEAP, .object = block->object};
            small_blocks_remove(&layout->blocks, block);
            return layout_add_span(layout, span);
        }
        if (shadow_at(&layout->shadow, address - back) != object)
            break;
    }
    return true;
}

/* What a tag without a size covers. The span's kind stays OBJECT_NONE if that is not known. */
static bool find_whole(struct layout *layout, uint64_t address, struct span_answer *holder,
                       struct span *tag)
{
    struct span whole = holder->span;
    if (whole.kind == OBJECT_GLOBAL) {
        uint32_t number = globals_at(layout->resolver, &layout->catalog, address, holder);
        if (number == NO_OBJECT || layout->catalog.objects.items[number].kind != OBJECT_GLOBAL)
            return number != NO_OBJECT;
        const struct object *variable = &layout->catalog.objects.items[number];
        whole.first = variable->address + whole.bias;
        whole.last = last_byte(whole.first, variable->size.live_bytes);
    }
    if (whole.kind != OBJECT_NONE && whole.kind != OBJECT_STACK)
        *tag = (struct span){whole.first, whole.last, .kind = OBJECT_TAG, .is_whole = true};
    return true;
}

static bool place_tag(struct layout *layout, const struct trace_notice *notice, struct span *tag)
{
    struct span_answer holder;
    if (!enlarge_holder(layout, notice->address))
        return false;
    spans_at(&layout->spans, notice->address, ALL_KINDS & ~KIND_BIT(OBJECT_TAG), &holder);
    if (notice->bytes == 0)
        return find_whole(layout, notice->address, &holder, tag);
    *tag = (struct span){notice->address, last_byte(notice->address, notice->bytes),
                         .kind = OBJECT_TAG};
    if (holder.span.kind != OBJECT_NONE && holder.span.last < tag->last)
        tag->last = holder.span.last;
    return true;
}

/* Gives all of a block, local or variable to the object that has its site and the tag. */
static bool move_to_tag(struct layout *layout, const struct trace_notice *notice)
{
    struct span_answer holder;
    struct span whole = {0};
    uint32_t from = layout_at(layout, notice->address);
    if (from == NO_OBJECT || !enlarge_holder(layout, notice->address))
        return false;
    spans_at(&layout->spans, notice->address, ALL_KINDS, &holder);
    struct span span = holder.span;
    if (!find_whole(layout, notice->address, &holder, &whole))
        return false;
    if (whole.kind == OBJECT_NONE)
        return true;
    if (span.kind == OBJECT_GLOBAL)
        span = (struct span){whole.first, whole.last, .kind = OBJECT_TAG};
    else
        spans_remove(&layout->spans, &span);
    const char *tag = notice->text && notice->text[0] ? notice->text : NULL;
    if ((span.object = catalog_find_tagged(&layout->catalog, from, tag)) == NO_OBJECT)
        return false;
    if (span.object != from)
        catalog_move(&layout->catalog, from, span.object, span_bytes(&span), layout->time);
    return layout_add_span(layout, span);
}

static bool add_local(struct layout *layout, const struct trace_notice *notice)
{
    struct span local = {notice->address, last_byte(notice->address, notice->bytes),
                         .kind = OBJECT_TAG},
                old;
    if ((local.object = catalog_find_site(&layout->catalog, OBJECT_STACK, notice)) == NO_OBJECT)
        return false;
    struct span_query query = {local.first, local.last, .kinds = KIND_BIT(OBJECT_TAG)};
    bool is_there = false;
    while (!is_there && spans_find(&layout->spans, &query, &old)) {
        is_there = old.object == local.object && old.first == local.first && old.last == local.last;
        if (is_there)
            catalog_release(&layout->catalog, old.object, span_bytes(&old), layout->time);
        else if (!cut_kinds(layout, old.first, old.last, KIND_BIT(OBJECT_TAG)))
            return false;
    }
    layout->tag_count++;
    catalog_allocate(&layout->catalog, local.object, notice->bytes, layout->time);
    return is_there || layout_add_span(layout, local);
}

static bool add_tag(struct layout *layout, const struct trace_notice *notice)
{
    struct span tag = {0};
    if (layout->has_records && notice->bytes == 0)
        return move_to_tag(layout, notice);
    if (!place_tag(layout, notice, &tag))
        return false;
    layout->lost_tag_count += tag.kind == OBJECT_NONE;
    if (tag.kind == OBJECT_NONE)
        return true;
    if (!cut_kinds(layout, tag.first, tag.last, KIND_BIT(OBJECT_TAG)))
        return false;
    if (!notice->text || !notice->text[0])
        return true;
    struct object_name name = {OBJECT_TAG, TRACE_NONE, .name = notice->text};
    if ((tag.object = catalog_find(&layout->catalog, &name)) == NO_OBJECT)
        return false;
    layout->tag_count++;
    catalog_allocate(&layout->catalog, tag.object, span_bytes(&tag), layout->time);
    return layout_add_span(layout, tag);
}

bool layout_take_notice(struct layout *layout, const struct trace_notice *notice, uint64_t time)
{
    layout->time = time;
    switch (notice->kind) {
    case NOTICE_ALLOCATE:
        return allocate(layout, notice, OBJECT_HEAP);
    case NOTICE_RELEASE:
        return release(layout, notice->address);
    case NOTICE_RESIZE:
        return resize(layout, notice);
    case NOTICE_MAP:
        return notice->bytes == 0 || allocate(layout, notice, OBJECT_MAPPING);
    case NOTICE_UNMAP:
        return notice->bytes == 0 || unmap(layout, notice);
    case NOTICE_STACK:
        return notice->bytes == 0 || add_stack(layout, notice);
    case NOTICE_MODULE:
        return add_module(layout, notice);
    case NOTICE_TAG:
        return add_tag(layout, notice);
    case NOTICE_LOCAL:
        return !layout->has_records || notice->bytes == 0 || add_local(layout, notice);
    default:
        return true;
    }
}

bool layout_take_event(struct layout *layout, const struct trace_event *event)
{
    layout->time = event->time;
    if (event->kind == EVENT_THREAD)
        layout->thread = event->thread;
    return event->kind != EVENT_THREAD_END || end_stack(layout);
}
