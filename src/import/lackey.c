/* The log of `valgrind --tool=lackey --trace-mem=yes`: lines such as "I  0040100e,2" for an
 * instruction, and L, S or M for its loads, stores and modifications, among Valgrind's messages. */
#include <string.h>

#include "import/text.h"

struct lackey {
    uint32_t pid; /* 0 until a message gives it */
    bool has_banner, ends_with_message, has_several_pids;
};

struct entry {
    uint8_t letter;
    uint64_t address;
    uint32_t size;
};

static bool parse_entry(struct text_line *line, struct entry *entry)
{
    uint8_t letter = entry->letter = *line->at++;
    if (letter != 'I' && letter != 'L' && letter != 'S' && letter != 'M')
        return false;
    text_skip_blanks(line);
    if (!text_take_hex(line, &entry->address) || !text_take(line, ','))
        return false;
    text_skip_blanks(line);
    return text_take_decimal(line, &entry->size) && line->at == line->end;
}

static bool take_twice(struct text_line *line, uint8_t mark)
{
    bool is_there = text_take(line, mark);
    return is_there && text_take(line, mark);
}

/* "==123== text", or with -- or ** for other kinds. --time-stamp puts the time before the pid. */
static bool parse_message(struct text_line *line, uint32_t *pid)
{
    uint8_t mark = *line->at;
    if ((mark != '=' && mark != '-' && mark != '*') || !take_twice(line, mark) ||
        !text_take_decimal(line, pid))
        return false;
    while (text_take(line, ':') || text_take(line, '.') || text_take(line, ' '))
        text_take_decimal(line, pid);
    return take_twice(line, mark);
}

/* From --trace-superblocks. */
static bool is_superblock(const struct text_line *line)
{
    return line->end - line->start > 3 && memcmp(line->start, "SB ", 3) == 0;
}

static bool is_lackeys(struct text_line *line)
{
    struct text_line copy = *line;
    struct entry entry;
    uint32_t pid;
    return parse_entry(line, &entry) || parse_message(&copy, &pid);
}

bool lackey_is_in(const struct input *input)
{
    return text_has_line(input, is_lackeys);
}

static int take_message(struct reader *reader, struct lackey *lackey, const struct text_line *rest,
                        uint32_t pid)
{
    static const char banner[] = "Lackey, an example";
    bool is_first = !lackey->pid && !reader->count && !reader->progress.records;
    lackey->has_banner |= !!memmem(rest->at, rest->end - rest->at, banner, strlen(banner));
    lackey->has_several_pids |= lackey->pid && pid != lackey->pid;
    lackey->ends_with_message = true;
    lackey->pid = pid;
    return is_first ? feed_switch_thread(reader->feed, (int32_t)pid, (int32_t)pid, reader->error)
                    : 0;
}

static int take_entry(struct reader *reader, const struct entry *entry)
{
    struct feed_record record = {.address = entry->address, .size = entry->size};
    if (entry->letter == 'I' && entry->size > READER_MAX_LENGTH)
        return text_refuse(reader, "is too long for an instruction");
    if (entry->size > FEED_MAX_SIZE)
        return text_refuse(reader, "is too large for an access");
    if (entry->letter == 'M' && reader_add(reader, record))
        return -1;
    record.kind = entry->letter == 'I'   ? FEED_INSTRUCTION
                  : entry->letter == 'L' ? FEED_LOAD
                                         : FEED_STORE;
    return reader_add(reader, record);
}

static int take_line(struct reader *reader, struct text_line *line, void *context)
{
    struct lackey *lackey = context;
    struct entry entry;
    uint32_t pid;
    if (parse_entry(line, &entry)) {
        lackey->ends_with_message = false;
        return take_entry(reader, &entry);
    }
    line->at = line->start;
    if (parse_message(line, &pid))
        return take_message(reader, lackey, line, pid);
    if (is_superblock(line))
        return 0;
    if (line->is_unfinished)
        return text_refuse(reader, "is cut off");
    return text_refuse(reader, "is no line of lackey's (valgrind --log-file keeps a program's "
                               "output out of the trace)");
}

int lackey_read(struct reader *reader, struct input *input)
{
    struct lackey lackey = {0};
    if (text_read(reader, input, take_line, &lackey))
        return -1;
    if (lackey.has_banner && !lackey.ends_with_message && !reader->is_done &&
        feed_note(reader->feed, reader->error,
                  "The trace lacks Valgrind's closing lines, so it may be cut off."))
        return -1;
    if (lackey.has_several_pids)
        return feed_note(reader->feed, reader->error,
                         "The trace mixes several processes, which were analysed as one; "
                         "valgrind --log-file=trace.%%p keeps them apart.");
    return 0;
}
