/* The loops as tables. */
#include <inttypes.h>
#include <math.h>

#include "report/loops/private.h"
#include "report/patterns/sites.h"

enum { MOST_OBJECTS = 16 };

size_t loops_count(const struct content *content)
{
    return content->loops->loops.count;
}

bool loops_are_known(const struct content *content)
{
    return content->loops;
}

bool loops_are_judged(const struct content *content)
{
    return content->loops && content->loops->uarch;
}

static const struct shown_loop *loop_at(const struct content *content, size_t index)
{
    return content->loops->loops.items[index];
}

static void row_real_if(struct row *row, bool is_known, double real)
{
    if (is_known)
        row_real(row, real);
    else
        row_empty(row);
}

static void row_count_if(struct row *row, bool is_known, uint64_t count)
{
    if (is_known)
        row_count(row, count);
    else
        row_empty(row);
}

static const char *callee_of(const struct content *content, const struct shown_loop *loop)
{
    int32_t callee = loop->body->callee;
    return callee == PROFILE_NONE ? NULL : content->profile->functions.items[callee].name;
}

static const char *bound_of(const struct shown_loop *loop)
{
    return loop->is_judged && loop->verdict.knows_bound ? judge_bound_names[loop->verdict.bound]
                                                        : NULL;
}

static void row_frames(struct row *row, const struct profile *profile,
                       const struct shown_loop *loop)
{
    size_t list = row_begin_list(row);
    for (int32_t at = loop->body->location; at != PROFILE_NONE;) {
        const struct profile_location *location = &profile->locations.items[at];
        row_text(row, location->inlined ?: loop->function);
        row_text(row, profile->files.items[location->file].path);
        row_id(row, location->line);
        at = location->caller;
    }
    row_end_list(row, list);
}

static void row_identity(struct row *row, const struct content *content,
                         const struct shown_loop *loop)
{
    row_count(row, loop->number);
    row_count_if(row, loop->parent, loop->parent ? loop->parent->number : 0);
    row_count(row, loop->body->depth);
    row_text(row, loop->function);
    row_text(row, loop->file);
    row_count_if(row, loop->file, loop->line);
    row_text(row, loop->inlined);
    row_frames(row, content->profile, loop);
    row_text(row, loop->module);
    row_format(row, "0x%" PRIx64, loop->address);
    row_text(row, work_key(loop->work));
    row_count(row, loop->body->is_irreducible);
    row_count(row, loop->body->is_dispatch);
}

static void row_shape(struct row *row, const struct content *content, const struct shown_loop *loop)
{
    const struct judge_evidence *evidence = &loop->evidence;
    row_count(row, evidence->entries);
    row_count(row, evidence->iterations);
    row_count(row, evidence->calls);
    row_text(row, callee_of(content, loop));
    row_real(row, evidence->threads);
    row_count_if(row, evidence->flops, evidence->vector_bits);
    row_share(row, evidence->vector_flops, evidence->flops);
    row_count(row, loop->path_count);
    row_real(row, loop->path_coverage);
}

static void row_prediction(struct row *row, const struct content *content,
                           const struct shown_loop *loop)
{
    const struct judge_verdict *verdict = &loop->verdict;
    bool has_roof = loop->is_judged && verdict->roof > 0;
    row_text(row, loop->is_judged ? content->loops->uarch->name : NULL);
    row_real_if(row, loop->is_judged, loop->cycles_per_iteration);
    row_text(row, bound_of(loop));
    row_real_if(row, loop->is_judged, verdict->cycles_per_iteration);
    row_real_if(row, loop->is_judged, verdict->seconds);
    row_real_if(row, loop_is_timed(loop), loop->share);
    row_real_if(row, loop->is_judged, verdict->flop_rate);
    row_real_if(row, has_roof, verdict->roof);
    row_text(row, !has_roof                 ? NULL
                  : verdict->roof_level < 0 ? "peak"
                                            : machine_level_names[verdict->roof_level]);
    row_text(row, loop->region ? loop->region->region->name : NULL);
}

static void row_traffic(struct row *row, const struct content *content,
                        const struct shown_loop *loop)
{
    const struct judge_verdict *verdict = &loop->verdict;
    row_text(row, !verdict->knows_traffic ? NULL : loop->evidence.cache_count ? "cache" : "reuse");
    row_count(row, loop->evidence.is_scaled);
    row_count_if(row, !content->tally.lacks[COUNTER_BYTES_LOADED],
                 loop->evidence.bytes_loaded + loop->evidence.bytes_stored);
    for (enum machine_level level = MACHINE_L2; level < MACHINE_LEVELS; level++)
        row_count_if(row, verdict->knows_traffic,
                     (uint64_t)fmin(round(verdict->bytes[level]), 0x1p63));
    for (enum machine_level level = 0; level < MACHINE_LEVELS; level++)
        row_real_if(row, verdict->bytes[level] > 0, verdict->intensity[level]);
}

