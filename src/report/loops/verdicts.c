/* What the default text report leads with: a few lines on each hot loop. */
#include <stdarg.h>
#include <string.h>

#include "report/loops/private.h"

enum { USUAL_VERDICTS = 5, NAMED_OUTSIDE = 3 };

static const double hot_share = 0.02;

#define FACT "      "

bool loops_put_paragraph(const struct content *content, const char *lead, FILE *out,
                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool written = text_put_wrapped(content, lead, out, format, arguments);
    va_end(arguments);
    return written;
}

bool loops_put_target(const struct content *content, FILE *out)
{
    const struct shown_loops *loops = content->loops;
    const char *assumption = shown_loops_assumption(loops);
    struct figure hosts =
        figure_format(loops->host_count > 1 ? "%zu hosts, each " : "", loops->host_count);
    return loops_put_paragraph(content, "  Machine  ", out, "%s%s", hosts.text,
                               loops->machine_text) &&
           loops_put_paragraph(content, "  Core     ", out, "%s, %s (%s)", loops->uarch->name,
                               loops->uarch->title, loops->arch_source) &&
           loops_put_paragraph(
               content, "  Time     ", out,
               "%s predicted%s, without system calls%s or mispredicted branches",
               figure_seconds(loops->seconds).text,
               filter_is_empty(&content->options->filter) ? "" : " for what the filters select",
               tally_has_runtime(&content->tally) ? ", waiting in MPI and OpenMP" : "") &&
           (!assumption || loops_put_paragraph(content, "  Caveat   ", out, "%s", assumption));
}

static struct figure figure_ratio(double value)
{
    return value >= 999.5 ? figure_scaled(value, "") : figure_format("%.3g", value);
}

static bool put_counts(const struct content *content, const struct shown_loop *loop,
                       profile_strings *names, FILE *out)
{
    const struct judge_evidence *evidence = &loop->evidence;
    const char *function = loops_short_name(content, loop->function, names);
    const char *module = loops_short_name(content, basename(loop->module), names);
    struct figure trips =
        figure_format(evidence->entries > 1 ? " (%s an entry)" : "",
                      figure_ratio((double)evidence->iterations / (double)evidence->entries).text);
    struct figure threads = figure_format(
        evidence->threads >= 1.05 ? ", on %s %s" : "", figure_ratio(evidence->threads).text,
        content->profile->runs.count > 1 ? "threads or ranks" : "threads");
    return function && module &&
           loops_put_paragraph(
               content, FACT, out, "In %s: %s %s%s of %s instructions%s.",
               loop->file ? function : module, figure_scaled((double)evidence->iterations, "").text,
               loop->body->is_dispatch ? "dispatches" : "iterations", trips.text,
               figure_ratio((double)evidence->instructions / (double)evidence->iterations).text,
               threads.text);
}

static bool put_time(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    const struct judge_verdict *verdict = &loop->verdict;
    bool waits = verdict->seconds > 1.05 * verdict->core_seconds;
    struct figure in_l1 = figure_format(
        waits ? " (%s from L1)" : "",
        figure_ratio(verdict->cycles_per_iteration * verdict->core_seconds / verdict->seconds)
            .text);
    struct figure cycles = figure_ratio(verdict->cycles_per_iteration);
    return loops_put_paragraph(
        content, FACT, out, "Bound: %s. Predicted: %s, %s %s an iteration%s.",
        judge_bound_names[verdict->bound], figure_seconds(verdict->seconds).text, cycles.text,
        strcmp(cycles.text, "1") == 0 ? "cycle" : "cycles", in_l1.text);
}

static struct figure describe_width(const struct judge_evidence *evidence)
{
    if (!evidence->vector_flops)
        return figure_format("scalar");
    struct figure share = figure_share(evidence->vector_flops, evidence->flops);
    return evidence->vector_bits
               ? figure_format("%s in %u-bit vectors", share.text, evidence->vector_bits)
               : figure_format("%s in vectors", share.text);
}

static bool put_roofline(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    const struct judge_verdict *verdict = &loop->verdict;
    if (verdict->roof <= 0 || loop->evidence.flops < loop->evidence.instructions / 100)
        return true;
    struct figure roof =
        verdict->roof_level < 0
            ? figure_format("the peak")
            : figure_format("the %s roof at %s flops a byte",
                            machine_level_names[verdict->roof_level],
                            figure_ratio(verdict->intensity[verdict->roof_level]).text);
    return loops_put_paragraph(content, FACT, out, "Flops: %s; %s predicted, %.0f%% of %s.",
                               describe_width(&loop->evidence).text,
                               figure_scaled(verdict->flop_rate, "flop/s").text,
                               100 * verdict->flop_rate / verdict->roof, roof.text);
}

