/* A list of instruction pointers: one hexadecimal address a line. */
#include "import/text.h"

static bool parse(struct text_line *line, uint64_t *address)
{
    return text_take_hex(line, address) && line->at == line->end;
}

static bool is_pointer(struct text_line *line)
{
    uint64_t address;
    return parse(line, &address);
}

bool ips_is_in(const struct input *input)
{
    return text_has_line(input, is_pointer);
}

/* Editors leave out the last newline, so that alone proves nothing. But a list has addresses of
 * only a few widths. */
static bool looks_cut_off(const struct text_line *line, uint64_t widths_seen, uint64_t width)
{
    return line->is_unfinished && !(widths_seen & width) && widths_seen > width;
}

static int take_line(struct reader *reader, struct text_line *line, void *context)
{
    uint64_t *widths_seen = context, width = UINT64_C(1) << (line->end - line->at) % 64, address;
    if (!parse(line, &address))
        return text_refuse(reader, "is not one hexadecimal address of up to 64 bits");
    if (looks_cut_off(line, *widths_seen, width))
        return text_refuse(reader, "is cut off: it is unusually short, and has no newline");
    *widths_seen |= width;
    return reader_add(reader, (struct feed_record){.address = address, .kind = FEED_INSTRUCTION});
}

int ips_read(struct reader *reader, struct input *input)
{
    uint64_t widths_seen = 0;
    feed_set_gaps(reader->feed, FEED_LACKS_ACCESSES);
    return text_read(reader, input, take_line, &widths_seen);
}
