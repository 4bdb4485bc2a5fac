/* Nearly all records are instructions and accesses, which one table turns into the feed's records
 * without a branch on their type. The loop that does so stops at anything else. */
#include "import/entries.h"

#include <inttypes.h>

/* A record is plain if its size is from 1 to `most`. */
struct plain_type {
    uint16_t kind, flow;
    uint32_t most;
};

#define INSTRUCTION(flow)                                                                          \
    {                                                                                              \
        FEED_INSTRUCTION, FEED_FLOW_##flow, READER_MAX_LENGTH                                      \
    }
#define COMMON_TYPES                                                                               \
    [ENTRY_LOAD] = {FEED_LOAD, 0, UINT16_MAX}, [ENTRY_STORE] = {FEED_STORE, 0, UINT16_MAX},        \
    [ENTRY_JUMP] = INSTRUCTION(JUMP), [ENTRY_INDIRECT_JUMP] = INSTRUCTION(INDIRECT_JUMP),          \
    [ENTRY_BRANCH] = INSTRUCTION(BRANCH), [ENTRY_CALL] = INSTRUCTION(CALL),                        \
    [ENTRY_INDIRECT_CALL] = INSTRUCTION(INDIRECT_CALL), [ENTRY_RETURN] = INSTRUCTION(RETURN),      \
    [ENTRY_SYSENTER] = INSTRUCTION(SYSTEM), [ENTRY_BRANCH_TAKEN] = INSTRUCTION(BRANCH_TAKEN),      \
    [ENTRY_BRANCH_NOT_TAKEN] = INSTRUCTION(BRANCH_NOT_TAKEN),                                      \
    [ENTRY_REPEAT] = {FEED_OWNER, 0, READER_MAX_LENGTH}

static const struct plain_type drmemtrace_types[ENTRY_TYPE_COUNT] = {
    COMMON_TYPES,
    [ENTRY_INSTRUCTION] = INSTRUCTION(NEXT),
};

static const struct plain_type pin_types[ENTRY_TYPE_COUNT] = {
    COMMON_TYPES,
    [ENTRY_INSTRUCTION] = INSTRUCTION(UNKNOWN),
    [ENTRY_MAYBE_REPEAT] = INSTRUCTION(UNKNOWN),
};

static const struct plain_type *types_of(const struct entries *entries)
{
    return entries->is_pin ? pin_types : drmemtrace_types;
}

static inline size_t convert(const uint8_t *bytes, size_t width, size_t count,
                             const struct plain_type *types, struct feed_record *records)
{
    for (size_t i = 0; i < count; i++, bytes += width) {
        struct entry entry = entry_at(bytes, width);
        if (entry.type >= ENTRY_TYPE_COUNT || entry.size - 1u >= types[entry.type].most)
            return i;
        records[i].address = entry.value;
        records[i].size = entry.size;
        memcpy(&records[i].kind, &types[entry.type].kind, 2 * sizeof(uint16_t)); /* and flow */
    }
    return count;
}

/* Returns how many there were. */
static size_t take_plain(struct entries *entries)
{
    struct reader *reader = entries->reader;
    struct input *input = entries->input;
    struct feed_record *records = reader->batch + reader->count;
    size_t count = READER_BATCH - reader->count;
    if (count * entries->width > input_available(input))
        count = input_available(input) / entries->width;
    if (entries->width == ENTRY_BYTES)
        count = convert(input->at, ENTRY_BYTES, count, types_of(entries), records);
    else
        count = convert(input->at, NARROW_ENTRY_BYTES, count, types_of(entries), records);
    input->at += count * entries->width;
    reader->count += count;
    for (size_t i = count; i-- > 0;) {
        if (records[i].kind >= FEED_INSTRUCTION) {
            entries->previous = records[i];
            break;
        }
    }
    return count;
}

#define corrupt(entries, ...)                                                                      \
    input_error((entries)->input, (entries)->reader->error, "the trace is corrupt: " __VA_ARGS__)

