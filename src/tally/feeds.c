#include "tally/feeds.h"

#include "base/intern.h"

static bool add_block(const struct profile_block *block, uint64_t executions,
                      struct intern *numbers, feed_rows *rows)
{
    struct feeds *feeds = calloc(block->instruction_count, sizeof *feeds);
    if (!feeds)
        return false;
    size_t count = facts_feeds(block->bytes, block->size, feeds, block->instruction_count), i = 0;
    for (; i < count; i++) {
        int32_t row = intern_add(numbers, &feeds[i], sizeof feeds[i]);
        if (row < 0 ||
            ((size_t)row == rows->count && !array_push(rows, (struct feed_row){feeds[i], 0})))
            break;
        rows->items[row].count += executions;
    }
    free(feeds);
    return i == count;
}

int feeds_make(const struct tally *tally, feed_rows *rows, struct error *error)
{
    struct intern numbers = {0};
    bool made = true;
    for (size_t i = 0; made && i < tally->profile->blocks.count; i++)
        if (tally->blocks[i].executions)
            made = add_block(&tally->profile->blocks.items[i], tally->blocks[i].executions,
                             &numbers, rows);
    intern_free(&numbers);
    return made ? 0 : error_no_memory(error);
}
