/* The keys that readers of OSACA's --yaml-out look for, and Sonde's verdict beside them. */
#include "throughput/output/words.h"

#include <string.h>

static void put_text(const char *key, const char *text, FILE *out)
{
    fprintf(out, "  %s: ", key);
    loop_put_quoted(text, out);
    fputc('\n', out);
}

static void put_number(const char *key, double value, FILE *out)
{
    fprintf(out, "  %s: ", key);
    loop_put_number(value, out);
    fputc('\n', out);
}

/* Adds to a list in brackets, of which `count` items are written. */
static void put_item(const char *text, size_t *count, FILE *out)
{
    fputs((*count)++ ? ", " : "", out);
    loop_put_quoted(text, out);
}

static void put_ports(const struct uarch *uarch, port_set ports, FILE *out)
{
    size_t count = 0;
    fputc('[', out);
    for (unsigned port = 0; port < uarch->port_count; port++)
        if (ports >> port & 1)
            put_item(uarch->ports[port], &count, out);
    fputc(']', out);
}

static void put_pressure(const struct uarch *uarch, const double *cycles, FILE *out)
{
    fputs("  PortPressure: {", out);
    for (size_t port = 0; port < uarch->port_count;) {
        double value = cycles[port];
        put_item(uarch->ports[port], &port, out);
        fputs(": ", out);
        loop_put_number(value, out);
    }
    fputs("}\n", out);
}

static void put_uses(const struct uarch *uarch, const struct form_cost *cost, FILE *out)
{
    fputs("  PortUops: [", out);
    for (size_t at = 0; at < cost->use_count; at++) {
        fputs(at ? ", {Cycles: " : "{Cycles: ", out);
        loop_put_number(cost->uses[at].cycles, out);
        fputs(", Ports: ", out);
        put_ports(uarch, cost->uses[at].ports, out);
        fputc('}', out);
    }
    fputs("]\n", out);
}

/* Divides the text at its first blank, and then at each comma outside brackets. */
static void put_parts(const char *text, FILE *out)
{
    char copy[LOOP_SENTENCE_SIZE], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    loop_clean_text(copy);
    put_text("Instruction", strsep(&rest, " "), out);
    fputs("  Operands: [", out);
    size_t count = 0;
    while (rest && *rest) {
        char *operand = rest += strspn(rest, " ");
        for (int depth = 0; *rest && (*rest != ',' || depth > 0); rest++)
            depth += !!strchr("([{", *rest) - !!strchr(")]}", *rest);
        if (*rest)
            *rest++ = '\0';
        put_item(operand, &count, out);
    }
    fputs("]\n", out);
}

static void put_flags(unsigned marks, FILE *out)
{
    size_t count = 0;
    fputs("  Flags: [", out);
    if (marks & ROW_UNKNOWN) {
        put_item("tp_unknown", &count, out);
        put_item("lt_unknown", &count, out);
    }
    for (const struct loop_mark *mark = loop_marks; mark->bit; mark++)
        if (marks & mark->bit)
            put_item(mark->name, &count, out);
    fputs("]\n", out);
}

static void put_row(const struct loop_view *view, size_t index, FILE *out)
{
    const struct prediction_row *row = &view->prediction->rows[index];
    char buffer[LOOP_TEXT_SIZE];
    const char *text = loop_row_text(view, index, buffer);
    size_t line = loop_row_line(view, index);
    fprintf(out, "- LineNumber: %zu\n", line ? line : index + 1);
    put_text("Line", text, out);
    put_parts(text, out);
    put_flags(row->marks, out);
    put_number("Latency", row->latency, out);
    put_number("LatencyCP", row->critical_path, out);
    put_number("LatencyLCD", row->loop_carried, out);
    put_number("Throughput", row->throughput, out);
    put_pressure(view->uarch, row->ports, out);
    put_uses(view->uarch, &view->kernel->instructions.items[index].cost, out);
}

static void put_header(const struct loop_view *view, FILE *out)
{
    fputs("Header:\n", out);
    put_text("Version", "sonde " SONDE_VERSION, out);
    put_text("FileName", view->input ? view->input->name : "", out);
    put_text("Architecture", view->uarch->name, out);
    struct loop_warnings warnings;
    loop_find_warnings(view, &warnings);
    fputs("Warnings: [", out);
    for (size_t at = 0; at < warnings.count;)
        put_item(warnings.items[at], &at, out);
    fputs("]\n", out);
}

static void put_summary(const struct loop_view *view, FILE *out)
{
    const struct prediction *prediction = view->prediction;
    fputs("Summary:\n", out);
    put_pressure(view->uarch, prediction->ports, out);
    put_number("CriticalPath", prediction->critical_path, out);
    put_number("LCD", prediction->loop_carried, out);
    put_number("Cycles", prediction->cycles, out);
    if (view->measured_cycles > 0)
        put_number("MeasuredCycles", view->measured_cycles, out);
    put_text("Bottleneck", prediction_limit_texts[prediction->bottleneck].name, out);
}

void loop_write_yaml(const struct loop_view *view, FILE *out)
{
    fputs("---\n", out);
    put_header(view, out);
    fputs("Kernel:\n", out);
    for (size_t at = 0; at < view->prediction->instruction_count; at++)
        put_row(view, at, out);
    put_summary(view, out);
    fputs("Target:\n", out);
    put_text("Name", view->uarch->name, out);
    fputs("  Ports: ", out);
    put_ports(view->uarch, ~(port_set)0, out);
    fputc('\n', out);
}