static int switch_if_needed(struct entries *entries)
{
    struct reader *reader = entries->reader;
    if (!entries->needs_switch)
        return 0;
    entries->needs_switch = false;
    return reader_flush(reader) ||
           feed_switch_thread(reader->feed, entries->pid, entries->tid, reader->error);
}

static int take_encoding(struct entries *entries, struct entry entry)
{
    if (entries->file_flags & (FILE_OTHER_ISA | FILE_INCOMPLETE))
        return 0;
    if (entry.size > entries->width - 4 ||
        entries->encoding_length + entry.size > sizeof entries->encoding)
        return corrupt(entries, "an encoding is too long");
    memcpy(entries->encoding + entries->encoding_length, &entry.value, entry.size);
    entries->encoding_length += entry.size;
    return 0;
}

static int take_instruction(struct entries *entries, struct feed_record record)
{
    struct reader *reader = entries->reader;
    size_t encoded = entries->encoding_length;
    if (record.size > READER_MAX_LENGTH)
        return corrupt(entries, "an instruction of %" PRIu32 " bytes", record.size);
    if (encoded && record.size && encoded != record.size)
        return corrupt(entries, "an instruction of %" PRIu32 " bytes has an encoding of %zu",
                       record.size, encoded);
    if (switch_if_needed(entries))
        return -1;
    if (encoded &&
        (reader_flush(reader) || feed_set_encoding(reader->feed, record.address, entries->encoding,
                                                   encoded, reader->error)))
        return -1;
    if (!record.size && !entries->is_pin)
        record = (struct feed_record){.address = record.address, .kind = FEED_OWNER};
    entries->encoding_length = 0;
    entries->previous = record;
    return reader_add(reader, record);
}

static struct feed_record plain_instruction(const struct entries *entries, uint64_t address,
                                            uint32_t length)
{
    return (struct feed_record){.address = address,
                                .size = length,
                                .kind = FEED_INSTRUCTION,
                                .flow = types_of(entries)[ENTRY_INSTRUCTION].flow};
}

static int take_bundle(struct entries *entries, struct entry entry)
{
    if (entry.size > entries->width - 4)
        return corrupt(entries, "a bundle of %u instructions", entry.size);
    if (entries->previous.kind < FEED_INSTRUCTION)
        return corrupt(entries, "a bundle follows no instruction");
    for (unsigned i = 0; i < entry.size; i++) {
        uint64_t address = entries->previous.address + entries->previous.size;
        if (take_instruction(entries,
                             plain_instruction(entries, address, entry.value >> 8 * i & 0xff)))
            return -1;
    }
    return 0;
}

static int take_maybe_repeat(struct entries *entries, struct entry entry)
{
    struct feed_record record = plain_instruction(entries, entry.value, entry.size);
    if (entries->previous.kind >= FEED_INSTRUCTION && entries->previous.address == entry.value) {
        record.kind = FEED_OWNER;
        record.flow = 0;
    }
    return take_instruction(entries, record);
}

/* A stream may name a thread's process only once. */
static int take_ids(struct entries *entries, int32_t tid, const int32_t *pid)
{
    int32_t number = intern_add(&entries->tids, &tid, sizeof tid);
    if (number < 0 ||
        ((size_t)number == entries->pids.count && !array_push(&entries->pids, entries->pid)))
        return error_no_memory(entries->reader->error);
    if (pid)
        entries->pids.items[number] = *pid;
    entries->needs_switch |= tid != entries->tid || entries->pids.items[number] != entries->pid;
    entries->tid = tid;
    entries->pid = entries->pids.items[number];
    return 0;
}

static int take_thread_exit(struct entries *entries, int32_t tid)
{
    struct reader *reader = entries->reader;
    if (take_ids(entries, tid, NULL) || switch_if_needed(entries) || reader_flush(reader))
        return -1;
    entries->needs_switch = true;
    return feed_end_thread(reader->feed, reader->error);
}

