/* The records of gs_patterns' Pin tools: those of drmemtrace, with or without a header. */
#include "import/entries.h"

/* With no header to go by, the first records must make sense, and one must be an instruction. */
bool pin_is_in(const struct input *input)
{
    for (const uint8_t *at = input->at; input->end - at >= ENTRY_BYTES; at += ENTRY_BYTES) {
        struct entry entry = entry_at(at, ENTRY_BYTES);
        if (entry.type >= ENTRY_TYPE_COUNT)
            return false;
        if (entry.type == ENTRY_HEADER && !entry.size)
            return true;
        if ((entry.type >= ENTRY_INSTRUCTION && entry.type <= ENTRY_RETURN) ||
            entry.type == ENTRY_MAYBE_REPEAT)
            return entry.size <= READER_MAX_LENGTH;
    }
    return false;
}

int pin_read(struct reader *reader, struct input *input)
{
    struct entries entries = {
        .reader = reader, .input = input, .width = ENTRY_BYTES, .is_pin = true};
    int result = entries_read(&entries, UINT64_MAX);
    entries_free(&entries);
    return result;
}
