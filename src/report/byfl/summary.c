/* A line is left out if its option was not given, a trace could not tell its figures, or it would
 * divide by zero. */
#include "report/byfl/summary.h"

#include <inttypes.h>
#include <locale.h>

#include "report/byfl/cache_views.h"
#include "report/printable.h"

enum { TEXT_COVER_STEPS = 20 };

/* With the locale's grouping. */
#define VALUE "%'25" PRIu64
#define NUMBER "%'" PRIu64
#define RULE "-----------------------------------------------------------------"

#define COUNT(name) (page->scope->work.counts.values[CLASSIC_##name])
#define KNOWS(name) (!page->model->is_unknown[CLASSIC_##name])

struct page {
    const struct byfl_model *model;
    const struct byfl_scope *scope;
    const char *prefix;
    FILE *out;
    bool has_lines; /* since the last rule */
};

__attribute__((format(printf, 2, 3))) static void put(struct page *page, const char *format, ...)
{
    fprintf(page->out, "%sBYFL_SUMMARY", page->prefix);
    if (page->scope->tag) {
        fputc('(', page->out);
        printable_put(page->scope->tag, page->out);
        fputc(')', page->out);
    }
    fputs(": ", page->out);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(page->out, format, arguments);
    va_end(arguments);
    fputc('\n', page->out);
    page->has_lines = true;
}

static void end_group(struct page *page)
{
    if (page->has_lines)
        put(page, RULE);
    page->has_lines = false;
}

static void put_ratio(struct page *page, bool is_wanted, long double above, uint64_t below,
                      const char *label)
{
    if (is_wanted && below)
        put(page, "%'25.4Lf %s", above / below, label);
}

static bool has(const struct page *page, unsigned flags)
{
    return page->model->flags & flags;
}

static bool has_unique(const struct page *page)
{
    return has(page, BYFL_UNIQUE_BYTES) && !page->scope->tag;
}

static uint64_t bytes_of(const struct page *page)
{
    return COUNT(BYTES_LOADED) + COUNT(BYTES_STORED);
}

static uint64_t choices_of(const struct page *page)
{
    return COUNT(NOT_TAKEN) + COUNT(TAKEN) + COUNT(INDIRECT_BRANCHES) + COUNT(SWITCHES);
}

static void put_unique_bytes(struct page *page)
{
    const struct byfl_model *model = page->model;
    uint64_t single = model->targets.single_bytes, multiple = model->targets.multiple_bytes;
    if (model->has_targets)
        put(page,
            VALUE " unique bytes (" NUMBER " from single-target loads and stores + " NUMBER
                  " from multiple-target loads and stores - " NUMBER " overlapped)",
            model->footprint.bytes, single, multiple, single + multiple - model->footprint.bytes);
    else
        put(page, VALUE " unique bytes", model->footprint.bytes);
    if (has(page, BYFL_MEM_FOOTPRINT))
        put(page, VALUE " addresses cover 50%% of all dynamic loads and stores",
            byfl_half_bytes(model));
}

static void put_branches(struct page *page)
{
    uint64_t jumps = COUNT(JUMPS_REMOVABLE) + COUNT(JUMPS_MANDATORY);
    uint64_t calls = COUNT(CALLS) + COUNT(INVOKES) + COUNT(RETURNS);
    put(page,
        VALUE " branch ops (" NUMBER " unconditional and direct + " NUMBER
              " conditional or indirect + " NUMBER " function calls or returns + " NUMBER " other)",
        jumps + choices_of(page) + calls + COUNT(OTHER_BRANCHES), jumps, choices_of(page), calls,
        COUNT(OTHER_BRANCHES));
}

