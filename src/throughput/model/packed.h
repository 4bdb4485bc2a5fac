/*
 * The layout of data/x86.tables and data/a64.tables, which tools/tables/ writes and the library
 * uses where they lie. Numbers are little-endian, and offsets count from the start of the file.
 *
 * Forms that cost the same as each other on every core make a family, so a core needs only a cost
 * for each family. x86 costs leave out the memory access, which the cores file describes.
 */
#pragma once

#include <stdint.h>

enum { PACKED_HASH_SLOTS = 1 << 15, PACKED_NONE = 0xffff };

struct packed_header {
    uint32_t form_count, core_count;
    uint32_t forms;   /* struct packed_form, in the order of their keys */
    uint32_t slots;   /* uint16_t: a form or PACKED_NONE, by packed_hash and linear probing */
    uint32_t cores;   /* struct packed_core */
    uint32_t costs;   /* struct packed_cost */
    uint32_t uses;    /* struct packed_use */
    uint32_t strings; /* each ends in a zero byte */
};

struct packed_form {
    uint16_t head, tail; /* strings: the two parts of the key */
    uint16_t family;
    /* x86 only: */
    uint16_t loads : 5, stores : 5; /* a gather or scatter has one for each element */
    uint16_t access : 2;            /* enum access_class */
    uint16_t unfused : 1;           /* the load cannot share the operation's slot */
    uint16_t unused : 3;
};

struct packed_core {
    uint32_t name, ports; /* strings; blanks separate the ports */
    uint32_t pipes;       /* a set of ports */
    uint32_t costs;       /* uint16_t: each family's cost, or PACKED_NONE */
};

struct packed_cost {
    uint16_t latency, slots;
    uint16_t first_use;
    uint8_t use_count, flags;
    uint8_t load_latency, update_latency, accumulator_latency, unused;
};

struct packed_use {
    uint32_t ports;
    uint16_t cycles, role;
};

/* FNV-1a. */
static inline uint32_t packed_hash(const char *key)
{
    uint32_t hash = 2166136261U;
    while (*key)
        hash = (hash ^ (uint8_t)*key++) * 16777619U;
    return (hash ^ hash >> 15) % PACKED_HASH_SLOTS;
}
