/* --format ws: the layout of valgrind-ws's report, for the scripts that read it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/places.h"
#include "report/printable.h"
#include "report/working_set/results.h"

#define END_OF_SECTION "--\n\n"

static const char *const labels[PAGE_KINDS] = {"Insn", "Data"};

static uint64_t whole(double value)
{
    return value <= 0 ? 0 : value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
}

/* "1,234.5" */
static struct figure with_tenths(double value)
{
    uint64_t tenths = whole(nearbyint(value * 10));
    return figure_format("%s.%d", figure_exact(tenths / 10).text, (int)(tenths % 10));
}

static struct figure cut_down(double value)
{
    return figure_exact(whole(value));
}

static void put_command(const struct content *content, FILE *out)
{
    const struct profile *profile = content->profile;
    const struct profile_process *process =
        &profile->processes.items[working_set_of(content)->setup->process];
    const profile_strings *command = &profile->runs.items[process->run].command;
    fputs("Command:        ", out);
    if (process->parent != PROFILE_NONE || !command->count)
        printable_put(process->program, out);
    for (size_t i = 0; process->parent == PROFILE_NONE && i < command->count; i++) {
        fputs(i ? " " : "", out);
        printable_put(command->items[i], out);
    }
}

/* The first line names the layout. */
static void put_head(const struct content *content, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    const struct working_set_setup *setup = results->setup;
    const struct coverage *coverage = section_coverage(content, &working_set_section);
    fputs("Working Set Measurement by valgrind-ws-0.4\n\n", out);
    put_command(content, out);
    fprintf(out, "\nInstructions:   %s\n",
            figure_exact(coverage->end_time - coverage->start_time).text);
    fprintf(out, "Page size:      %" PRIu64 " B\n", setup->page_bytes);
    fputs("Time Unit:      instructions\n", out);
    fprintf(out, "Every:          %s units\n", figure_exact(setup->every).text);
    fprintf(out, "Tau:            %s units\n\n", figure_exact(setup->tau).text);
    fprintf(out, "Peak window:    %" PRIu64 "\n", setup->peak_window);
    fprintf(out, "Peak threshold: %g\n", setup->peak_threshold);
    fprintf(out, "Peak adaptrate: %g\n", setup->peak_rate);
    fputs("Measured by:    sonde " SONDE_VERSION "\n", out);
    if (content->is_snapshot)
        fputs("Note:           The program was still running.\n", out);
    ARRAY_EACH (note, &content->notes) {
        fputs("Note:           ", out);
        printable_put(*note, out);
        fputc('\n', out);
    }
    fputs(END_OF_SECTION, out);
}

static void put_location(const struct content *content, const struct listed_page *page, FILE *out)
{
    struct code_place place = place_of(content, page->instruction);
    fprintf(out, " 0x%" PRIX64 ": ", page->address);
    printable_put(place.function_name, out);
    fputs(place.file ? " (" : " (in ", out);
    printable_put(place.file ? basename(place.file) : place.module, out);
    if (place.file)
        fprintf(out, ":%d", place.line);
    fputc(')', out);
}

static void put_pages(const struct content *content, enum page_kind kind, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    bool is_code = kind == CODE_PAGES;
    size_t count = 0;
    ARRAY_EACH (page, &results->pages)
        count += page->kind == kind;
    fprintf(out, "%s pages, %s entries:\n", is_code ? "Code" : "Data", figure_exact(count).text);
    fprintf(out, "%8s %20s %14s%s\n", "count", "page", "last-accessed", is_code ? " location" : "");
    ARRAY_EACH (page, &results->pages) {
        if (page->kind != kind)
            continue;
        fprintf(out, "%8" PRIu64 " 0x%018" PRIX64 " %14" PRIu64, page->accesses, page->address,
                page->last_time);
        if (is_code)
            put_location(content, page, out);
        fputc('\n', out);
    }
    fputs(is_code ? "\n" : END_OF_SECTION, out);
}

/* How far the rows have come among the peaks and the chosen times. */
struct stack_cursor {
    size_t peak, chosen;
    uint64_t *references; /* of each stack */
};

/* Counts the stacks up to `time`, and returns the one that the row shows, or -1. */
static int32_t pass_stacks(const struct working_set_results *results, struct stack_cursor *at,
                           uint64_t time)
{
    int32_t shown = -1;
    for (uint64_t last = 0; at->peak < results->peaks.count; at->peak++) {
        const struct working_set_peak *peak = &results->peaks.items[at->peak];
        if (peak->time > time)
            break;
        at->references[peak->stack] += peak->time != last; /* both detectors may have fired */
        last = peak->time;
        shown = peak->stack;
    }
    for (; at->chosen < results->stacks_at.count; at->chosen++) {
        const struct working_set_stack_at *chosen = &results->stacks_at.items[at->chosen];
        if (chosen->time > time)
            break;
        at->references[chosen->stack]++;
        shown = shown < 0 ? chosen->stack : shown;
    }
    return shown;
}

