/* Small heap blocks come and go by the million, so they are painted straight into the shadow.
 * Everything else is a span. A change of spans only makes the shadow forget that range, and the
 * first access there asks the spans again: a block of gigabytes costs what is touched of it. */
#include "analysis/objects/layout.h"

#include "analysis/objects/globals.h"

#define LASTING_KINDS (KIND_BIT(OBJECT_STACK) | KIND_BIT(OBJECT_GLOBAL))

static const struct span_answer *answer_at(struct layout *layout, uint64_t address)
{
    struct span_answer *answer = &layout->last_answer;
    if (address < answer->first || address > answer->last)
        spans_at(&layout->spans, address, ALL_KINDS, answer);
    return answer;
}

static uint32_t spans_object(struct layout *layout, uint64_t address, struct span_answer *answer)
{
    *answer = *answer_at(layout, address);
    return answer->span.kind == OBJECT_GLOBAL
               ? globals_at(layout->resolver, &layout->catalog, address, answer)
               : answer->span.object;
}

uint32_t layout_resolve(struct layout *layout, uint64_t address)
{
    struct span_answer answer;
    uint32_t object = spans_object(layout, address, &answer);
    if (object == NO_OBJECT ||
        !shadow_fill(&layout->shadow, address, answer.first, answer.last, object))
        return NO_OBJECT;
    return object;
}

static bool *host_flag(struct layout *layout, const struct span *span)
{
    return span->kind == OBJECT_GLOBAL ? &layout->modules_are_hosts
                                       : &layout->catalog.objects.items[span->object].is_host;
}

static enum extent_class class_of(const struct span *span)
{
    return KIND_BIT(span->kind) & LASTING_KINDS ? EXTENT_LASTING : EXTENT_FLEETING;
}

bool layout_extent(struct layout *layout, uint64_t address, uint32_t object, struct extent *extent)
{
    struct span_answer answer;
    if (spans_object(layout, address, &answer) != object || *host_flag(layout, &answer.span))
        return false;
    *extent = (struct extent){answer.first, answer.last - answer.first + 1 ?: UINT64_MAX,
                              class_of(&answer.span)};
    return true;
}

/* The spans do not know of small blocks, so what lies beneath one has no extents. */
static void note_hosts(struct layout *layout, uint64_t first, uint64_t last)
{
    for (const struct span_answer *beneath;; first = beneath->last + 1) {
        beneath = answer_at(layout, first);
        bool *is_host = host_flag(layout, &beneath->span);
        if (!*is_host)
            layout->stale_classes |= 1 << class_of(&beneath->span);
        *is_host = true;
        if (beneath->last >= last)
            return;
    }
}

bool layout_paint(struct layout *layout, uint64_t first, uint64_t last, uint32_t object)
{
    note_hosts(layout, first, last);
    return shadow_paint(&layout->shadow, first, last, object);
}

bool layout_unpaint(struct layout *layout, uint64_t first, uint64_t last)
{
    const struct span_answer *beneath = answer_at(layout, first);
    bool is_known = last <= beneath->last && beneath->span.kind != OBJECT_GLOBAL;
    return shadow_paint(&layout->shadow, first, last, is_known ? beneath->span.object : NO_OBJECT);
}

bool layout_forget(struct layout *layout, uint64_t first, uint64_t last)
{
    struct span lasting;
    layout->last_answer = (struct span_answer){.first = 1};
    layout->stale_classes |= 1 << EXTENT_FLEETING;
    if (spans_find(&layout->spans, &(struct span_query){first, last, .kinds = LASTING_KINDS},
                   &lasting))
        layout->stale_classes |= 1 << EXTENT_LASTING;
    return shadow_forget(&layout->shadow, first, last);
}

bool layout_add_span(struct layout *layout, struct span span)
{
    span.age = ++layout->age;
    return spans_add(&layout->spans, &span) && layout_forget(layout, span.first, span.last);
}

static bool cut_span(struct layout *layout, const struct span *span, uint64_t first, uint64_t last)
{
    struct span below = *span, gone = *span, above = *span;
    gone.first = first > span->first ? first : span->first;
    gone.last = last < span->last ? last : span->last;
    below.last = gone.first - 1;
    above.first = gone.last + 1;
    spans_remove(&layout->spans, span);
    layout->stale_classes |= 1 << class_of(span);
    if (span->kind != OBJECT_GLOBAL)
        catalog_release(&layout->catalog, span->object, span_bytes(&gone), layout->time);
    return (gone.first == span->first || spans_add(&layout->spans, &below)) &&
           (gone.last == span->last || spans_add(&layout->spans, &above)) &&
           layout_forget(layout, gone.first, gone.last);
}

bool layout_cut(struct layout *layout, struct span_query query)
{
    for (struct span span; spans_find(&layout->spans, &query, &span);
         query.least_start = span.first)
        if (!cut_span(layout, &span, query.first, query.last))
            return false;
    return true;
}

bool layout_start(struct layout *layout, struct budget *budget, struct resolver *resolver)
{
    layout->catalog.budget = layout->blocks.budget = layout->spans.budget = budget;
    layout->resolver = resolver;
    layout->last_answer.first = 1;
    return shadow_start(&layout->shadow, budget) && catalog_start(&layout->catalog);
}

void layout_free(struct layout *layout)
{
    shadow_free(&layout->shadow);
    small_blocks_free(&layout->blocks);
    spans_free(&layout->spans);
    table_free(layout->catalog.budget, &layout->stacks);
    catalog_free(&layout->catalog);
}