static void put_operations(struct page *page)
{
    if (KNOWS(LOADS))
        put(page, VALUE " bytes (" NUMBER " loaded + " NUMBER " stored)", bytes_of(page),
            COUNT(BYTES_LOADED), COUNT(BYTES_STORED));
    if (has_unique(page))
        put_unique_bytes(page);
    if (KNOWS(FLOPS))
        put(page, VALUE " flops", COUNT(FLOPS));
    if (KNOWS(INTEGER_OPS))
        put(page, VALUE " integer ops", COUNT(INTEGER_OPS));
    if (KNOWS(LOADS))
        put(page, VALUE " memory ops (" NUMBER " loads + " NUMBER " stores)",
            COUNT(LOADS) + COUNT(STORES), COUNT(LOADS), COUNT(STORES));
    if (KNOWS(TAKEN))
        put_branches(page);
    if (KNOWS(OPS))
        put(page, VALUE " TOTAL OPS", COUNT(OPS));
    if (has(page, BYFL_REUSE_DIST) && page->scope->has_median)
        put(page, VALUE " median reuse distance (+/- " NUMBER ")", page->scope->median,
            page->scope->deviation);
    else if (has(page, BYFL_REUSE_DIST))
        put(page, "%25s median reuse distance", "infinite");
}

static void put_bits(struct page *page)
{
    if (KNOWS(LOADS))
        put(page, VALUE " bits (" NUMBER " loaded + " NUMBER " stored)", 8 * bytes_of(page),
            8 * COUNT(BYTES_LOADED), 8 * COUNT(BYTES_STORED));
    if (has_unique(page))
        put(page, VALUE " unique bits", 8 * page->model->footprint.bytes);
    if (KNOWS(FLOP_BITS))
        put(page, VALUE " flop bits", COUNT(FLOP_BITS));
    if (KNOWS(OP_BITS))
        put(page, VALUE " op bits (excluding memory ops)", COUNT(OP_BITS));
}

static void put_routines(struct page *page)
{
    if (KNOWS(MEMSET_CALLS) && COUNT(MEMSET_CALLS))
        put(page, VALUE " bytes stored by " NUMBER " %s to memset()", COUNT(MEMSET_BYTES),
            COUNT(MEMSET_CALLS), COUNT(MEMSET_CALLS) == 1 ? "call" : "calls");
    if (KNOWS(MEMCPY_CALLS) && COUNT(MEMCPY_CALLS))
        put(page, VALUE " bytes loaded and stored by " NUMBER " %s to memcpy() or memmove()",
            COUNT(MEMCPY_BYTES), COUNT(MEMCPY_CALLS), COUNT(MEMCPY_CALLS) == 1 ? "call" : "calls");
}

static void put_vectors(struct page *page)
{
    if (!has(page, BYFL_VECTORS))
        return;
    put(page, VALUE " vector operations (FP & int)", COUNT(VECTOR_OPS));
    put_ratio(page, true, COUNT(VECTOR_LANES), COUNT(VECTOR_OPS), "elements per vector");
    put_ratio(page, true, COUNT(VECTOR_LANE_BITS), COUNT(VECTOR_OPS), "bits per element");
}

static void put_types(struct page *page)
{
    for (int i = 0; has(page, BYFL_TYPES) && i < IR_TYPE_CLASSES; i++) {
        char name[IR_TYPE_CLASS_NAME_SIZE];
        ir_type_class_name(i, name);
        if (page->scope->work.kinds->by_type[i])
            put(page, VALUE " %s", page->scope->work.kinds->by_type[i], name);
    }
}

static void put_coverage(struct page *page)
{
    if (!has(page, BYFL_MEM_FOOTPRINT) || page->scope->tag)
        return;
    for (const struct byfl_cover *cover = NULL;
         (cover = byfl_next_cover(page->model, cover, TEXT_COVER_STEPS));)
        put(page, VALUE " bytes cover %5.1f%% of memory accesses", cover->bytes,
            100.0 * (double)cover->accesses / (double)page->model->footprint.accesses);
}

