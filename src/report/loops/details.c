/* All that is known of the hottest loops: source, traffic, access sites, objects and port tables.
 */
#include <inttypes.h>
#include <string.h>

#include "report/loops/private.h"
#include "report/patterns/sites.h"
#include "report/source_file.h"
#include "throughput/output/output.h"

enum { USUAL_LOOPS = 3, MOST_ROWS = 40, MOST_TABLES = 3 };

static const double least_path_share = 0.1; /* of the instructions, for a further port table */

static bool finish(const struct content *content, struct grid *grid, FILE *out)
{
    fputc('\n', out);
    return grid_finish(grid, !content->options->full_names, out);
}

static void add_columns(struct grid *grid, const char *const *headings, size_t first_word)
{
    for (size_t i = 0; headings[i]; i++)
        grid_column(grid, headings[i],
                    i < first_word    ? FIT_NUMBER
                    : headings[i + 1] ? FIT_WORD
                                      : FIT_NAME);
}

static void note_rest(struct grid *grid, size_t count)
{
    if (count > MOST_ROWS)
        grid_remark(grid, figure_format("(%s more)", figure_exact(count - MOST_ROWS).text).text);
}

static bool put_frames(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    const struct profile *profile = content->profile;
    bool written = true;
    for (int32_t at = loop->inlined ? loop->body->location : PROFILE_NONE; at != PROFILE_NONE;) {
        const struct profile_location *location = &profile->locations.items[at];
        written =
            written && loops_put_paragraph(content, "      ", out, "%s %s:%d in %s",
                                           at == loop->body->location ? "At" : "inlined at",
                                           basename(profile->files.items[location->file].path),
                                           location->line, location->inlined ?: loop->function);
        at = location->caller;
    }
    return written && (!loop->parent ||
                       loops_put_paragraph(content, "      ", out, "Inside loop %zu, %s.",
                                           loop->parent->number, loop->parent->evidence.place));
}

static void warn_of_source(struct grid *grid, const struct source_file *source)
{
    if (!source->stream)
        grid_remark(grid, "(This file cannot be read; --source-dir says where else to look.)");
    else if (source->size_differs || source->time_differs)
        grid_remark(grid, "(This file has changed since the run, so the text may not match.)");
}

/* Adds the lines from `first` on that are in its file. Returns the one after them. */
static size_t add_file(struct grid *grid, const struct content *content,
                       const struct shown_loop *loop, const loop_lines *lines, size_t first)
{
    int32_t number = lines->items[first].file;
    const struct profile_file *file =
        number == PROFILE_NONE ? NULL : &content->profile->files.items[number];
    struct source_file source = {0};
    if (file)
        source_file_open(&source, file, content->options->source_dir);
    size_t at = first;
    bool is_shown = false;
    for (; at < lines->count && lines->items[at].file == number; at++) {
        const struct loop_line *line = &lines->items[at];
        if (lines->count > MOST_ROWS &&
            line->instructions < loop->body->instructions / (2 * MOST_ROWS))
            continue;
        grid_cell(grid, figure_share(line->instructions, loop->body->instructions).text);
        grid_cell(grid, file ? figure_format("%.40s:%d", basename(file->path), line->line).text
                             : "(no line)");
        grid_cell(grid, (source.stream ? source_file_line(&source, line->line) : NULL) ?: "");
        is_shown = true;
    }
    if (file && is_shown)
        warn_of_source(grid, &source);
    if (file)
        source_file_close(&source);
    return at;
}

static bool put_source(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    loop_lines lines = {0};
    struct grid grid = {.failed = !shown_loop_lines(content->loops, loop, &lines)};
    grid_column(&grid, "instr", FIT_NUMBER);
    grid_column(&grid, "line", FIT_WORD);
    grid_column(&grid, "", FIT_WRAP);
    for (size_t at = 0; !grid.failed && at < lines.count;)
        at = add_file(&grid, content, loop, &lines, at);
    array_free(&lines);
    return finish(content, &grid, out);
}

static bool put_levels(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    const struct judge_verdict *verdict = &loop->verdict;
    struct grid grid = {0};
    add_columns(&grid,
                (const char *[]){"bytes", "an iteration", "flops/byte", "predicted", "from", NULL},
                4);
    for (enum machine_level level = 0; level < (verdict->knows_traffic ? MACHINE_LEVELS : 1);
         level++) {
        double seconds = level ? verdict->level_seconds[level] : verdict->core_seconds;
        grid_cell(&grid, figure_scaled(verdict->bytes[level], "B").text);
        grid_cell(&grid, figure_real(verdict->bytes[level] / (double)loop->body->iterations).text);
        grid_cell(&grid,
                  verdict->intensity[level] > 0 ? figure_real(verdict->intensity[level]).text : "");
        grid_cell(&grid, loop->is_judged && seconds > 0 ? figure_seconds(seconds).text : "");
        grid_cell(&grid, level || !loop->is_judged ? machine_level_names[level]
                                                   : "L1, with the core's time");
    }
    return finish(content, &grid, out);
}

static void add_site(struct grid *grid, const struct shown_loop *loop,
                     const struct judge_site *site)
{
    grid_cell(grid, figure_format("0x%" PRIx64, site->address).text);
    grid_cell(grid, figure_scaled((double)site->accesses, "").text);
    for (unsigned level = 0; level < JUDGE_MAX_CACHES; level++)
        grid_cell(grid, level < loop->evidence.cache_count
                            ? figure_share(site->misses[level], site->accesses).text
                            : "");
    grid_cell(grid, site->pattern == JUDGE_STRIDED && site->stride_bytes
                        ? figure_format("%" PRId64 " B", site->stride_bytes).text
                        : "");
    grid_cell(grid, site->is_store ? "store" : "load");
    grid_cell(grid, site->pattern ? pattern_class_name(site->pattern - JUDGE_CONSTANT) : "");
    grid_cell(grid, site->object ?: "");
}

