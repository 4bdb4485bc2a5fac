/* The GPU traces of gs_patterns' NVBit tool: a header, maps from numbers to opcodes and source
 * lines, and a record for each memory instruction that a warp ran. */
#include <inttypes.h>
#include <string.h>

#include "base/intern.h"
#include "import/reader.h"

enum { MAP_COUNT = 3, LANES = 32, MAX_LANE_BYTES = 1024 };
enum { END_OF_KERNEL = -1 }; /* in place of a CTA */

struct header {
    uint64_t map_count, entry_count, record_count;
};

struct map_entry {
    char map[24];
    uint16_t id;
    char text[94];
};

struct warp {
    uint64_t launch;
    int32_t cta[3], warp, opcode, short_opcode, is_load, is_store, size, line;
    uint64_t address, lanes[LANES];
};

_Static_assert(sizeof(struct map_entry) == 120 && sizeof(struct warp) == 312, "as in the file");

struct source_line {
    char file[sizeof((struct map_entry){0}.text) + 1]; /* empty if unknown */
    int32_t line;
};

struct nvbit {
    struct reader *reader;
    struct input *input;
    ARRAY(struct source_line) lines; /* by id */
    ARRAY(bool) is_local;            /* by short opcode: it reaches a thread's stack */
    struct intern placed;            /* the instructions whose lines the feed has */
};

bool nvbit_is_in(const struct input *input)
{
    static const char start[] = "ID_TO_";
    struct header header;
    if (input_available(input) < sizeof header)
        return false;
    memcpy(&header, input->at, sizeof header);
    size_t left = input_available(input) - sizeof header;
    return header.map_count == MAP_COUNT &&
           (!header.entry_count || left < strlen(start) ||
            memcmp(input->at + sizeof header, start, strlen(start)) == 0);
}

/* Leaves the input at the item, so that errors point there. */
static int peek(struct nvbit *nvbit, void *item, size_t size, const char *what, uint64_t index,
                uint64_t count)
{
    if (input_fill(nvbit->input, size)) {
        memcpy(item, nvbit->input->at, size);
        return 0;
    }
    if (input_check_end(nvbit->input, nvbit->reader->error))
        return -1;
    return input_error(nvbit->input, nvbit->reader->error,
                       "the trace is cut off in %s %" PRIu64 " of %" PRIu64, what, index + 1,
                       count);
}

