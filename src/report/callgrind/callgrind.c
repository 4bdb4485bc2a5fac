/* Writes the graph in version 1 of callgrind's format. Every name is given a number at its first
 * use, which also keeps a name that starts like such a number from being misread. */
#include "report/callgrind/callgrind.h"

#include <inttypes.h>
#include <string.h>

#include "report/callgrind/graph.h"
#include "report/printable.h"
#include "report/text.h"

#define NO_NAME "???"

static const struct {
    const char *name, *label;
} events[CALLGRIND_EVENTS] = {
    {"Ir", "instructions"},
    {"Flops", "flops"},
    {"Loads", "loads"},
    {"Stores", "stores"},
    {"BytesLoaded", "bytes loaded"},
    {"BytesStored", "bytes stored"},
    {"L1Misses", "modelled L1 misses"},
    {"L2Misses", "modelled L2 misses"},
    {"L3Misses", "modelled L3 misses"},
    {"L4Misses", "modelled L4 misses"},
};

enum name_kind { OBJECT, SOURCE, FUNCTION, NAME_KINDS };

struct writer {
    const struct callgrind_graph *graph;
    const struct profile *profile;
    FILE *out;
    struct intern names[NAME_KINDS]; /* those that have a number */
    int32_t node, file;              /* that the next cost belongs to */
    bool failed;                     /* memory ran out */
};

static bool has_event(const struct callgrind_graph *graph, unsigned event)
{
    return event < CALLGRIND_MISSES ? !graph->content->tally.lacks[event]
                                    : event < CALLGRIND_MISSES + graph->cache_levels;
}

static void put_cost(const struct writer *writer, const struct callgrind_cost *cost)
{
    for (unsigned event = 0; event < CALLGRIND_EVENTS; event++)
        if (has_event(writer->graph, event))
            fprintf(writer->out, " %" PRIu64, cost->of[event]);
    fputc('\n', writer->out);
}

/* Readers skip the blanks before a name, and take an empty one for a mere reference. */
static void put_name(struct writer *writer, const char *key, enum name_kind kind, const char *name)
{
    name = name && *name ? name : NO_NAME;
    size_t known = intern_count(&writer->names[kind]);
    int32_t number = intern_add(&writer->names[kind], name, strlen(name));
    writer->failed |= number < 0;
    fprintf(writer->out, "%s=(%d)", key, number + 1);
    if ((size_t)number == known) {
        fputs(*name == ' ' ? " \\x20" : " ", writer->out);
        printable_put(name + (*name == ' '), writer->out);
    }
    fputc('\n', writer->out);
}

static const char *file_name(const struct writer *writer, int32_t file)
{
    return file == PROFILE_NONE ? NULL : writer->profile->files.items[file].path;
}

static const char *object_name(const struct writer *writer, int32_t node)
{
    const struct profile *profile = writer->profile;
    return (size_t)node < profile->functions.count
               ? profile->modules.items[profile->functions.items[node].module].path
               : NULL;
}

static const char *function_name(const struct writer *writer, int32_t node)
{
    if ((size_t)node < writer->profile->functions.count)
        return writer->profile->functions.items[node].name;
    return node == callgrind_stand_in(writer->graph, CALLGRIND_UNKNOWN) ? "(unknown)"
                                                                        : "(unknown callers)";
}

static void begin_function(struct writer *writer, int32_t node)
{
    writer->node = node;
    writer->file = callgrind_start_of(writer->graph, node).file;
    fputc('\n', writer->out);
    put_name(writer, "ob", OBJECT, object_name(writer, node));
    put_name(writer, "fl", SOURCE, file_name(writer, writer->file));
    put_name(writer, "fn", FUNCTION, function_name(writer, node));
}

static void change_file(struct writer *writer, int32_t file)
{
    bool is_own = file == callgrind_start_of(writer->graph, writer->node).file;
    writer->file = file;
    put_name(writer, is_own ? "fe" : "fi", SOURCE, file_name(writer, file));
}