static bool put_callee(const struct content *content, const struct shown_loop *loop,
                       profile_strings *names, FILE *out)
{
    const struct loop_body *body = loop->body;
    if (body->callee == PROFILE_NONE || body->calls < body->iterations / 10)
        return true;
    const char *name =
        loops_short_name(content, content->profile->functions.items[body->callee].name, names);
    return name && loops_put_paragraph(
                       content, FACT, out,
                       "Calls: %s an iteration, %s %s; these figures leave out the callees.",
                       figure_ratio((double)body->calls / (double)body->iterations).text,
                       body->callee_calls == body->calls ? "to" : "most often to", name);
}

/* The code that makes more than half of the calls of the function; or NULL. */
static const struct shown_loop *find_main_caller(const struct shown_loops *loops, int32_t function)
{
    const struct flow_graph *graph = &loops->forest.graph;
    const struct flow_node *busiest = NULL;
    uint64_t calls = 0;
    ARRAY_EACH (node, &graph->nodes) {
        if (node->callee != function)
            continue;
        calls += node->callee_calls;
        busiest = busiest && busiest->callee_calls >= node->callee_calls ? busiest : node;
    }
    return busiest && busiest->callee_calls > calls / 2
               ? loops_at_node(loops, (int32_t)(busiest - graph->nodes.items))
               : NULL;
}

/* A loop in a library is mended where it is called. */
static bool put_caller(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    if (loop->share < hot_share || !strstr(basename(loop->module), ".so"))
        return true;
    const struct shown_loop *caller = find_main_caller(content->loops, loop->body->function);
    return !caller || caller->module == loop->module || caller->work != WORK_OWN ||
           loops_put_paragraph(content, FACT, out, "Called most often from %s.",
                               caller->evidence.place);
}

static bool put_native(const struct content *content, const struct shown_loop *loop,
                       profile_strings *names, FILE *out)
{
    const struct timed_region *timed = loop->region;
    if (!timed)
        return true;
    const uint64_t *counts = timed->region->inclusive.values;
    double bytes = (double)counts[COUNTER_BYTES_LOADED] + (double)counts[COUNTER_BYTES_STORED];
    const char *name = loops_short_name(content, timed->region->name, names);
    struct figure flops = figure_format(
        counts[COUNTER_FLOPS] ? "%s and " : "",
        figure_scaled((double)counts[COUNTER_FLOPS] / timed->native_seconds, "flop/s").text);
    return name &&
           loops_put_paragraph(
               content, FACT, out,
               "Native: region '%s' took %s (predicted: %s, %.0f%% of it here), and achieved %s%s.",
               name, figure_seconds(timed->native_seconds).text,
               figure_seconds(timed->predicted_seconds).text,
               100 * loop->seconds_in_region / timed->predicted_seconds, flops.text,
               figure_scaled(bytes / timed->native_seconds, "B/s").text);
}

static bool put_remarks(const struct content *content, const char *label,
                        const struct judge_remark *remarks, size_t count, FILE *out)
{
    for (size_t i = 0; i < count; i++)
        if (!loops_put_paragraph(content, FACT, out, "%s: %s", label, remarks[i].text))
            return false;
    return true;
}

static bool put_doubt(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    if (loop->evidence.is_scaled && loop->analysed_share < 1)
        return loops_put_paragraph(
            content, FACT, out,
            "Caveat: Its misses are scaled from the %s of its accesses that were analysed. A slice "
            "starts with empty caches, so a short one has too many.",
            figure_percent(loop->analysed_share).text);
    const char *doubt = NULL;
    if (loop->evidence.is_scaled)
        doubt = "Its misses are scaled from the accesses that were analysed.";
    else if (!loop->verdict.knows_traffic && content->loops->has_traffic)
        doubt = "The analyses saw little or none of it, so its accesses are taken to hit L1.";
    return !doubt || loops_put_paragraph(content, FACT, out, "Caveat: %s", doubt);
}

bool loops_put_verdict(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    struct judge_words words = {0};
    profile_strings names = {0};
    if (loop->is_judged)
        shown_loop_explain(content->loops, loop, &words);
    else
        snprintf(words.sentence, sizeof words.sentence, "%s: %s of instructions",
                 loop->evidence.place, figure_percent(loop->share).text);
    bool written =
        loops_put_paragraph(content, figure_format("%3zu ", loop->number).text, out, "%s.",
                            words.sentence) &&
        put_counts(content, loop, &names, out) &&
        (!loop->is_judged || (put_time(content, loop, out) && put_roofline(content, loop, out))) &&
        put_callee(content, loop, &names, out) && put_caller(content, loop, out) &&
        put_native(content, loop, &names, out) && put_doubt(content, loop, out) &&
        put_remarks(content, "Caveat", words.caveats, words.caveat_count, out) &&
        put_remarks(content, "Advice", words.advice, words.advice_count, out);
    profile_strings_free(&names);
    return written;
}

