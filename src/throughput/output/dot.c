/* The dependency graph for Graphviz: the critical path is bold, loop-carried chains are red. */
#include "throughput/output/words.h"

static void put_node(const struct loop_view *view, size_t index, FILE *out)
{
    unsigned marks = view->prediction->rows[index].marks;
    char place[LOOP_TEXT_SIZE], text[LOOP_TEXT_SIZE], label[LOOP_SENTENCE_SIZE];
    snprintf(label, sizeof label, "%s: %s%s", loop_row_place(view, index, place),
             loop_row_text(view, index, text), marks & ROW_UNKNOWN ? " (unknown)" : "");
    loop_clean_text(label);
    fprintf(out, "  n%zu [label=", index);
    loop_put_quoted(label, out);
    fprintf(out, "%s%s];\n", marks & ROW_CRITICAL ? ", penwidth=3" : "",
            marks & ROW_LOOP_CARRIED ? ", color=red" : "");
}

static void put_edge(enum uarch_isa isa, const struct prediction_edge *edge, FILE *out)
{
    char via[KERNEL_REGISTER_NAME_SIZE];
    kernel_register_name(isa, edge->via, via);
    fprintf(out, "  n%u -> n%u [label=\"%s: ", edge->from, edge->to, via);
    loop_put_number(edge->latency, out);
    if (edge->distance > 1)
        fprintf(out, ", %u iterations later", edge->distance);
    fprintf(out, "\"%s%s%s];\n", edge->distance ? ", style=dashed, constraint=false" : "",
            edge->critical ? ", penwidth=3" : "", edge->carried ? ", color=red" : "");
}

void loop_write_dot(const struct loop_view *view, FILE *out)
{
    char place[LOOP_TEXT_SIZE], label[LOOP_SENTENCE_SIZE];
    snprintf(label, sizeof label,
             "%s on %s. Bold: critical path. Red: loop-carried. Dashed: to a later iteration.",
             loop_region_place(view, place), view->uarch->name);
    fputs("digraph dependencies {\n  label=", out);
    loop_put_quoted(label, out);
    fputs(";\n  node [shape=box, fontname=monospace];\n", out);
    struct loop_warnings warnings;
    loop_find_warnings(view, &warnings);
    for (size_t at = 0; at < warnings.count; at++)
        fprintf(out, "  // Warning: %s.\n", warnings.items[at]);
    for (size_t at = 0; at < view->prediction->instruction_count; at++)
        put_node(view, at, out);
    for (size_t at = 0; at < view->prediction->edge_count; at++)
        put_edge(view->uarch->isa, &view->prediction->edges[at], out);
    fputs("}\n", out);
}
