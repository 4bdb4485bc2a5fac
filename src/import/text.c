#include "import/text.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_BYTES = 40, SAMPLE_LINES = 10 };

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

void text_skip_blanks(struct text_line *line)
{
    while (line->at < line->end && is_blank(*line->at))
        line->at++;
}

/* Also in the middle of a file, as where two were joined. */
static void skip_byte_order_mark(struct text_line *line)
{
    if (line->end - line->at >= 3 && memcmp(line->at, "\xef\xbb\xbf", 3) == 0)
        line->at += 3;
}

/* False if nothing is left. */
static bool trim(struct text_line *line)
{
    skip_byte_order_mark(line);
    text_skip_blanks(line);
    while (line->at < line->end && is_blank(line->end[-1]))
        line->end--;
    line->start = line->at;
    return line->at < line->end && *line->at != '#';
}

static const uint8_t *find_line_end(const uint8_t *at, const uint8_t *end)
{
    while (at < end && (*at > '\r' || (*at != '\n' && *at != '\r')))
        at++;
    return at;
}

/* False at the end of the data. A line that fills the window is handed out as it is. */
static bool next_line(struct input *input, struct text_line *line)
{
    const uint8_t *end = find_line_end(input->at, input->end);
    while (input->end - end < 2 && input_available(input) < INPUT_WINDOW) { /* CR LF is two */
        size_t searched = end - input->at;
        bool has_more = input_fill(input, input_available(input) + 1);
        end = find_line_end(input->at + searched, input->end);
        if (!has_more)
            break;
    }
    if (input->at == input->end)
        return false;
    *line = (struct text_line){input->at, end, input->at, line->number + 1, end == input->end};
    input->at = end + !line->is_unfinished;
    if (input->at < input->end && *end == '\r' && *input->at == '\n')
        input->at++;
    return true;
}

static int name_line(const struct input *input, const struct text_line *line, struct error *error)
{
    struct error cause = *error;
    char shown[SHOWN_BYTES + 1] = "";
    ptrdiff_t length = line->end - line->start;
    for (ptrdiff_t i = 0; i < length && i < SHOWN_BYTES; i++)
        shown[i] = line->start[i] >= ' ' && line->start[i] <= '~' ? (char)line->start[i] : '?';
    return error_set(error, "%s: line %" PRIu64 ": '%s%s' %s", input->name, line->number, shown,
                     length > SHOWN_BYTES ? "..." : "", cause.message);
}

int text_read(struct reader *reader, struct input *input,
              int (*take)(struct reader *reader, struct text_line *line, void *context),
              void *context)
{
    for (struct text_line line = {0}; !reader->is_done && next_line(input, &line);) {
        if (line.is_unfinished && input_check_end(input, reader->error))
            return -1;
        int result = 0;
        if (line.end - line.at == INPUT_WINDOW)
            result = text_refuse(reader, "is longer than %d bytes", INPUT_WINDOW - 1);
        else if (trim(&line))
            result = take(reader, &line, context);
        if (result)
            return result == TEXT_REFUSED ? name_line(input, &line, reader->error) : -1;
    }
    return reader->is_done ? 0 : input_check_end(input, reader->error);
}

bool text_has_line(const struct input *input, bool (*test)(struct text_line *line))
{
    const uint8_t *at = input->at;
    for (int tried = 0; at < input->end && tried < SAMPLE_LINES;) {
        struct text_line line = {.at = at, .end = find_line_end(at, input->end)};
        if (memchr(at, '\0', line.end - at))
            return false;
        at = line.end + (line.end < input->end);
        if (!trim(&line))
            continue;
        if (test(&line))
            return true;
        tried++;
    }
    return false;
}

bool text_take_hex(struct text_line *line, uint64_t *value)
{
    static const uint8_t digits_plus_one[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    if (line->end - line->at > 2 && line->at[0] == '0' && (line->at[1] | 0x20) == 'x')
        line->at += 2;
    const uint8_t *at = line->at;
    uint64_t sum = 0;
    for (; at < line->end && digits_plus_one[*at]; at++) {
        if (sum >> 60)
            return false;
        sum = sum << 4 | (digits_plus_one[*at] - 1);
    }
    bool has_digits = at > line->at;
    line->at = at;
    *value = sum;
    return has_digits;
}

bool text_take_decimal(struct text_line *line, uint32_t *value)
{
    const uint8_t *first = line->at;
    uint64_t sum = 0;
    while (line->at < line->end && *line->at >= '0' && *line->at <= '9' && sum <= UINT32_MAX)
        sum = sum * 10 + (*line->at++ - '0');
    *value = (uint32_t)sum;
    return line->at > first && sum <= UINT32_MAX;
}
