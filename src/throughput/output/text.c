/* The report for people: a heading, a table, the chains, and the verdict last, where eyes land. */
#include "throughput/output/words.h"

#include <math.h>
#include <string.h>

enum { SHOWN_CHAINS = 8, SHOWN_LINKS = 24 };

/* Below this a figure would read 0.00. */
static const double least_shown = 0.005;

struct layout {
    int place_width, mark_width, chain_width;
    int port_widths[UARCH_MAX_PORTS]; /* 0 for a port that is left out */
    unsigned marks;                   /* those that some row shows */
};

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int figure_width(double value)
{
    return snprintf(NULL, 0, "%.2f", value);
}

static unsigned shown_marks(const struct loop_view *view, size_t index)
{
    unsigned shown = 0;
    for (const struct loop_mark *mark = loop_marks; mark->bit; mark++)
        if (mark->is_doubt || view->is_verbose)
            shown |= mark->bit;
    return view->prediction->rows[index].marks & shown;
}

static struct layout lay_out(const struct loop_view *view)
{
    const struct prediction *prediction = view->prediction;
    struct layout layout = {.place_width = 7, .mark_width = 1};
    for (size_t at = 0; at < prediction->instruction_count; at++) {
        char buffer[LOOP_TEXT_SIZE];
        layout.place_width = larger(layout.place_width, strlen(loop_row_place(view, at, buffer)));
        layout.mark_width = larger(layout.mark_width, __builtin_popcount(shown_marks(view, at)));
        layout.marks |= shown_marks(view, at);
    }
    for (unsigned port = 0; port < view->uarch->port_count; port++)
        if (prediction->ports[port] >= least_shown || view->is_verbose)
            layout.port_widths[port] =
                larger(figure_width(prediction->ports[port]), strlen(view->uarch->ports[port]));
    layout.chain_width = figure_width(fmax(prediction->critical_path, prediction->loop_carried));
    return layout;
}

static void put_heading(const struct loop_view *view, FILE *out)
{
    static const char *const choices[] = {
        [CHOSEN_WHOLE] = "All the code",    [CHOSEN_LOOP] = "Innermost loop",
        [CHOSEN_MARKERS] = "Marked region", [CHOSEN_LINES] = "Chosen lines",
        [CHOSEN_HEX_LINE] = "Kernel",
    };
    const struct loop_region *region = view->region;
    char buffer[LOOP_TEXT_SIZE];
    fputs(region ? choices[region->choice] : "Kernel", out);
    if (region && region->name)
        fprintf(out, " '%s'", region->name);
    if (region && region->function)
        fprintf(out, " in %s", region->function);
    fprintf(out, " (%s%s%s)\n", view->input ? view->input->name : "", view->input ? ", " : "",
            loop_region_place(view, buffer));
    fprintf(out, "Sonde " SONDE_VERSION ", model %s", view->uarch->name);
    if (view->uarch->title[0])
        fprintf(out, " (%s)", view->uarch->title);
    fprintf(out, "%s%s%s\n\n", view->options.unrolled ? ", as back-to-back copies" : "",
            view->options.fixed_ports ? ", ports shared equally" : "",
            view->options.ignore_dependencies ? ", dependencies ignored" : "");
}

static void put_cell(int width, double value, bool is_shown, FILE *out)
{
    if (is_shown)
        fprintf(out, " %*.2f", width, value);
    else
        fprintf(out, " %*s", width, "");
}

static void put_figures(const struct layout *layout, const char *place,
                        const struct prediction_row *row, FILE *out)
{
    fprintf(out, "%*s |", layout->place_width, place);
    for (unsigned port = 0; port < UARCH_MAX_PORTS; port++)
        if (layout->port_widths[port])
            put_cell(layout->port_widths[port], row->ports[port], row->ports[port] >= least_shown,
                     out);
    fputs(" |", out);
    put_cell(layout->chain_width, row->critical_path, row->marks & ROW_CRITICAL, out);
    put_cell(layout->chain_width, row->loop_carried, row->marks & ROW_LOOP_CARRIED, out);
    fputs(" |", out);
}

static void put_instruction(const struct loop_view *view, const struct layout *layout, size_t index,
                            FILE *out)
{
    char letters[32] = "", *end = letters, buffer[LOOP_TEXT_SIZE];
    for (const struct loop_mark *mark = loop_marks; mark->bit; mark++)
        if (shown_marks(view, index) & mark->bit)
            *end++ = mark->letter;
    fprintf(out, " %-*s %s\n", layout->mark_width, letters, loop_row_text(view, index, buffer));
}

static const char *place_title(const struct loop_view *view)
{
    return loop_row_line(view, 0) ? "Line" : "Address";
}

static void put_sums(const struct loop_view *view, const struct layout *layout, FILE *out)
{
    const struct prediction *prediction = view->prediction;
    struct prediction_row sums = {.ports = prediction->ports,
                                  .critical_path = prediction->critical_path,
                                  .loop_carried = prediction->loop_carried,
                                  .marks = ROW_CRITICAL | ROW_LOOP_CARRIED};
    if (prediction->unknown_count && !view->ignores_unknown)
        fputs("The sums would lack the rows marked X; --ignore-unknown gives them anyway.", out);
    else
        put_figures(layout, "Sum", &sums, out);
    fputc('\n', out);
}

