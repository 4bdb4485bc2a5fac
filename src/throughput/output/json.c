/* JSON is written straight to the stream: a tree of Jansson's would cost several predictions. */
#include "throughput/output/words.h"

/* Starts an object's first member, or a later one. */
static void put_key(char before, const char *key, FILE *out)
{
    putc_unlocked(before, out);
    loop_put_quoted(key, out);
    putc_unlocked(':', out);
}

static void put_text(const char *key, const char *text_or_null, FILE *out)
{
    if (!text_or_null)
        return;
    put_key(',', key, out);
    loop_put_quoted(text_or_null, out);
}

static void put_number(const char *key, double value, FILE *out)
{
    put_key(',', key, out);
    loop_put_number(value, out);
}

static void put_integer(const char *key, uint64_t value, FILE *out)
{
    put_key(',', key, out);
    loop_put_integer(value, out);
}

static void put_boolean(const char *key, bool value, FILE *out)
{
    put_key(',', key, out);
    fputs_unlocked(value ? "true" : "false", out);
}

static void put_separator(size_t index, FILE *out)
{
    if (index)
        putc_unlocked(',', out);
}

static void put_ports(const struct uarch *uarch, const double *cycles, bool with_idle, FILE *out)
{
    put_key(',', "ports", out);
    char before = '{';
    for (unsigned port = 0; port < uarch->port_count; port++) {
        if (!with_idle && cycles[port] < 5e-5)
            continue;
        put_key(before, uarch->ports[port], out);
        loop_put_number(cycles[port], out);
        before = ',';
    }
    fputs_unlocked(before == '{' ? "{}" : "}", out);
}

static void put_marks(unsigned marks, FILE *out)
{
    fputs_unlocked(",\"marks\":[", out);
    size_t count = 0;
    for (const struct loop_mark *mark = loop_marks; mark->bit; mark++) {
        if (marks & mark->bit) {
            put_separator(count++, out);
            loop_put_quoted(mark->name, out);
        }
    }
    putc_unlocked(']', out);
}

static void put_bytes(const struct kernel_instruction *instruction, FILE *out)
{
    static const char digits[] = "0123456789abcdef";
    char hex[2 * sizeof instruction->bytes + 1] = "";
    for (size_t at = 0; at < instruction->length; at++) {
        hex[2 * at] = digits[instruction->bytes[at] >> 4];
        hex[2 * at + 1] = digits[instruction->bytes[at] & 15];
    }
    put_text("bytes", hex, out);
}

static void put_instruction(const struct loop_view *view, size_t index, FILE *out)
{
    const struct kernel_instruction *instruction = &view->kernel->instructions.items[index];
    const struct prediction_row *row = &view->prediction->rows[index];
    char buffer[LOOP_TEXT_SIZE];
    put_key('{', "text", out);
    loop_put_quoted(loop_row_text(view, index, buffer), out);
    if (loop_row_line(view, index))
        put_integer("line", loop_row_line(view, index), out);
    else
        put_integer("address", instruction->address, out);
    put_bytes(instruction, out);
    put_text("form", instruction->key, out);
    put_ports(view->uarch, row->ports, false, out);
    put_integer("slots", row->slots, out);
    put_number("latency", row->latency, out);
    put_number("throughput", row->throughput, out);
    put_number("critical_path", row->critical_path, out);
    put_number("loop_carried", row->loop_carried, out);
    put_boolean("unknown", row->marks & ROW_UNKNOWN, out);
    put_marks(row->marks, out);
    putc_unlocked('}', out);
}

static void put_chain(const struct prediction_chain *chain, FILE *out)
{
    put_key('{', "cycles", out);
    loop_put_number(chain->cycles, out);
    put_integer("iterations", chain->iterations, out);
    put_boolean("through_memory", chain->through_memory, out);
    fputs_unlocked(",\"instructions\":[", out);
    for (size_t at = 0; at < chain->length; at++) {
        put_separator(at, out);
        loop_put_integer(chain->instructions[at], out);
    }
    fputs_unlocked("]}", out);
}

static void put_limits(const struct prediction *prediction, FILE *out)
{
    put_key(',', "limits", out);
    for (size_t at = 0; at < PREDICTION_LIMIT_COUNT; at++) {
        put_key(at ? ',' : '{', prediction_limit_texts[at].name, out);
        loop_put_number(prediction->limits[at], out);
    }
    putc_unlocked('}', out);
}