static void row_patterns(struct row *row, const struct shown_loop *loop)
{
    size_t list = row_begin_list(row);
    for (enum pattern_class kind = 0; (int)kind < PATTERN_CLASSES; kind++) {
        if (loop->pattern_accesses[kind]) {
            row_text(row, pattern_class_name(kind));
            row_count(row, loop->pattern_accesses[kind]);
        }
    }
    row_end_list(row, list);
}

static void row_objects(struct row *row, const struct shown_loop *loop)
{
    size_t list = row_begin_list(row);
    for (size_t i = 0; i < loop->object_count && i < MOST_OBJECTS; i++) {
        const struct loop_object *object = &loop->objects[i];
        row_text(row, object->name);
        row_text(row, object->kind);
        row_count_if(row, object->size, object->size);
        row_count(row, object->accesses);
        row_count(row, object->bytes);
        row_count_if(row, loop->evidence.cache_count, object->l1_misses);
    }
    row_end_list(row, list);
    row_count(row, loop->object_count);
}

static void row_remarks(struct row *row, const struct judge_remark *remarks, size_t count)
{
    size_t list = row_begin_list(row);
    for (size_t i = 0; i < count; i++) {
        row_text(row, remarks[i].key);
        row_format(row, "%s", remarks[i].text);
    }
    row_end_list(row, list);
}

static void row_words(struct row *row, const struct content *content, const struct shown_loop *loop)
{
    struct judge_words words = {0};
    if (loop->is_judged) {
        shown_loop_explain(content->loops, loop, &words);
        row_format(row, "%s", words.sentence);
    } else {
        row_empty(row);
    }
    row_remarks(row, words.advice, words.advice_count);
    row_remarks(row, words.caveats, words.caveat_count);
}

static void describe_loop(const struct content *content, size_t index, struct row *row)
{
    const struct shown_loop *loop = loop_at(content, index);
    row_identity(row, content, loop);
    row_shape(row, content, loop);
    row_prediction(row, content, loop);
    row_traffic(row, content, loop);
    if (content->loops->has_patterns)
        row_patterns(row, loop);
    else
        row_absent(row);
    if (content->loops->has_objects) {
        row_objects(row, loop);
    } else {
        row_absent(row);
        row_absent(row);
    }
    row_words(row, content, loop);
}

static void fill_loop(const struct content *content, size_t index, struct row *row)
{
    loop_body_counters(&content->loops->forest, loop_at(content, index)->body, &row->counters);
}

static bool stand(const struct content *content, const struct shown_loop *loop,
                  struct standing *standing)
{
    standing->name = loop->function;
    standing->place = loop->address;
    if (!content->options->sort) {
        standing->weight = UINT64_MAX - loop->number;
    } else if (view_is_sorted_by(content, "executions") || view_is_sorted_by(content, "calls")) {
        bool is_by_entries = loop->body->depth && view_is_sorted_by(content, "calls");
        standing->weight = is_by_entries ? loop->body->entries : loop->body->iterations;
    } else {
        struct counters counters;
        loop_body_counters(&content->loops->forest, loop->body, &counters);
        standing->weight = counters.values[view_sort_counter(content)];
    }
    return true;
}

static bool stand_loop(const struct content *content, struct standing *standing)
{
    return stand(content, loop_at(content, standing->row), standing);
}

static void describe_briefly(const struct content *content, size_t index, struct row *row)
{
    const struct shown_loop *loop = loop_at(content, index);
    const struct judge_evidence *evidence = &loop->evidence;
    row_count(row, loop->number);
    row_count_if(row, loop->parent, loop->parent ? loop->parent->number : 0);
    row_real_if(row, loop_is_timed(loop), loop->share);
    row_count(row, evidence->entries);
    row_count(row, evidence->iterations);
    row_count(row, evidence->instructions);
    row_real_if(row, !loop->is_judged && loop->work == WORK_OWN, loop->share);
    row_count_if(row, evidence->flops, evidence->flops);
    row_count_if(row, evidence->vector_bits, evidence->vector_bits);
    row_real_if(row, loop->is_judged, loop->verdict.cycles_per_iteration);
    row_text(row, loop->work == WORK_OWN ? bound_of(loop) : "(waits)");
    if (loop->file)
        row_text(row, evidence->place);
    else
        row_format(row, "0x%" PRIx64, loop->address);
    row_text(row, loop->function);
}

static const struct view view_brief_loops = {
    .columns = (const struct view_column[]){{NULL, "loop", SHOW_ID, NULL},
                                            {NULL, "in", SHOW_ID, NULL},
                                            {NULL, "time", SHOW_PERCENT, NULL},
                                            {NULL, "entries", SHOW_COUNT, NULL},
                                            {NULL, "iter", SHOW_COUNT, NULL},
                                            {NULL, "instr", SHOW_COUNT, NULL},
                                            {NULL, "share", SHOW_PERCENT, NULL},
                                            {NULL, "flops", SHOW_COUNT, NULL},
                                            {NULL, "bits", SHOW_PLAIN, NULL},
                                            {NULL, "cycles", SHOW_REAL, NULL},
                                            {NULL, "bound", SHOW_WORD, NULL},
                                            {NULL, "line", SHOW_NAME, NULL},
                                            {NULL, "function", SHOW_NAME, NULL},
                                            {0}},
    .row_count = loops_count,
    .describe = describe_briefly,
    .stand = stand_loop,
};