static void put_call(struct writer *writer, const struct callgrind_entry *call)
{
    struct callgrind_key start = callgrind_start_of(writer->graph, call->key.callee);
    if (object_name(writer, start.node) != object_name(writer, writer->node))
        put_name(writer, "cob", OBJECT, object_name(writer, start.node));
    if (start.file != writer->file)
        put_name(writer, "cfi", SOURCE, file_name(writer, start.file));
    put_name(writer, "cfn", FUNCTION, function_name(writer, start.node));
    fprintf(writer->out, "calls=%" PRIu64 " %d\n", call->calls, start.line);
}

static void put_entry(struct writer *writer, const struct callgrind_entry *entry)
{
    if (entry->key.node != writer->node)
        begin_function(writer, entry->key.node);
    if (entry->key.file != writer->file)
        change_file(writer, entry->key.file);
    if (entry->calls)
        put_call(writer, entry);
    fprintf(writer->out, "%d", entry->key.line);
    put_cost(writer, &entry->cost);
}

/* The first entry of a report's head is the command, or the trace. */
static bool put_head_entry(void *context, const char *label, const char *text)
{
    FILE *out = context;
    if (strcmp(label, "Command") == 0 || strcmp(label, "Trace") == 0)
        fputs("cmd: ", out);
    else
        fprintf(out, "desc: %s: ", label);
    printable_put(text + strspn(text, " "), out);
    fputc('\n', out);
    return true;
}

static void put_accuracy(const struct callgrind_graph *graph, FILE *out)
{
    if (graph->is_measured)
        fprintf(out,
                "desc: Inclusive costs: exact for each caller and callee; estimates from the "
                "counts of calls for the split between a caller's lines%s\n",
                graph->cache_levels ? ", and for misses" : "");
    else
        fputs("desc: Inclusive costs: estimates from the counts of calls; they are exact if "
              "'sonde run --call-paths' saw just what is counted here\n",
              out);
}

static void put_events(const struct callgrind_graph *graph, FILE *out)
{
    for (unsigned event = 0; event < CALLGRIND_EVENTS; event++)
        if (has_event(graph, event))
            fprintf(out, "event: %s : %s\n", events[event].name, events[event].label);
    fputs("events:", out);
    for (unsigned event = 0; event < CALLGRIND_EVENTS; event++)
        if (has_event(graph, event))
            fprintf(out, " %s", events[event].name);
    fputc('\n', out);
}

static void put_total(const struct writer *writer, const char *key)
{
    struct callgrind_cost total = {0};
    ARRAY_EACH (entry, &writer->graph->entries)
        if (!entry->calls)
            callgrind_add(&total, &entry->cost);
    fprintf(writer->out, "\n%s:", key);
    put_cost(writer, &total);
}

static bool put_graph(const struct callgrind_graph *graph, FILE *out)
{
    struct writer writer = {graph, graph->content->profile, out, .node = PROFILE_NONE};
    fputs("# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION "\n", out);
    writer.failed = !text_each_head_entry(graph->content, put_head_entry, out);
    put_accuracy(graph, out);
    fputs("positions: line\n", out);
    put_events(graph, out);
    put_total(&writer, "summary");
    ARRAY_EACH (entry, &graph->entries)
        put_entry(&writer, entry);
    put_total(&writer, "totals");
    for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
        intern_free(&writer.names[kind]);
    return !writer.failed;
}

static int write_callgrind(const struct content *content, FILE *out, struct error *error)
{
    struct callgrind_graph graph;
    bool is_written = callgrind_graph_make(&graph, content) && put_graph(&graph, out);
    callgrind_graph_free(&graph);
    return is_written ? 0 : error_no_memory(error);
}

const struct whole_format callgrind_format = {"callgrind", NEEDS(BY_LOCATION) | NEEDS_EDGES,
                                              .write = write_callgrind};