/* The loop that calls the function most, if that makes most of its calls; or NULL. */
static const struct shown_loop *find_calling_loop(const struct shown_loops *loops,
                                                  const struct loop_body *callee)
{
    ARRAY_EACH (node, &loops->forest.graph.nodes) {
        const struct shown_loop *caller =
            loops_at_node(loops, (int32_t)(node - loops->forest.graph.nodes.items));
        if (node->callee == callee->function && node->callee_calls > callee->iterations / 2 &&
            caller->body->depth)
            return caller;
    }
    return NULL;
}

/* What bounds a wrapper of a system call is in the kernel. */
static struct figure describe_bound(const struct shown_loops *loops, const struct shown_loop *code)
{
    struct counters counters;
    loop_body_counters(&loops->forest, code->body, &counters);
    if (counters.values[COUNTER_SYSTEM_CALLS] > code->body->iterations / 2)
        return figure_format("its system calls are not timed");
    return figure_format("bound: %s", code->verdict.knows_bound
                                          ? judge_bound_names[code->verdict.bound]
                                          : "unknown");
}

static bool put_function(const struct content *content, const struct shown_loop *code, FILE *out)
{
    const struct shown_loop *caller = find_calling_loop(content->loops, code->body);
    return loops_put_paragraph(
        content, figure_format("%10s ", figure_percent(code->share).text).text, out,
        "%s (%s), in %s call%s%s%s", code->evidence.place,
        describe_bound(content->loops, code).text,
        figure_scaled((double)code->body->iterations, "").text,
        code->body->iterations == 1 ? "" : "s",
        caller ? figure_format(", most from loop %zu, ", caller->number).text : "",
        caller ? caller->evidence.place : "");
}

static bool put_outside(const struct content *content, FILE *out)
{
    const shown_loop_list *outside = &content->loops->outside;
    size_t hot = 0;
    while (hot < NAMED_OUTSIDE && hot < outside->count && outside->items[hot]->share >= hot_share)
        hot++;
    bool written = section_put_text(content, out, "Code outside loops has %s of predicted time%s",
                                    figure_percent(content->loops->outside_share).text,
                                    hot ? " (--by outside_loops), above all:" : ".");
    for (size_t i = 0; written && i < hot; i++)
        written = put_function(content, outside->items[i], out);
    return written;
}

static bool put_rest(const struct content *content, size_t shown, FILE *out)
{
    const shown_loop_list *list = &content->loops->loops;
    size_t count = 0;
    double share = 0;
    for (; shown + count < list->count && loop_is_timed(list->items[shown + count]); count++)
        share += list->items[shown + count]->share;
    if (!count)
        return shown || section_put_text(content, out, "No loop ran.");
    return section_put_text(content, out, "%s %sloop%s %s of predicted time%s (--by loops).",
                            figure_exact(count).text, shown ? "more " : "",
                            count == 1 ? " has" : "s have", figure_percent(share).text,
                            shown ? "" : ", and none is hot");
}

static bool put_verdicts(const struct content *content, size_t top, FILE *out)
{
    if (!content->loops)
        return section_put_text(content, out, "Unknown: " LOOPS_NEED_CODE ".");
    if (!content->loops->uarch)
        return section_put_text(content, out,
                                "LLVM IR has no cycles, so loops are ranked by instructions.") &&
               view_loops.put_text(content, top, out);
    const shown_loop_list *list = &content->loops->loops;
    bool is_brief = !content->options->top, written = loops_put_target(content, out);
    top = is_brief && !content->options->views.count ? USUAL_VERDICTS : top;
    size_t shown = 0;
    bool lacks_lines = false;
    for (; written && shown < top && shown < list->count; shown++) {
        const struct shown_loop *loop = list->items[shown];
        if (!loop_is_timed(loop) || (is_brief && loop->share < hot_share))
            break;
        fputc('\n', out);
        written = loops_put_verdict(content, loop, out);
        lacks_lines |= !loop->file;
    }
    fputc('\n', out);
    return written && put_rest(content, shown, out) && put_outside(content, out) &&
           (!lacks_lines ||
            section_put_text(content, out,
                             "For lines in place of addresses, build with -g or install the "
                             "library's debug symbols, and run again."));
}

const struct view view_verdicts = {
    .name = "verdicts",
    .title = "Hot loops",
    .needs = NEEDS_LOOPS,
    .only = IN_TEXT,
    .put_text = put_verdicts,
};
