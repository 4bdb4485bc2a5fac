/* Writes a copy of a text with markers around its regions. */
#include "throughput/input/dialect.h"

#include <string.h>

struct copier {
    const char *rest;
    uint32_t line; /* the number of the first line of `rest` */
    const char *newline;
    struct loop_bytes *marked;
    bool is_out_of_memory;
};

static void append(struct copier *copier, const char *text, size_t length)
{
    uint8_t *room = length ? array_extend(copier->marked, length) : NULL;
    if (room)
        memcpy(room, text, length);
    copier->is_out_of_memory |= length && !room;
}

static void copy_before(struct copier *copier, uint32_t line)
{
    for (; *copier->rest && copier->line < line; copier->line++) {
        const char *start = copier->rest;
        size_t length = text_line_length(start, &copier->rest);
        append(copier, start, copier->rest - start);
        if (!start[length])
            append(copier, copier->newline, strlen(copier->newline));
    }
}

/* Bytes outlast the assembler, and every tool knows them. A listing can only take comments. */
static void put_marker(struct copier *copier, const struct loop_input *input,
                       const struct loop_row *row, bool opens)
{
    char text[128];
    const char *end = copier->newline;
    int number = opens ? 111 : 222;
    if (input->format == FORMAT_LISTING)
        sprintf(text, "# OSACA-%s%s", opens ? "BEGIN" : "END", end);
    else if (input->isa == UARCH_A64)
        sprintf(text, "\tmov\tx1, #%d%s\t.byte\t213,3,32,31%s", number, end, end);
    else if (row->is_intel)
        sprintf(text, "\tmov\tebx, %d%s\t.byte\t100,103,144%s", number, end, end);
    else
        sprintf(text, "\tmovl\t$%d, %%ebx%s\t.byte\t100,103,144%s", number, end, end);
    append(copier, text, strlen(text));
}

static int check_region(const struct loop_input *input, const struct loop_region *region,
                        struct error *error)
{
    const char *name = input->name;
    if (region->choice == CHOSEN_MARKERS)
        return error_set(error, "%s:%u: the code has markers already", name, region->first_line);
    if (region->choice == CHOSEN_WHOLE)
        return error_set(error, "%s: found no loop to mark; choose the code with --lines", name);
    if (region->fault)
        return error_set(error, "%s", region->fault);
    if (!region->label_line)
        return error_set(error, "%s:%u: cannot mark code that shares its lines with other code",
                         name, region->first_line);
    const struct loop_row *rows = region->rows.items;
    for (size_t at = 1; region->choice == CHOSEN_LINES && at < region->rows.count; at++)
        if (rows[at].address != rows[at - 1].address + rows[at - 1].size)
            return error_set(error, "%s:%u: markers cannot leave out the code before this line",
                             name, rows[at].line);
    return 0;
}

static int copy_with_markers(struct copier *copier, const struct loop_input *input,
                             struct error *error)
{
    ARRAY_EACH (region, &input->regions) {
        if (check_region(input, region, error))
            return -1;
        if (region->label_line < copier->line)
            continue; /* it overlaps the loop before, and markers cannot */
        copy_before(copier, region->label_line);
        put_marker(copier, input, region->rows.items, true);
        copy_before(copier, region->last_line + 1);
        put_marker(copier, input, &region->rows.items[region->rows.count - 1], false);
    }
    append(copier, copier->rest, strlen(copier->rest));
    return copier->is_out_of_memory ? error_no_memory(error) : 0;
}

int loop_insert_markers(const void *data, size_t size, const struct loop_input *input,
                        struct loop_bytes *marked, struct error *error)
{
    char *text;
    if (input->format != FORMAT_ASSEMBLY && input->format != FORMAT_LISTING)
        return error_set(error, "%s is machine code, and markers go into text", input->name);
    if (text_from_bytes(data, size, input->name, &text, error))
        return -1;
    struct copier copier = {text, 1, strstr(text, "\r\n") ? "\r\n" : "\n", marked, false};
    int result = copy_with_markers(&copier, input, error);
    free(text);
    return result;
}