/* Whether the verdict divides misses between L3 and memory otherwise than --cache did. */
static bool has_other_last_level(const struct content *content,
                                 const struct judge_evidence *evidence)
{
    uint64_t misses = 0;
    for (size_t i = 0; i < evidence->site_count; i++)
        misses += evidence->sites[i].misses[MACHINE_L2];
    return misses && content->loops->machine.levels[MACHINE_L3].bytes;
}

static bool put_sites(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    const struct judge_evidence *evidence = &loop->evidence;
    struct grid grid = {0};
    add_columns(&grid,
                (const char *[]){"address", "accesses", "L1 miss", "L2 miss", "L3 miss", "L4 miss",
                                 "stride", "access", "pattern", "object", NULL},
                7);
    uint64_t least = evidence->site_count > MOST_ROWS
                         ? (evidence->loads + evidence->stores) / (2 * MOST_ROWS)
                         : 0;
    size_t shown = 0;
    for (size_t i = 0; i < evidence->site_count; i++) {
        if (shown < MOST_ROWS && evidence->sites[i].accesses >= least) {
            add_site(&grid, loop, &evidence->sites[i]);
            shown++;
        }
    }
    note_rest(&grid, evidence->site_count - shown + MOST_ROWS);
    if (has_other_last_level(content, evidence))
        grid_remark(&grid,
                    "(Misses of --cache's model. The verdict has those of the machine's L3.)");
    return finish(content, &grid, out);
}

static bool put_objects(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    struct grid grid = {0};
    add_columns(
        &grid, (const char *[]){"accesses", "bytes", "L1 miss", "size", "kind", "object", NULL}, 4);
    for (size_t i = 0; i < loop->object_count && i < MOST_ROWS; i++) {
        const struct loop_object *object = &loop->objects[i];
        grid_cell(&grid, figure_scaled((double)object->accesses, "").text);
        grid_cell(&grid, figure_scaled((double)object->bytes, "B").text);
        grid_cell(&grid, loop->evidence.cache_count
                             ? figure_share(object->l1_misses, object->accesses).text
                             : "");
        grid_cell(&grid, object->size ? figure_size((double)object->size).text : "");
        grid_cell(&grid, object->kind);
        grid_cell(&grid, object->name);
    }
    note_rest(&grid, loop->object_count);
    return finish(content, &grid, out);
}

static bool put_paths(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    struct path_prediction result = {0};
    struct error no_memory;
    bool written = true;
    for (size_t i = 0; written && i < loop->path_count && i < MOST_TABLES; i++) {
        const struct loop_path *path = &loop->paths[i];
        uint64_t instructions = path->runs * path->instructions;
        if (i > 0 && (double)instructions < least_path_share * (double)loop->body->instructions)
            break;
        fprintf(out, "\n  Path %zu of %zu ran %s times, and has %s of the loop's instructions.\n",
                i + 1, loop->path_count, figure_scaled((double)path->runs, "").text,
                figure_share(instructions, loop->body->instructions).text);
        written = shown_loop_predict(content->loops, path, &result, &no_memory) == 0;
        if (written)
            loop_write_analysis(&(struct loop_view){content->loops->uarch, &result.kernel,
                                                    result.prediction, result.options,
                                                    .ignores_unknown = true},
                                out);
    }
    path_prediction_free(&result);
    const struct judge_verdict *verdict = &loop->verdict;
    double overlapped = verdict->cycles_per_iteration * verdict->core_seconds / verdict->seconds;
    if (written && overlapped < 0.95 * loop->cycles_per_iteration)
        fprintf(
            out,
            "The loop is short, so successive entries overlap, which leaves %.2f of %.2f cycles.\n",
            overlapped, loop->cycles_per_iteration);
    return written;
}

static bool put_loop(const struct content *content, const struct shown_loop *loop, FILE *out)
{
    fputc('\n', out);
    return loops_put_verdict(content, loop, out) && put_frames(content, loop, out) &&
           (!loop->file || put_source(content, loop, out)) && put_levels(content, loop, out) &&
           (!loop->evidence.site_count || put_sites(content, loop, out)) &&
           (!loop->object_count || put_objects(content, loop, out)) &&
           (!loop->is_judged || put_paths(content, loop, out));
}

static bool put_details(const struct content *content, size_t top, FILE *out)
{
    struct listing listing;
    struct error no_memory;
    bool written = listing_make(&listing, content, &view_loops, LIST_ALL,
                                content->options->top ? top : USUAL_LOOPS, &no_memory) == 0 &&
                   (!loops_are_judged(content) || loops_put_target(content, out));
    for (size_t i = 0; written && i < listing.shown; i++)
        written = put_loop(content, content->loops->loops.items[listing.rows.items[i].row], out);
    if (listing.shown < listing.count)
        fprintf(out, "\n  (%s more; --function and --top choose others)\n",
                figure_exact(listing.count - listing.shown).text);
    fputs(listing.count ? "" : "  (none)\n", out);
    listing_free(&listing);
    return written;
}

const struct view view_loop_details = {
    .name = "loop_details",
    .title = "Loops in detail",
    .needs = NEEDS_LOOPS,
    .only = IN_TEXT,
    .is_present = loops_are_known,
    .put_text = put_details,
};