static int take_signal(struct entries *entries, struct entry entry)
{
    struct reader *reader = entries->reader;
    /* The kernel then only moves the thread elsewhere, and no return follows. */
    if (entries->is_aborting_rseq && entry.size == MARKER_SIGNAL) {
        entries->is_aborting_rseq = false;
        return 0;
    }
    if (switch_if_needed(entries) || reader_flush(reader))
        return -1;
    return entry.size == MARKER_SIGNAL ? feed_enter_signal(reader->feed, entry.value, reader->error)
                                       : feed_leave_signal(reader->feed, reader->error);
}

static int take_marker(struct entries *entries, struct entry entry)
{
    if (entry.size == MARKER_SIGNAL || entry.size == MARKER_SIGNAL_RETURN)
        return entries->is_pin ? 0 : take_signal(entries, entry);
    if (entry.size == MARKER_TIMESTAMP)
        entries->timestamp = entry.value;
    else if (entry.size == MARKER_FILE_FLAGS)
        entries->file_flags = entry.value;
    else if (entry.size == MARKER_RSEQ_ABORT)
        entries->is_aborting_rseq = true;
    return 0;
}

static int take_run_record(struct entries *entries, struct entry entry)
{
    struct plain_type type = types_of(entries)[entry.type];
    struct feed_record record = {
        .address = entry.value, .size = entry.size, .kind = type.kind, .flow = type.flow};
    if (type.kind >= FEED_INSTRUCTION)
        return take_instruction(entries, record);
    return switch_if_needed(entries) || reader_add(entries->reader, record);
}

static int take_entry(struct entries *entries, struct entry entry)
{
    int32_t id = (int32_t)entry.value;
    if (entry.type >= ENTRY_TYPE_COUNT)
        return corrupt(entries, "a record of unknown type %u", entry.type);
    if (types_of(entries)[entry.type].most)
        return take_run_record(entries, entry);
    switch (entry.type) {
    case ENTRY_MAYBE_REPEAT:
        return take_maybe_repeat(entries, entry);
    case ENTRY_BUNDLE:
        return take_bundle(entries, entry);
    case ENTRY_ENCODING:
        return take_encoding(entries, entry);
    case ENTRY_THREAD:
        return take_ids(entries, id, NULL);
    case ENTRY_PROCESS:
        return take_ids(entries, entries->tid, &id);
    case ENTRY_THREAD_EXIT:
        return take_thread_exit(entries, id);
    case ENTRY_MARKER:
        return take_marker(entries, entry);
    default:
        return 0;
    }
}

static int check_end(struct entries *entries)
{
    struct input *input = entries->input;
    struct error *error = entries->reader->error;
    entries->has_ended = true;
    if (input_check_end(input, error))
        return -1;
    if (input_available(input))
        return input_error(input, error,
                           "the trace is cut off: its last record has %zu of %zu bytes",
                           input_available(input), entries->width);
    if (entries->awaits_footer && !entries->is_after_footer)
        return input_error(input, error, "the trace is cut off: it has a header but no footer");
    return 0;
}

static int take_some(struct entries *entries)
{
    struct reader *reader = entries->reader;
    if (!entries->needs_switch && !entries->encoding_length && take_plain(entries)) {
        entries->is_after_footer = false;
        return reader->count == READER_BATCH ? reader_flush(reader) : 0;
    }
    struct entry entry = entry_at(entries->input->at, entries->width);
    if (take_entry(entries, entry))
        return -1;
    entries->awaits_footer |= entry.type == ENTRY_HEADER;
    entries->is_after_footer = entry.type == ENTRY_FOOTER;
    entries->input->at += entries->width;
    return 0;
}

int entries_read(struct entries *entries, uint64_t until)
{
    while (entries->timestamp <= until && !entries->reader->is_done) {
        if (!input_fill(entries->input, entries->width))
            return check_end(entries);
        if (take_some(entries))
            return -1;
    }
    return 0;
}

void entries_free(struct entries *entries)
{
    intern_free(&entries->tids);
    array_free(&entries->pids);
}