/* The text is FILE:LINE, unless the tool had to cut it short. */
static bool add_line(struct nvbit *nvbit, const struct map_entry *entry)
{
    if (entry->id >= nvbit->lines.count &&
        !array_extend(&nvbit->lines, entry->id + 1 - nvbit->lines.count))
        return false;
    struct source_line *line = &nvbit->lines.items[entry->id];
    *line = (struct source_line){0};
    memcpy(line->file, entry->text, sizeof entry->text);
    char *colon = strrchr(line->file, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (digits > 0 && digits < 10 && !colon[1 + digits]) {
        line->line = (int32_t)strtol(colon + 1, NULL, 10);
        *colon = '\0';
    }
    return true;
}

/* A field need not end with a zero byte. */
#define is_text(field, text) (strncmp(field, text, sizeof(field)) == 0)

static bool add_short_opcode(struct nvbit *nvbit, const struct map_entry *entry)
{
    if (entry->id >= nvbit->is_local.count &&
        !array_extend(&nvbit->is_local, entry->id + 1 - nvbit->is_local.count))
        return false;
    nvbit->is_local.items[entry->id] = is_text(entry->text, "LDL") || is_text(entry->text, "STL");
    return true;
}

static int take_entry(struct nvbit *nvbit, const struct map_entry *entry)
{
    struct error *error = nvbit->reader->error;
    if (is_text(entry->map, "ID_TO_LINE"))
        return add_line(nvbit, entry) ? 0 : error_no_memory(error);
    if (is_text(entry->map, "ID_TO_OPCODE_SHORT"))
        return add_short_opcode(nvbit, entry) ? 0 : error_no_memory(error);
    if (is_text(entry->map, "ID_TO_OPCODE"))
        return 0;
    return input_error(nvbit->input, error, "the trace is corrupt: an entry of no known map");
}

static int place_instruction(struct nvbit *nvbit, const struct warp *warp)
{
    size_t id = (uint32_t)warp->line; /* -1 for none */
    if (!nvbit->lines.items || id >= nvbit->lines.count || !nvbit->lines.items[id].file[0])
        return 0;
    const struct source_line *line = &nvbit->lines.items[id];
    size_t known = intern_count(&nvbit->placed);
    int32_t number = intern_add(&nvbit->placed, &warp->address, sizeof warp->address);
    if (number < 0)
        return error_no_memory(nvbit->reader->error);
    if ((size_t)number < known)
        return 0;
    return feed_set_line(nvbit->reader->feed, warp->address, line->file, line->line,
                         nvbit->reader->error);
}

/* The tool writes 0 for a lane that is inactive. */
static int add_lanes(struct nvbit *nvbit, const struct warp *warp, enum feed_kind kind)
{
    bool is_local = nvbit->is_local.items && (uint32_t)warp->short_opcode < nvbit->is_local.count &&
                    nvbit->is_local.items[warp->short_opcode];
    struct feed_record record = {
        .size = warp->size, .kind = kind, .traits = FEED_LANE | (is_local ? FEED_STACK : 0)};
    for (int lane = 0; lane < LANES; lane++)
        if ((record.address = warp->lanes[lane]) && reader_add(nvbit->reader, record))
            return -1;
    return 0;
}

static int take_warp(struct nvbit *nvbit, const struct warp *warp)
{
    struct reader *reader = nvbit->reader;
    if (warp->cta[0] == END_OF_KERNEL)
        return 0;
    if ((uint32_t)(warp->is_load | warp->is_store) != 1)
        return input_error(nvbit->input, reader->error,
                           "the trace is corrupt: a record is neither a load nor a store");
    if ((uint32_t)warp->size > MAX_LANE_BYTES)
        return input_error(nvbit->input, reader->error,
                           "the trace is corrupt: an access of %" PRId32 " bytes", warp->size);
    struct feed_record instruction = {.address = warp->address, .kind = FEED_INSTRUCTION};
    bool has_failed = place_instruction(nvbit, warp) || reader_add(reader, instruction) ||
                      (warp->is_load && add_lanes(nvbit, warp, FEED_LOAD)) ||
                      (warp->is_store && add_lanes(nvbit, warp, FEED_STORE));
    return has_failed ? -1 : 0;
}

static int read_body(struct nvbit *nvbit, const struct header *header)
{
    struct input *input = nvbit->input;
    struct map_entry entry;
    struct warp warp;
    for (uint64_t i = 0; i < header->entry_count; i++, input->at += sizeof entry)
        if (peek(nvbit, &entry, sizeof entry, "map entry", i, header->entry_count) ||
            take_entry(nvbit, &entry))
            return -1;
    for (uint64_t i = 0; i < header->record_count; i++, input->at += sizeof warp) {
        if (nvbit->reader->is_done)
            return 0;
        if (peek(nvbit, &warp, sizeof warp, "record", i, header->record_count) ||
            take_warp(nvbit, &warp))
            return -1;
    }
    if (input_fill(input, 1))
        return input_error(input, nvbit->reader->error,
                           "the trace is corrupt: it goes on after the %" PRIu64
                           " records that its header announces",
                           header->record_count);
    return input_check_end(input, nvbit->reader->error);
}

int nvbit_read(struct reader *reader, struct input *input)
{
    struct nvbit nvbit = {.reader = reader, .input = input};
    struct header header;
    if (peek(&nvbit, &header, sizeof header, "header", 0, 1))
        return -1;
    if (header.map_count != MAP_COUNT)
        return input_error(input, reader->error,
                           "this is no NVBit trace: it has %" PRIu64 " maps, not %d",
                           header.map_count, MAP_COUNT);
    input->at += sizeof header;
    feed_set_gaps(reader->feed, FEED_LACKS_INSTRUCTIONS);
    int result = read_body(&nvbit, &header);
    array_free(&nvbit.lines);
    array_free(&nvbit.is_local);
    intern_free(&nvbit.placed);
    return result;
}
