#include "engine/fragments.h"

#include <string.h>

#include "engine/emit.h"
#include "engine/guest_memory.h"
#include "engine/hooks.h"
#include "engine/mappings.h"

/* How many old versions of the code at one address can come back. More would make a JIT that never
 * repeats itself quadratic. */
enum { REVIVABLE_VERSIONS = 8 };

static struct lane fragments, exits, sources;
static struct table newest_by_pc; /* a live fragment is the newest of its address and stage */
static struct table first_by_page;
static uint32_t era;

uint32_t exit_add(struct exit exit)
{
    *LANE_PUSH(exits, struct exit) = exit;
    return LANE_COUNT(exits, struct exit);
}

struct exit *exit_numbered(uint32_t number)
{
    return LANE_ITEMS(exits, struct exit) + number - 1;
}

const uint8_t *emit_stub(uint32_t exit)
{
    const uint8_t *stub = cache.cold.at;
    emit_store_u32(&cache.cold, AT_FIELD(exit), exit);
    emit_jump_through(&cache.cold, AT_FIELD(enter_engine));
    return stub;
}

void emit_link(int condition, uint64_t target, enum stage stage)
{
    uint32_t number = exit_add((struct exit){.target = target, .kind = EXIT_LINK, .stage = stage});
    struct exit *exit = exit_numbered(number);
    const uint8_t *stub = emit_stub(number);
    exit->stub = cache_offset(stub);
    exit->jump = cache_offset(emit_patchable_jump(&cache.hot, condition, stub));
    struct fragment *known = fragment_find(target, hooks_next_stage(place_of(target), stage));
    if (known)
        exit_link(exit, known);
}

void exit_link(struct exit *exit, struct fragment *target)
{
    bool is_loop = exit->kind == EXIT_LOOP;
    if (exit->is_linked || (is_loop && target != exit->owner))
        return;
    exit->is_linked = true;
    exit->next_incoming = target->incoming;
    target->incoming = exit;
    emit_retarget(cache_address(exit->jump),
                  is_loop ? cache_address(exit->loop_head) : target->code);
}

static void make_live(struct fragment *fragment)
{
    uint64_t *newest = table_slot(&newest_by_pc, fragment->pc, fragment->stage);
    fragment->older = (struct fragment *)*newest;
    *newest = (uint64_t)fragment;
    fragment->is_live = true;
    mapping_at(fragment->pc)->has_translations = true;
    mapping_at(fragment->pc + fragment->size - 1)->has_translations = true;
    if (!fragment->is_on_page_list) {
        uint64_t *first = table_slot(&first_by_page, fragment->pc / PAGE, 0);
        fragment->next_on_page = (struct fragment *)*first;
        *first = (uint64_t)fragment;
        fragment->is_on_page_list = true;
    }
}

struct fragment *fragment_add(uint64_t pc, enum stage stage, const uint8_t *source, size_t size,
                              bool is_checked)
{
    struct fragment *fragment = LANE_PUSH(fragments, struct fragment);
    *fragment = (struct fragment){.pc = pc,
                                  .place = place_of(pc),
                                  .source = memcpy(lane_extend(&sources, size), source, size),
                                  .code = cache.hot.at,
                                  .era = era,
                                  .size = size,
                                  .stage = stage,
                                  .is_checked = is_checked};
    make_live(fragment);
    return fragment;
}

struct fragment *fragment_find(uint64_t pc, enum stage stage)
{
    struct fragment *newest = (struct fragment *)table_get(&newest_by_pc, pc, stage);
    return newest && newest->is_live ? newest : NULL;
}

static bool fits_guest_code(const struct fragment *fragment)
{
    const struct mapping *mapping = mapping_at(fragment->pc);
    return !fragment->is_discarded && fragment->era == era && mapping && mapping->is_executable &&
           fragment->pc + fragment->size <= mapping->end &&
           fragment->is_checked == mapping_is_volatile(mapping) &&
           places_are_equal(place_of(fragment->pc), fragment->place) &&
           guest_can_read(fragment->pc, fragment->size) &&
           memcmp((const void *)fragment->pc, fragment->source, fragment->size) == 0;
}

struct fragment *fragment_revive(uint64_t pc, enum stage stage)
{
    struct fragment **link = (struct fragment **)table_slot(&newest_by_pc, pc, stage);
    for (int age = 0; *link && age < REVIVABLE_VERSIONS; age++, link = &(*link)->older) {
        struct fragment *fragment = *link;
        if (fits_guest_code(fragment)) {
            *link = fragment->older;
            make_live(fragment);
            return fragment;
        }
    }
    return NULL;
}

void fragment_invalidate(struct fragment *fragment)
{
    for (struct exit *exit = fragment->incoming; exit; exit = exit->next_incoming) {
        emit_retarget(cache_address(exit->jump), cache_address(exit->stub));
        exit->is_linked = false;
    }
    fragment->incoming = NULL;
    fragment->is_live = false;
}

static void invalidate_range(uint64_t start, uint64_t end, bool discard)
{
    /* A fragment is listed under its first page and is shorter than a page. */
    for (uint64_t page = start / PAGE - (start >= PAGE); page * PAGE < end; page++) {
        if (!table_get(&first_by_page, page, 0))
            continue;
        struct fragment **link = (struct fragment **)table_slot(&first_by_page, page, 0);
        for (struct fragment *fragment; (fragment = *link);) {
            if (fragment->pc >= end || fragment->pc + fragment->size <= start) {
                link = &fragment->next_on_page;
                continue;
            }
            fragment_invalidate(fragment);
            fragment->is_discarded |= discard;
            fragment->is_on_page_list = false;
            *link = fragment->next_on_page;
        }
    }
}

void fragments_invalidate(uint64_t start, uint64_t end)
{
    invalidate_range(start, end, false);
}

void fragments_discard_at(uint64_t address)
{
    invalidate_range(address, address + 1, true);
}

void fragments_start_era(void)
{
    era++;
    for (size_t i = 0; i < LANE_COUNT(fragments, struct fragment); i++)
        fragment_invalidate(LANE_ITEMS(fragments, struct fragment) + i);
}