static void put_table(const struct loop_view *view, const struct layout *layout, FILE *out)
{
    fprintf(out, "%*s | Port pressure in cycles\n", layout->place_width, "");
    fprintf(out, "%*s |", layout->place_width, place_title(view));
    for (unsigned port = 0; port < view->uarch->port_count; port++)
        if (layout->port_widths[port])
            fprintf(out, " %*s", layout->port_widths[port], view->uarch->ports[port]);
    fprintf(out, " | %*s %*s | %*s Instruction\n", layout->chain_width, "CP", layout->chain_width,
            "LCD", layout->mark_width, "");
    for (size_t at = 0; at < view->prediction->instruction_count; at++) {
        char buffer[LOOP_TEXT_SIZE];
        put_figures(layout, loop_row_place(view, at, buffer), &view->prediction->rows[at], out);
        put_instruction(view, layout, at, out);
    }
    put_sums(view, layout, out);
    fputs("\nCP: share of the critical path. LCD: of the longest loop-carried dependency.\n", out);
}

static void put_legend(const struct layout *layout, FILE *out)
{
    for (const struct loop_mark *mark = loop_marks; mark->bit; mark++)
        if (layout->marks & mark->bit)
            fprintf(out, "%c: %s.\n", mark->letter, mark->meaning);
}

static void put_chain(const struct loop_view *view, const struct prediction_chain *chain, FILE *out)
{
    size_t shown = view->is_verbose || chain->length < SHOWN_LINKS ? chain->length : SHOWN_LINKS;
    fprintf(out, "%7.2f  ", chain->cycles);
    for (size_t at = 0; at < shown; at++) {
        char buffer[LOOP_TEXT_SIZE];
        fprintf(out, "%s%s", at ? " > " : "",
                loop_row_place(view, chain->instructions[at], buffer));
    }
    if (shown < chain->length)
        fprintf(out, " and %zu more", chain->length - shown);
    if (chain->through_memory)
        fputs(", through memory", out);
    if (chain->iterations > 1)
        fprintf(out, ", %.2f cycles in %u iterations", chain->latency, chain->iterations);
    fputc('\n', out);
}

static void put_chains(const struct loop_view *view, FILE *out)
{
    size_t count = view->prediction->chain_count;
    size_t shown = view->is_verbose || count < SHOWN_CHAINS ? count : SHOWN_CHAINS;
    if (count)
        fprintf(out, "\nLoop-carried dependencies (cycles, %s):\n",
                loop_row_line(view, 0) ? "lines" : "addresses");
    for (size_t at = 0; at < shown; at++)
        put_chain(view, &view->prediction->chains[at], out);
    if (shown < count)
        fprintf(out, "and %zu more, which -v lists\n", count - shown);
}

static void put_limits(const struct prediction *prediction, FILE *out)
{
    fputs("\nLimits (cycles):\n", out);
    for (size_t at = 0; at < PREDICTION_LIMIT_COUNT; at++)
        if (prediction->limits[at] > 0)
            fprintf(out, "%7.2f  %s\n", prediction->limits[at], prediction_limit_texts[at].words);
}

/* To lift the bottleneck gains nothing if another limit is as high. */
static void put_ties(const struct prediction *prediction, FILE *out)
{
    size_t count = 0;
    for (size_t at = 0; at < PREDICTION_LIMIT_COUNT; at++)
        if (at != prediction->bottleneck &&
            prediction->limits[at] > prediction->cycles - least_shown)
            fprintf(out, "%s%s",
                    count++ ? "; " : "Equally limiting: ", prediction_limit_texts[at].words);
    if (count)
        fputs(".\n", out);
}

static void put_verdict(const struct loop_view *view, FILE *out)
{
    char bottleneck[LOOP_SENTENCE_SIZE];
    loop_describe_bottleneck(view, bottleneck);
    fprintf(out, "%s%.2f cycles per iteration, limited by %s.",
            view->prediction->unknown_count && !view->ignores_unknown ? "At least " : "",
            view->prediction->cycles, bottleneck);
    if (view->measured_cycles > 0)
        fprintf(out, " Measured on this host: %.2f cycles.", view->measured_cycles);
    fputc('\n', out);
}

static void put_conclusion(const struct loop_view *view, FILE *out)
{
    struct loop_warnings warnings;
    loop_find_warnings(view, &warnings);
    fputc('\n', out);
    for (size_t at = 0; at < warnings.count; at++) {
        const char *text = warnings.items[at];
        fprintf(out, "Warning: %s%s\n", text, *text && text[strlen(text) - 1] == '.' ? "" : ".");
    }
    put_verdict(view, out);
    put_ties(view->prediction, out);
}

void loop_write_text(const struct loop_view *view, FILE *out)
{
    put_heading(view, out);
    loop_write_analysis(view, out);
}

void loop_write_analysis(const struct loop_view *view, FILE *out)
{
    struct layout layout = lay_out(view);
    put_table(view, &layout, out);
    put_legend(&layout, out);
    put_chains(view, out);
    if (view->is_verbose)
        put_limits(view->prediction, out);
    put_conclusion(view, out);
}

void loop_write_throughputs(const struct loop_view *view, FILE *out)
{
    struct layout layout = lay_out(view);
    fprintf(out, "%*s | Throughput Latency Slots | %*s Instruction\n", layout.place_width,
            place_title(view), layout.mark_width, "");
    for (size_t at = 0; at < view->prediction->instruction_count; at++) {
        const struct prediction_row *row = &view->prediction->rows[at];
        bool is_unknown = row->marks & ROW_UNKNOWN;
        char buffer[LOOP_TEXT_SIZE];
        fprintf(out, "%*s | %9.2f%c %7.2f %5u |", layout.place_width,
                loop_row_place(view, at, buffer), is_unknown ? 0 : row->throughput,
                is_unknown ? '*' : ' ', row->latency, row->slots);
        put_instruction(view, &layout, at, out);
    }
    fputs("\nThroughput: cycles for each of many independent copies.\n", out);
    if (view->prediction->unknown_count)
        fputs("*: the model has no data for this form.\n", out);
}