static bool put_loops(const struct content *content, size_t top, FILE *out)
{
    return (!loops_are_judged(content) ||
            (loops_put_target(content, out) &&
             section_put_text(content, out,
                              "Time, cycles an iteration and bound are predictions."))) &&
           section_put_table(content, &view_brief_loops, top, out);
}

/* clang-format off */
#define LIST(key, ...) {key, NULL, SHOW_LIST, (const struct view_column[]){__VA_ARGS__, {0}}}

static const struct view_column loop_columns[] = {
    KEY("id", ID), KEY("parent", ID), KEY("depth", PLAIN),
    KEY("function", NAME), KEY("file", PATH), KEY("line", ID), KEY("inlined", NAME),
    LIST("frames", KEY("function", NAME), KEY("file", PATH), KEY("line", ID)),
    KEY("module", MODULE), KEY("address", WORD), KEY("work", WORD),
    KEY("irreducible", FLAG), KEY("dispatch", FLAG),

    KEY("entries", COUNT), KEY("iterations", COUNT), KEY("calls_made", COUNT), KEY("callee", NAME),
    KEY("threads", REAL), KEY("vector_bits", PLAIN), KEY("vector_share", PERCENT),
    KEY("paths", PLAIN), KEY("path_coverage", PERCENT),

    KEY("arch", WORD), KEY("cycles_per_iteration", REAL), KEY("bound", WORD),
    KEY("predicted_cycles_per_iteration", REAL), KEY("predicted_seconds", SECONDS),
    KEY("predicted_share", PERCENT), KEY("predicted_flops_per_second", FLOP_RATE),
    KEY("roof_flops_per_second", FLOP_RATE), KEY("roof", WORD), KEY("timed_region", NAME),

    KEY("traffic", WORD), KEY("traffic_scaled", FLAG),
    KEY("l1_bytes", BYTES), KEY("l2_bytes", BYTES), KEY("l3_bytes", BYTES),
    KEY("memory_bytes", BYTES),
    KEY("l1_intensity", REAL), KEY("l2_intensity", REAL), KEY("l3_intensity", REAL),
    KEY("memory_intensity", REAL),

    LIST("patterns", KEY("kind", WORD), KEY("accesses", COUNT)),
    LIST("objects", KEY("name", NAME), KEY("kind", WORD), KEY("size", SIZE), KEY("accesses", COUNT),
         KEY("bytes", BYTES), KEY("l1_misses", COUNT)),
    KEY("object_count", COUNT),

    KEY("sentence", WORD),
    LIST("advice", KEY("key", WORD), KEY("text", WORD)),
    LIST("caveats", KEY("key", WORD), KEY("text", WORD)),
    {0},
};
/* clang-format on */

const struct view view_loops = {
    .name = "loops",
    .title = "Loops (without their inner loops and callees)",
    .columns = loop_columns,
    .needs = NEEDS_LOOPS,
    .has_counters = true,
    .row_count = loops_count,
    .counters = fill_loop,
    .describe = describe_loop,
    .stand = stand_loop,
    .is_present = loops_are_known,
    .put_text = put_loops,
};

static size_t count_outside(const struct content *content)
{
    return content->loops->outside.count;
}

static void describe_outside(const struct content *content, size_t index, struct row *row)
{
    const struct shown_loop *code = content->loops->outside.items[index];
    row_text(row, code->function);
    row_text(row, code->module);
    row_text(row, work_key(code->work));
    row_real_if(row, code->is_judged, code->verdict.seconds);
    row_real_if(row, loop_is_timed(code), code->share);
    row_count(row, code->body->iterations);
    row_text(row, bound_of(code));
    const struct judge_evidence *evidence = &code->evidence;
    row_work(row, content,
             (const uint64_t[]){evidence->instructions, evidence->flops, evidence->loads,
                                evidence->stores, evidence->bytes_loaded, evidence->bytes_stored});
}

static bool stand_outside(const struct content *content, struct standing *standing)
{
    return stand(content, content->loops->outside.items[standing->row], standing);
}

const struct view view_outside_loops = {
    .name = "outside_loops",
    .title = "Code outside loops, by function",
    .columns = (const struct view_column[]){{"function", "function", SHOW_NAME, NULL},
                                            KEY("module", MODULE),
                                            KEY("work", WORD),
                                            {"predicted_seconds", "predicted", SHOW_SECONDS, NULL},
                                            {"predicted_share", "time", SHOW_PERCENT, NULL},
                                            {"calls", "calls", SHOW_COUNT, NULL},
                                            {"bound", "bound", SHOW_WORD, NULL},
                                            WORK_COLUMNS,
                                            {0}},
    .needs = NEEDS_LOOPS,
    .row_count = count_outside,
    .describe = describe_outside,
    .stand = stand_outside,
    .is_present = loops_are_known,
};