static void put_region(const struct loop_region *region, FILE *out)
{
    static const char *const choices[] = {
        [CHOSEN_WHOLE] = "whole", [CHOSEN_LOOP] = "loop",         [CHOSEN_MARKERS] = "markers",
        [CHOSEN_LINES] = "lines", [CHOSEN_HEX_LINE] = "hex_line",
    };
    put_text("region", choices[region->choice], out);
    put_text("name", region->name, out);
    put_text("function", region->function, out);
    if (region->first_line) {
        put_integer("line", region->first_line, out);
        put_integer("last_line", region->last_line, out);
    }
}

static void put_doubts(const struct loop_view *view, FILE *out)
{
    put_number("unknown_ratio", view->prediction->unknown_ratio, out);
    put_text("borrowed_from", view->uarch->borrowed_from, out);
    put_boolean("validated", view->uarch->validated, out);
    struct loop_warnings warnings;
    loop_find_warnings(view, &warnings);
    fputs_unlocked(",\"warnings\":[", out);
    for (size_t at = 0; at < warnings.count; at++) {
        put_separator(at, out);
        loop_put_quoted(warnings.items[at], out);
    }
    putc_unlocked(']', out);
}

static void put_figures(const struct loop_view *view, FILE *out)
{
    const struct prediction *prediction = view->prediction;
    put_number("cycles", prediction->cycles, out);
    if (view->measured_cycles > 0)
        put_number("measured_cycles", view->measured_cycles, out);
    put_text("bound", prediction->bound, out);
    put_text("bottleneck", prediction_limit_texts[prediction->bottleneck].name, out);
    put_limits(prediction, out);
    put_ports(view->uarch, prediction->ports, true, out);
    put_number("critical_path", prediction->critical_path, out);
    put_number("loop_carried", prediction->loop_carried, out);
    put_integer("slots", prediction->slots, out);
    put_boolean("unrolled", view->options.unrolled, out);
}

void loop_write_json(const struct loop_view *view, FILE *out)
{
    const struct prediction *prediction = view->prediction;
    put_key('{', "arch", out);
    loop_put_quoted(view->uarch->name, out);
    put_figures(view, out);
    put_doubts(view, out);
    if (view->region)
        put_region(view->region, out);
    fputs_unlocked(",\"chains\":[", out);
    for (size_t at = 0; at < prediction->chain_count; at++) {
        put_separator(at, out);
        put_chain(&prediction->chains[at], out);
    }
    fputs_unlocked("],\"instructions\":[", out);
    for (size_t at = 0; at < prediction->instruction_count; at++) {
        put_separator(at, out);
        put_instruction(view, at, out);
    }
    fputs_unlocked("]}\n", out);
}

void loop_write_json_error(const char *message, uint64_t line_or_0, FILE *out)
{
    char text[LOOP_SENTENCE_SIZE];
    snprintf(text, sizeof text, "%s", message);
    loop_clean_text(text);
    put_key('{', "error", out);
    loop_put_quoted(text, out);
    if (line_or_0)
        put_integer("line", line_or_0, out);
    fputs_unlocked("}\n", out);
}

static void put_list(const struct uarch *uarch, const double *cycles, const char *text,
                     unsigned marks, FILE *out)
{
    fputs_unlocked(",[", out);
    for (unsigned port = 0; port < uarch->port_count; port++) {
        loop_put_number(cycles[port], out);
        putc_unlocked(',', out);
    }
    loop_put_quoted(text, out);
    fputs_unlocked(",\"", out);
    for (const struct loop_mark *mark = loop_marks; mark->bit; mark++)
        if (marks & mark->bit && mark->is_doubt)
            putc_unlocked(mark->letter, out);
    fputs_unlocked("\"]", out);
}

void loop_write_lists(const struct loop_view *view, FILE *out)
{
    const struct prediction *prediction = view->prediction;
    fputs_unlocked("[[", out);
    for (unsigned port = 0; port < view->uarch->port_count; port++) {
        loop_put_quoted(view->uarch->ports[port], out);
        putc_unlocked(',', out);
    }
    fputs_unlocked("\"instruction\",\"marks\"]", out);
    unsigned all_marks = 0;
    for (size_t at = 0; at < prediction->instruction_count; at++) {
        char buffer[LOOP_TEXT_SIZE];
        const struct prediction_row *row = &prediction->rows[at];
        put_list(view->uarch, row->ports, loop_row_text(view, at, buffer), row->marks, out);
        all_marks |= row->marks;
    }
    put_list(view->uarch, prediction->ports, "sum", all_marks, out);
    fputs_unlocked("]\n", out);
}
