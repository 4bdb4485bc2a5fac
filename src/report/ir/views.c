#include "report/ir/ir.h"

static bool is_ir(const struct content *content)
{
    return profile_is_ir(content->profile);
}

static void add_type(struct row *row, struct ir_type type)
{
    char text[IR_TEXT_SIZE];
    ir_format_type(type, text);
    row_format(row, "%s", type.kind == IR_TYPE_VOID ? "memset and memcpy" : text);
}

static size_t count_types(const struct content *content)
{
    return content->ir->counts.accesses.count;
}

static void describe_type(const struct content *content, size_t index, struct row *row)
{
    const struct ir_traffic *traffic = &content->ir->counts.accesses.items[index];
    add_type(row, traffic->type);
    row_count(row, traffic->loads);
    row_count(row, traffic->stores);
    row_count(row, traffic->bytes_loaded);
    row_count(row, traffic->bytes_stored);
}

static bool stand_type(const struct content *content, struct standing *standing)
{
    const struct ir_traffic *traffic = &content->ir->counts.accesses.items[standing->row];
    switch (view_sort_counter(content)) {
    case COUNTER_LOADS:
        standing->weight = traffic->loads;
        break;
    case COUNTER_STORES:
        standing->weight = traffic->stores;
        break;
    case COUNTER_BYTES_LOADED:
        standing->weight = traffic->bytes_loaded;
        break;
    case COUNTER_BYTES_STORED:
        standing->weight = traffic->bytes_stored;
        break;
    default:
        standing->weight = traffic->bytes_loaded + traffic->bytes_stored;
    }
    return true;
}

const struct view view_types = {
    "types",
    "Loads and stores by data type",
    (const struct view_column[]){{"type", "type", SHOW_WORD, NULL},
                                 {"loads", "loads", SHOW_COUNT, NULL},
                                 {"stores", "stores", SHOW_COUNT, NULL},
                                 {"bytes_loaded", "loaded", SHOW_BYTES, NULL},
                                 {"bytes_stored", "stored", SHOW_BYTES, NULL},
                                 {0}},
    NEEDS_IR,
    .row_count = count_types,
    .describe = describe_type,
    .stand = stand_type,
    .is_present = is_ir,
};

static size_t count_vectors(const struct content *content)
{
    return content->ir->counts.operations.count;
}

static void describe_vector(const struct content *content, size_t index, struct row *row)
{
    const struct ir_vector_work *vector = &content->ir->counts.operations.items[index];
    row_count(row, vector->shape.lanes);
    row_count(row, vector->shape.lane_bits);
    row_count(row, vector->shape.is_fp);
    row_count(row, vector->shape.is_scalable);
    row_format(row, "%s%u x %u-bit %s", vector->shape.is_scalable ? "vscale x " : "",
               vector->shape.lanes, vector->shape.lane_bits,
               vector->shape.is_fp ? "floating point" : "integer");
    row_count(row, vector->count);
    row_count(row, vector->active_lanes);
}

static bool stand_vector(const struct content *content, struct standing *standing)
{
    standing->weight = content->ir->counts.operations.items[standing->row].count;
    return true;
}

const struct view view_vectors = {
    "vectors",
    "Vector operations",
    (const struct view_column[]){{"lanes", NULL, SHOW_COUNT, NULL},
                                 {"lane_bits", NULL, SHOW_COUNT, NULL},
                                 {"floating_point", NULL, SHOW_FLAG, NULL},
                                 {"scalable", NULL, SHOW_FLAG, NULL},
                                 {NULL, "shape", SHOW_WORD, NULL},
                                 {"count", "count", SHOW_COUNT, NULL},
                                 {"active_lanes", "active lanes", SHOW_COUNT, NULL},
                                 {0}},
    NEEDS_IR,
    .row_count = count_vectors,
    .describe = describe_vector,
    .stand = stand_vector,
    .is_present = is_ir,
};

static const struct {
    enum ir_classic_counter counter;
    const char *key, *label;
} terminators[] = {
    {CLASSIC_JUMPS_REMOVABLE, "br_removable", "br, unconditional and removable"},
    {CLASSIC_JUMPS_MANDATORY, "br_mandatory", "br, unconditional and mandatory"},
    {CLASSIC_NOT_TAKEN, "br_true", "br, condition true (not taken)"},
    {CLASSIC_TAKEN, "br_false", "br, condition false (taken)"},
    {CLASSIC_INDIRECT_BRANCHES, "indirectbr", "indirectbr"},
    {CLASSIC_SWITCHES, "switch", "switch"},
    {CLASSIC_RETURNS, "ret", "ret"},
    {CLASSIC_INVOKES, "invoke", "invoke"},
    {CLASSIC_OTHER_BRANCHES, "other", "others"},
};

