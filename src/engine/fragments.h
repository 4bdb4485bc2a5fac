/* Fragments and the links between them.
 *
 * A fragment is the translation of a straight run of guest code, entered only at its top. It is
 * left through exits. An exit is at first a jump to a stub that calls the engine, which then links
 * it: points it straight at the target's fragment. Links are the only way into a fragment, so
 * undoing them takes it out of use without stopping other threads. */
#pragma once

#include "engine/thread.h"
#include "stream/segment.h"

struct fragment {
    uint64_t pc;
    struct place place;
    const uint8_t *source; /* a copy of the guest's bytes */
    const uint8_t *code;
    uint32_t era;
    uint16_t size;
    uint8_t stage;
    bool is_checked; /* compares the guest's bytes with `source` on every entry */
    bool is_live, is_discarded, is_on_page_list;
    struct exit *incoming;
    struct fragment *older, *next_on_page;
};

enum exit_kind {
    EXIT_LINK,
    EXIT_LOOP, /* a branch back into its own fragment, with a register on loan */
    EXIT_INDIRECT,
    EXIT_RETURN, /* its target is where the return is, or 0 if any return may use it */
    EXIT_SYSCALL,
    EXIT_STALE, /* a checked fragment found other bytes */
    EXIT_REGION,
    EXIT_RING, /* it needs room, or a turn */
    EXIT_FUEL,
};

struct exit {
    uint64_t target;
    uint8_t kind, stage;
    bool is_linked;
    uint32_t jump, stub, loop_head; /* offsets in the cache */
    struct exit *next_incoming;
    union {
        struct fragment *owner;    /* EXIT_LOOP, EXIT_STALE */
        uint16_t argument_bytes;   /* EXIT_RETURN: what it pops after the address */
        struct site *site;         /* EXIT_INDIRECT */
        const struct point *point; /* EXIT_SYSCALL: the state before the call */
    };
};

/* Numbers start from 1. */
uint32_t exit_add(struct exit exit);
struct exit *exit_numbered(uint32_t number);

/* Emits, in the cold area, the code that leaves the cache by that exit. */
const uint8_t *emit_stub(uint32_t exit);
/* Emits a jump, or a branch on an x86 condition, to guest code. */
void emit_link(int condition, uint64_t target, enum stage stage);
void exit_link(struct exit *exit, struct fragment *target);

/* A live fragment with no code yet. */
struct fragment *fragment_add(uint64_t pc, enum stage stage, const uint8_t *source, size_t size,
                              bool is_checked);
/* The live fragment, or NULL. */
struct fragment *fragment_find(uint64_t pc, enum stage stage);
/* Brings back an invalidated fragment if the guest's code is the same again. */
struct fragment *fragment_revive(uint64_t pc, enum stage stage);

void fragment_invalidate(struct fragment *fragment);
void fragments_invalidate(uint64_t start, uint64_t end);
/* Invalidates for good whatever covers the address. */
void fragments_discard_at(uint64_t address);
/* The same for all. */
void fragments_start_era(void);
