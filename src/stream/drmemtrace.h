/* The record of DynamoRIO's drmemtrace, which gs_patterns' Pin tools write too. */
#pragma once

#include <stdint.h>
#include <string.h>

enum entry_type {
    ENTRY_LOAD = 0,
    ENTRY_STORE = 1,
    ENTRY_INSTRUCTION = 10,
    ENTRY_JUMP = 11,
    ENTRY_INDIRECT_JUMP = 12,
    ENTRY_BRANCH = 13,
    ENTRY_CALL = 14,
    ENTRY_INDIRECT_CALL = 15,
    ENTRY_RETURN = 16,
    ENTRY_BUNDLE = 17,
    ENTRY_THREAD = 22,
    ENTRY_THREAD_EXIT = 23,
    ENTRY_PROCESS = 24,
    ENTRY_HEADER = 25,
    ENTRY_FOOTER = 26,
    ENTRY_MARKER = 28,
    ENTRY_REPEAT = 29,       /* a later element of a `rep` */
    ENTRY_MAYBE_REPEAT = 30, /* that, if it has the address of the instruction before it */
    ENTRY_SYSENTER = 31,
    ENTRY_ENCODING = 47,
    ENTRY_BRANCH_TAKEN = 48,
    ENTRY_BRANCH_NOT_TAKEN = 49,
    ENTRY_TYPE_COUNT = 50, /* the types not named here are prefetches and cache flushes */
};

/* In a marker's `size`. */
enum entry_marker {
    MARKER_SIGNAL = 0,
    MARKER_SIGNAL_RETURN = 1,
    MARKER_TIMESTAMP = 2,
    MARKER_CPU = 3,
    MARKER_FILE_FLAGS = 9,
    MARKER_LINE_BYTES = 10,
    MARKER_VERSION = 12,
    MARKER_RSEQ_ABORT = 13,
    MARKER_PAGE_BYTES = 18,
    MARKER_CHUNK_INSTRUCTIONS = 20,
    MARKER_CHUNK_END = 21,
    MARKER_RECORD_ORDINAL = 22,
    MARKER_BRANCH_TARGET = 29,
    MARKER_UNCOMPLETED = 41,
};

enum entry_file_flags {
    FILE_FILTERED = 0x1,
    FILE_INSTRUCTIONS_ONLY = 0x4,
    FILE_AARCH64 = 0x8,
    FILE_ARM32 = 0x10,
    FILE_X86_32 = 0x20,
    FILE_X86_64 = 0x40,
    FILE_INSTRUCTIONS_FILTERED = 0x80,
    FILE_DATA_FILTERED = 0x100,
    FILE_ENCODINGS = 0x200,
    FILE_FILTERED_AT_FIRST = 0x2000,
    FILE_SYNTHETIC_ISA = 0x20000,

    FILE_INCOMPLETE =
        FILE_FILTERED | FILE_INSTRUCTIONS_FILTERED | FILE_DATA_FILTERED | FILE_FILTERED_AT_FIRST,
    FILE_OTHER_ISA = FILE_AARCH64 | FILE_ARM32 | FILE_X86_32 | FILE_SYNTHETIC_ISA,
};

enum { PIN_VERSION = 1, NEWEST_VERSION = 7 };
enum { ENTRY_BYTES = 12, NARROW_ENTRY_BYTES = 8 }; /* from 64-bit and 32-bit tracers */

struct entry {
    uint16_t type, size;
    uint64_t value;
};

static inline struct entry entry_at(const uint8_t *bytes, size_t width)
{
    struct entry entry = {0};
    memcpy(&entry.type, bytes, 2);
    memcpy(&entry.size, bytes + 2, 2);
    if (width == ENTRY_BYTES)
        memcpy(&entry.value, bytes + 4, 8);
    else
        memcpy(&entry.value, bytes + 4, 4);
    return entry;
}