static bool has_stacks(const struct working_set_results *results)
{
    return results->peaks.count || results->stacks_at.count;
}

static void put_samples(const struct working_set_results *results, uint64_t *references, FILE *out)
{
    struct stack_cursor at = {.references = references};
    fprintf(out, "Working sets:\n%12s %8s %8s%s\n", "t", "WSS_insn", "WSS_data",
            has_stacks(results) ? " info" : "");
    ARRAY_EACH (sample, &results->samples) {
        fprintf(out, "%12" PRIu64 " %8" PRIu64 " %8" PRIu64, sample->time,
                sample->pages[CODE_PAGES], sample->pages[DATA_PAGES]);
        int32_t stack = pass_stacks(results, &at, sample->time);
        if (stack >= 0)
            fprintf(out, " %4d", stack);
        fputs(stack < 0 && has_stacks(results) ? "    -\n" : "\n", out);
    }
    pass_stacks(results, &at, UINT64_MAX);
    fputc('\n', out);
}

static void put_statistics(const struct working_set_results *results, FILE *out)
{
    double kilobytes = results->setup->page_bytes / 1024.0;
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        const struct working_set_series *series = &results->summary.of[kind];
        fprintf(out, "%s WSS avg/var/peak:  %s/%s/%s pages (%s/%s/%s kB)\n", labels[kind],
                with_tenths(series->mean).text, with_tenths(series->variance).text,
                figure_exact(series->peak).text, cut_down(series->mean * kilobytes).text,
                cut_down(series->variance * kilobytes * kilobytes).text,
                cut_down(series->peak * kilobytes).text);
    }
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        uint64_t pages = results->summary.of[kind].distinct_pages;
        fprintf(out, "%s pages/access:      %s pages (%s kB)/%s accesses per page\n", labels[kind],
                figure_exact(pages).text, cut_down(pages * kilobytes).text,
                figure_exact(results->page_totals[kind].accesses / (pages ?: 1)).text);
    }
    fputs(END_OF_SECTION, out);
}

static void put_frames(const struct stacks *stacks, const struct shown_stack *stack, FILE *out)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct shown_frame *frame = &stacks->frames.items[stack->first + i];
        fputs(i ? "|" : "", out);
        if (frame->file) {
            printable_put(basename(frame->file), out);
            fprintf(out, ":%d", frame->line);
        }
    }
    fputc('\n', out);
}

static void put_stacks(const struct stacks *stacks, const uint64_t *references, FILE *out)
{
    uint64_t total = 0, distinct = 0;
    fputs("Sample info:\n", out);
    for (size_t i = 0; i < stacks->stacks.count; i++) {
        if (!references[i])
            continue;
        fprintf(out, "[%4zu] refs=%" PRIu64 ", loc=", i, references[i]);
        put_frames(stacks, &stacks->stacks.items[i], out);
        total += references[i];
        distinct++;
    }
    fprintf(out, "\nNumber of info/unique: %" PRIu64 "/%" PRIu64 "\n" END_OF_SECTION, total,
            distinct);
}

static void put_locality(const struct working_set_results *results, FILE *out)
{
    fputs("Locality statistics:\n", out);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        const struct distances *distances = &results->distances[kind];
        fprintf(out, "%s refs/avg dist: %s/%s\n", labels[kind],
                figure_exact(distances->references).text,
                figure_exact(distances->sum / (distances->count ?: 1)).text);
    }
    const struct working_set_setup *setup = results->setup;
    double instructions = results->distances[CODE_PAGES].references;
    fprintf(out, "SB len enter/exits: %.1f/%.1f\n" END_OF_SECTION,
            setup->transfers ? instructions / setup->transfers : 0,
            setup->branches ? instructions / setup->branches : 0);
}

int working_set_write_ws(const struct content *content, FILE *out, struct report_files *files,
                         struct error *error)
{
    (void)files;
    const struct working_set_results *results = working_set_of(content);
    if (!results->has_series)
        return error_set(error, "'%s' has no working set, as memory ran out", content->path);
    if (!shows_whole_process(results))
        return error_set(error, "the format 'ws' is for a whole process; leave out --thread");
    uint64_t *references = calloc(results->stacks.stacks.count + 1, sizeof *references);
    if (!references)
        return error_no_memory(error);
    put_head(content, out);
    put_pages(content, CODE_PAGES, out);
    put_pages(content, DATA_PAGES, out);
    put_samples(results, references, out);
    put_statistics(results, out);
    if (has_stacks(results))
        put_stacks(&results->stacks, references, out);
    put_locality(results, out);
    free(references);
    return 0;
}
