/* The source lines of a loop. */
#include "report/loops/loops.h"

static int compare_lines(const void *left, const void *right)
{
    const struct loop_line *a = left, *b = right;
    return COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static bool add_piece(const struct tally *tally, const struct flow_piece *piece, loop_lines *lines)
{
    const int32_t *locations = tally->profile->blocks.items[piece->block].locations + piece->first;
    for (uint32_t i = 0; i < piece->count; i++) {
        struct loop_line line = {PROFILE_NONE, 0, tally->blocks[piece->block].executions};
        const struct profile_location *at =
            locations[i] == PROFILE_NONE ? NULL : &tally->profile->locations.items[locations[i]];
        if (at && at->line > 0) {
            line.file = at->file;
            line.line = at->line;
        }
        if (!array_push(lines, line))
            return false;
    }
    return true;
}

bool shown_loop_lines(const struct shown_loops *loops, const struct shown_loop *loop,
                      loop_lines *lines)
{
    const struct loop_forest *forest = &loops->forest;
    lines->count = 0;
    for (size_t i = 0; i < loop->body->piece_count; i++)
        if (!add_piece(forest->graph.tally, loop_body_piece(forest, loop->body, i), lines))
            return false;
    array_sort(lines, compare_lines);
    size_t kept = 0;
    ARRAY_EACH (line, lines) {
        if (kept && compare_lines(line, &lines->items[kept - 1]) == 0)
            lines->items[kept - 1].instructions += line->instructions;
        else
            lines->items[kept++] = *line;
    }
    lines->count = kept;
    return true;
}
