/* Makes regions of a listing's rows, and kernels of regions. */
#include "throughput/input/listing.h"

#include "symbols/readable_name.h"
#include "symbols/symbol_name.h"
#include "symbols/symbols.h"

#include <ctype.h>
#include <string.h>

bool listing_wants_symbol(const struct listing *listing, const char *symbol)
{
    const char *pattern = listing->request->function;
    char *name = readable_name(symbol, symbol_name_parse(symbol).length, true);
    bool matches =
        strcmp(pattern, symbol) == 0 || symbols_name_matches(pattern, name ? name : symbol, symbol);
    free(name);
    return matches;
}

/* The last of the labels that is at or before the row, or NULL. */
static const struct listing_label *last_label(const struct listing_label *labels, size_t count,
                                              uint32_t row)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (labels[middle].row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &labels[low - 1] : NULL;
}

static bool name_function(struct listing *listing, struct row_range range,
                          struct loop_region *region)
{
    const struct listing_label *all = listing->functions.items;
    const struct listing_label *function = last_label(all, listing->functions.count, range.first);
    if (!function || function != last_label(all, listing->functions.count, range.end - 1))
        return true;
    char *name =
        listing_keep(listing, readable_name(function->name, strlen(function->name), false));
    if (name)
        loop_clean_text(name);
    region->function = name;
    return name != NULL;
}

static uint32_t label_line(const struct listing *listing, struct row_range range)
{
    const struct loop_row *rows = listing->rows.items;
    const struct listing_label *labels = listing->labels.items;
    const struct listing_label *label = last_label(labels, listing->labels.count, range.first);
    uint32_t line = label && label->row == range.first ? label->line : rows[range.first].line;
    for (; label && label > labels && label[-1].row == range.first; label--)
        if (label->kind != LABEL_FUNCTION && label[-1].kind != LABEL_FUNCTION)
            line = label[-1].line;
        else
            break;
    bool is_shared =
        (range.first && rows[range.first - 1].line >= line) ||
        (range.end < listing->rows.count && rows[range.end].line == rows[range.end - 1].line);
    return is_shared ? 0 : line;
}

static uint32_t first_stray_line(const struct listing *listing, const struct loop_region *region)
{
    size_t low = 0, high = listing->stray_lines.count;
    const uint32_t *lines = listing->stray_lines.items;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lines[middle] < region->first_line)
            low = middle + 1;
        else
            high = middle;
    }
    return low < listing->stray_lines.count && lines[low] < region->last_line ? lines[low] : 0;
}

static bool set_fault(struct listing *listing, const struct loop_row *row, const char *message,
                      struct loop_region *region)
{
    struct error fault;
    listing_fail(listing, row->line, row->address, message, &fault);
    array_free(&region->rows);
    return (region->fault = listing_keep(listing, strdup(fault.message))) != NULL;
}

static bool take_row(struct listing *listing, const struct loop_row *row,
                     struct loop_region *region)
{
    if (row->is_bad)
        return set_fault(listing, row, row->text, region);
    if (region->rows.count == KERNEL_MAX_INSTRUCTIONS)
        return set_fault(listing, row, "the region has more than 100,000 instructions", region);
    if (listing->input->format == FORMAT_LISTING && row->text)
        region->is_unrelocated |= strstr(row->text, " 0x0(%rip)") ||
                                  strstr(row->text, ",0x0(%rip)") || strstr(row->text, "[rip+0x0]");
    return array_push(&region->rows, *row);
}

struct loop_region *listing_add_region(struct listing *listing, enum loop_choice choice,
                                       struct row_range range, const bool *wanted_or_null,
                                       struct error *error)
{
    const struct loop_row *rows = listing->rows.items;
    struct loop_region *region = array_extend(&listing->input->regions, 1);
    bool is_made = region && name_function(listing, range, region);
    for (uint32_t at = range.first; is_made && !region->fault && at < range.end; at++)
        if (!rows[at].is_marker && (!wanted_or_null || wanted_or_null[at - range.first]))
            is_made = take_row(listing, &rows[at], region);
    if (!is_made) {
        (void)error_no_memory(error);
        return NULL;
    }
    region->choice = choice;
    region->first_line = rows[range.first].line;
    region->last_line = rows[range.end - 1].line;
    region->label_line = label_line(listing, range);
    region->stray_line = first_stray_line(listing, region);
    return region;
}

int listing_choose_whole(struct listing *listing, struct row_range range, struct error *error)
{
    if (range.first == range.end)
        return 0;
    return listing_add_region(listing, CHOSEN_WHOLE, range, NULL, error) ? 0 : -1;
}

static bool parse_line_number(const char **text, uint32_t *line)
{
    char *end;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    unsigned long long number = strtoull(*text, &end, 10);
    *text = end + strspn(end, " ");
    *line = number;
    return number >= 1 && number < UINT32_MAX;
}

/* Reads "8", "8-18" or "8:18", and any comma after it. */
static bool parse_line_range(const char **text, uint32_t *first, uint32_t *last)
{
    if (!parse_line_number(text, first))
        return false;
    *last = *first;
    if (**text == '-' || **text == ':') {
        ++*text;
        if (!parse_line_number(text, last))
            return false;
    }
    return *first <= *last && (!**text || (*(*text)++ == ',' && **text));
}

int loop_check_lines(const char *lines, struct error *error)
{
    const char *rest = lines;
    uint32_t first, last;
    do
        if (!parse_line_range(&rest, &first, &last))
            return error_set(error, "'%s' is no list of lines and rising ranges, such as 1,2,8-18",
                             lines);
    while (*rest);
    return 0;
}

static int choose_lines(struct listing *listing, bool *wanted, struct error *error)
{
    const char *name = listing->input->name, *rest = listing->request->lines;
    struct row_range range = {NO_ROW, 0};
    for (uint32_t first, last; *rest && parse_line_range(&rest, &first, &last);) {
        if (first > listing->line_count)
            return error_set(error, "%s has no line %u: it ends at line %u", name, first,
                             listing->line_count);
        uint32_t end = listing_row_at_line(listing, last + 1);
        for (uint32_t at = listing_row_at_line(listing, first); at < end; at++) {
            if (listing->rows.items[at].is_marker)
                continue;
            wanted[at] = true;
            range.first = at < range.first ? at : range.first;
            range.end = at < range.end ? range.end : at + 1;
        }
    }
    if (!range.end)
        return error_set(error, "%s: the region is empty: lines %s hold no instruction", name,
                         listing->request->lines);
    return listing_add_region(listing, CHOSEN_LINES, range, wanted + range.first, error) ? 0 : -1;
}

int listing_choose_lines(struct listing *listing, struct error *error)
{
    if (loop_check_lines(listing->request->lines, error))
        return -1;
    bool *wanted = calloc(listing->rows.count + 1, sizeof *wanted);
    int result = wanted ? choose_lines(listing, wanted, error) : error_no_memory(error);
    free(wanted);
    return result;
}

int loop_region_decode(const struct loop_region *region, const struct uarch *uarch,
                       struct kernel *kernel, struct error *error)
{
    kernel_clear(kernel);
    if (region->fault)
        return error_set(error, "%s", region->fault);
    ARRAY_EACH (row, &region->rows) {
        if (kernel_append(kernel, uarch, row->bytes, row->size, row->address, error))
            return -1;
    }
    if (kernel->instructions.count != region->rows.count)
        return error_set(error, "the code is not of the instruction set of %s", uarch->name);
    return 0;
}