static size_t count_terminators(const struct content *content)
{
    (void)content;
    return LENGTH_OF(terminators);
}

static void describe_terminator(const struct content *content, size_t index, struct row *row)
{
    const uint64_t *total = content->ir->counts.total.values;
    row_text(row, terminators[index].key);
    row_count(row, total[terminators[index].counter]);
    row_share(row, total[terminators[index].counter], total[CLASSIC_TERMINATORS]);
    row_text(row, terminators[index].label);
}

const struct view view_terminators = {
    "terminators",
    "Terminators",
    (const struct view_column[]){{"kind", NULL, SHOW_WORD, NULL},
                                 {"count", "count", SHOW_COUNT, NULL},
                                 {NULL, "share", SHOW_PERCENT, NULL},
                                 {NULL, "kind", SHOW_WORD, NULL},
                                 {0}},
    NEEDS_IR,
    .order = ORDER_FIXED,
    .is_keyed = true,
    .row_count = count_terminators,
    .describe = describe_terminator,
    .is_present = is_ir,
};

static bool stand_callee(const struct ir_shown_callee *callee, struct standing *standing)
{
    standing->name = callee->name;
    standing->weight = callee->count;
    return true;
}

static size_t count_uninstrumented(const struct content *content)
{
    return content->ir->uninstrumented.count;
}

static void describe_uninstrumented(const struct content *content, size_t index, struct row *row)
{
    const struct ir_shown_callee *callee = &content->ir->uninstrumented.items[index];
    row_text(row, callee->name);
    row_text(row, callee->symbol);
    row_count(row, callee->count);
}

static bool stand_uninstrumented(const struct content *content, struct standing *standing)
{
    return stand_callee(&content->ir->uninstrumented.items[standing->row], standing);
}

const struct view view_uninstrumented = {
    "uninstrumented",
    "Calls to uninstrumented functions, whose work is not counted",
    (const struct view_column[]){{"name", "function", SHOW_NAME, NULL},
                                 {"symbol", NULL, SHOW_NAME, NULL},
                                 {"calls", "calls", SHOW_COUNT, NULL},
                                 {0}},
    NEEDS_IR,
    .row_count = count_uninstrumented,
    .describe = describe_uninstrumented,
    .stand = stand_uninstrumented,
    .is_present = is_ir,
};

static size_t count_intrinsics(const struct content *content)
{
    return content->ir->intrinsics.count;
}

static void describe_intrinsic(const struct content *content, size_t index, struct row *row)
{
    const struct ir_shown_callee *callee = &content->ir->intrinsics.items[index];
    row_text(row, callee->name);
    row_count(row, callee->count);
    row_count(row, !callee->is_unknown);
}

static bool stand_intrinsic(const struct content *content, struct standing *standing)
{
    return stand_callee(&content->ir->intrinsics.items[standing->row], standing);
}

const struct view view_intrinsics = {
    "intrinsics",
    "Intrinsics and inline assembly",
    (const struct view_column[]){{"name", "intrinsic", SHOW_WORD, NULL},
                                 {"calls", "calls", SHOW_COUNT, NULL},
                                 {"known", "known", SHOW_FLAG, NULL},
                                 {0}},
    NEEDS_IR,
    .row_count = count_intrinsics,
    .describe = describe_intrinsic,
    .stand = stand_intrinsic,
    .is_present = is_ir,
};

static size_t count_units(const struct content *content)
{
    return content->profile->units.count;
}

static void describe_unit(const struct content *content, size_t index, struct row *row)
{
    const struct profile_unit *unit = &content->profile->units.items[index];
    row_text(row, unit->source);
    row_text(row, content->profile->modules.items[unit->module].path);
    row_text(row, unit->target);
    row_text(row, unit->llvm_version);
    row_text(row, unit->options);
}

const struct view view_units = {
    "units",
    "Instrumented translation units",
    (const struct view_column[]){{"source", "source", SHOW_PATH, NULL},
                                 {"module", "module", SHOW_MODULE, NULL},
                                 {"target", "target", SHOW_WORD, NULL},
                                 {"llvm_version", "LLVM", SHOW_WORD, NULL},
                                 {"options", "options", SHOW_NAME, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .row_count = count_units,
    .describe = describe_unit,
    .is_present = is_ir,
};
