#include <string.h>

#include "report/ir/ir.h"
#include "symbols/readable_name.h"

static char *name_of(const char *symbol)
{
    if (strcmp(symbol, "sonde_ir_prctl") == 0)
        return strdup("(a marker of sonde/region.h)");
    return is_mangled(symbol) ? readable_name(symbol, strlen(symbol), false) : strdup(symbol);
}

static bool add_callee(struct intern *symbols, ir_shown_callees *list,
                       const struct ir_callee_row *row)
{
    int32_t number = intern_add(symbols, row->symbol, strlen(row->symbol));
    if (number < 0 || ((size_t)number == list->count && !array_extend(list, 1)))
        return false;
    struct ir_shown_callee *callee = &list->items[number];
    callee->symbol = row->symbol;
    callee->is_unknown |= row->is_unknown;
    callee->count += row->count;
    callee->name = callee->name ?: name_of(row->symbol);
    return callee->name;
}

/* Where a call through a pointer went is not known. */
static bool list_callees(struct ir_content *ir)
{
    struct intern uninstrumented = {0}, intrinsics = {0};
    bool added = true;
    ARRAY_EACH (row, &ir->counts.callees) {
        if (row->is_intrinsic || row->is_asm)
            added = added && add_callee(&intrinsics, &ir->intrinsics, row);
        else if (!row->is_instrumented && *row->symbol)
            added = added && add_callee(&uninstrumented, &ir->uninstrumented, row);
    }
    intern_free(&uninstrumented);
    intern_free(&intrinsics);
    return added;
}

int ir_content_make(struct content *content, struct error *error)
{
    if (!profile_is_ir(content->profile))
        return 0;
    struct ir_content *ir = content->ir = calloc(1, sizeof *ir);
    if (!ir)
        return error_no_memory(error);
    if (ir_counts_compute(&ir->counts, &content->tally, error))
        return -1;
    return list_callees(ir) ? 0 : error_no_memory(error);
}

static void free_callees(ir_shown_callees *list)
{
    ARRAY_EACH (callee, list)
        free(callee->name);
    array_free(list);
}

void ir_content_free(struct ir_content *ir)
{
    if (!ir)
        return;
    free_callees(&ir->uninstrumented);
    free_callees(&ir->intrinsics);
    ir_counts_free(&ir->counts);
    free(ir);
}