static void put_operation_ratios(struct page *page)
{
    bool has_vectors = has(page, BYFL_VECTORS) && COUNT(VECTOR_OPS);
    uint64_t choices = choices_of(page), vectors = COUNT(VECTOR_OPS);
    put_ratio(page, KNOWS(LOADS), COUNT(BYTES_LOADED), COUNT(BYTES_STORED),
              "bytes loaded per byte stored");
    put_ratio(page, KNOWS(OPS), COUNT(OPS), COUNT(LOADS), "ops per load instruction");
    put_ratio(page, KNOWS(LOADS), 8.0L * bytes_of(page), COUNT(LOADS) + COUNT(STORES),
              "bits loaded/stored per memory op");
    put_ratio(page, KNOWS(FLOPS) && KNOWS(TAKEN), COUNT(FLOPS), choices,
              "flops per conditional/indirect branch");
    put_ratio(page, KNOWS(OPS), COUNT(OPS), choices, "ops per conditional/indirect branch");
    put_ratio(page, has_vectors, vectors, choices,
              "vector ops (FP & int) per conditional/indirect branch");
    put_ratio(page, has_vectors, vectors, COUNT(FLOPS), "vector ops (FP & int) per flop");
    put_ratio(page, has_vectors && KNOWS(OPS), vectors, COUNT(OPS), "vector ops (FP & int) per op");
    put_ratio(page, has(page, BYFL_INST_MIX) && KNOWS(OPS), COUNT(OPS), COUNT(INSTRUCTIONS),
              "ops per instruction");
}

static void put_byte_ratios(struct page *page)
{
    long double bytes = bytes_of(page);
    bool knows_flops = KNOWS(LOADS) && KNOWS(FLOPS), knows_ops = KNOWS(LOADS) && KNOWS(OPS);
    put_ratio(page, knows_flops, bytes, COUNT(FLOPS), "bytes per flop");
    put_ratio(page, knows_flops, 8 * bytes, COUNT(FLOP_BITS), "bits per flop bit");
    put_ratio(page, knows_ops, bytes, COUNT(OPS), "bytes per op");
    put_ratio(page, knows_ops, 8 * bytes, COUNT(OP_BITS), "bits per (non-memory) op bit");
}

static void put_unique_ratios(struct page *page)
{
    if (!has_unique(page))
        return;
    long double bytes = page->model->footprint.bytes;
    put_ratio(page, KNOWS(FLOPS), bytes, COUNT(FLOPS), "unique bytes per flop");
    put_ratio(page, KNOWS(FLOPS), 8 * bytes, COUNT(FLOP_BITS), "unique bits per flop bit");
    put_ratio(page, KNOWS(OPS), bytes, COUNT(OPS), "unique bytes per op");
    put_ratio(page, KNOWS(OPS), 8 * bytes, COUNT(OP_BITS), "unique bits per (non-memory) op bit");
    put_ratio(page, true, bytes_of(page), page->model->footprint.bytes, "bytes per unique byte");
}

static void put_cache(struct page *page)
{
    if (!has(page, BYFL_CACHE_MODEL))
        return;
    const struct cache_report *report = cache_report_of(page->model->content);
    put(page,
        VALUE " cache lines accessed (due to " NUMBER " aligned + " NUMBER
              " misaligned memory ops; line size = %'u bytes)",
        byfl_cache_accesses(report), byfl_cache_aligned(report), report->totals[SUM_MISALIGNED],
        report->setup.model.line_bytes);
}

static void put_block(struct page page, const struct byfl_scope *scope)
{
    static void (*const groups[])(struct page * page) = {
        put_operations,    put_bits,     put_routines,         put_vectors,
        put_types,         put_coverage, put_operation_ratios, put_byte_ratios,
        put_unique_ratios, put_cache};
    page.scope = scope;
    page.has_lines = true;
    for (size_t i = 0; i < LENGTH_OF(groups); i++) {
        /* The block that follows a tag's opens with a rule. */
        if (scope->tag && groups[i] == put_unique_ratios)
            return;
        end_group(&page);
        groups[i](&page);
    }
    end_group(&page);
}

void byfl_write_summary(const struct byfl_model *model, const char *prefix, FILE *out)
{
    struct page page = {.model = model, .prefix = prefix, .out = out};
    locale_t users = newlocale(LC_NUMERIC_MASK, "", (locale_t)0), before = uselocale(users);
    ARRAY_EACH (tag, &model->tags)
        put_block(page, tag);
    put_block(page, &model->program);
    uselocale(before);
    if (users)
        freelocale(users);
    ARRAY_EACH (warning, &model->warnings) {
        fputs("BYFL_WARNING: ", out);
        printable_put(*warning, out);
        fputc('\n', out);
    }
}
