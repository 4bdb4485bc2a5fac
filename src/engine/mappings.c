#include "engine/mappings.h"

#include <string.h>
#include <sys/mman.h>

#include "engine/fragments.h"
#include "engine/hooks.h"
#include "engine/indirect.h"
#include "engine/notices.h"
#include "engine/proc_self.h"
#include "engine/record.h"
#include "engine/supervisor.h"

static struct lane list; /* sorted and disjoint */
static bool all_are_volatile;
static _Atomic bool fork_loses_pages;

#define MAPPINGS LANE_ITEMS(list, struct mapping)
#define MAPPING_COUNT LANE_COUNT(list, struct mapping)

static size_t first_ending_after(uint64_t address)
{
    size_t low = 0, high = MAPPING_COUNT;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (MAPPINGS[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct mapping *mapping_at(uint64_t address)
{
    size_t i = first_ending_after(address);
    return i < MAPPING_COUNT && MAPPINGS[i].start <= address ? &MAPPINGS[i] : NULL;
}

struct place place_of(uint64_t address)
{
    const struct mapping *mapping = mapping_at(address);
    if (!mapping || mapping->module == ANONYMOUS_MODULE)
        return (struct place){ANONYMOUS_MODULE, address};
    return (struct place){mapping->module, address - mapping->bias};
}

bool mapping_is_volatile(const struct mapping *mapping)
{
    return mapping->is_writable || mapping->is_shared || all_are_volatile;
}

static void insert_at(size_t i, struct mapping mapping)
{
    size_t moved = MAPPING_COUNT - i;
    LANE_PUSH(list, struct mapping);
    memmove(&MAPPINGS[i + 1], &MAPPINGS[i], moved * sizeof mapping);
    MAPPINGS[i] = mapping;
}

static void delete_between(size_t first, size_t end)
{
    if (first == end)
        return;
    memmove(&MAPPINGS[first], &MAPPINGS[end], (MAPPING_COUNT - end) * sizeof(struct mapping));
    list.used -= (end - first) * sizeof(struct mapping);
}

/* Ensures that no mapping straddles `address`, and returns the first one from there on. */
static size_t split_at(uint64_t address)
{
    size_t i = first_ending_after(address);
    if (i == MAPPING_COUNT || MAPPINGS[i].start >= address)
        return i;
    insert_at(i, MAPPINGS[i]);
    MAPPINGS[i].end = MAPPINGS[i + 1].start = address;
    return i + 1;
}

static bool continues(const struct mapping *low, const struct mapping *high)
{
    return low->end == high->start && low->module == high->module && low->bias == high->bias &&
           low->is_executable == high->is_executable && low->is_writable == high->is_writable &&
           low->is_shared == high->is_shared;
}

/* Rejoins what has become alike, or a JIT that flips single pages would shred the list. */
static void join_around(uint64_t start, uint64_t end)
{
    size_t i = first_ending_after(start ? start - 1 : 0);
    while (i + 1 < MAPPING_COUNT && MAPPINGS[i].end <= end) {
        if (continues(&MAPPINGS[i], &MAPPINGS[i + 1])) {
            MAPPINGS[i].end = MAPPINGS[i + 1].end;
            MAPPINGS[i].has_translations |= MAPPINGS[i + 1].has_translations;
            delete_between(i + 1, i + 2);
        } else {
            i++;
        }
    }
}

void mappings_contents_changed(uint64_t start, uint64_t end)
{
    for (size_t i = first_ending_after(start); i < MAPPING_COUNT && MAPPINGS[i].start < end; i++)
        if (MAPPINGS[i].has_translations)
            fragments_invalidate(start > MAPPINGS[i].start ? start : MAPPINGS[i].start,
                                 end < MAPPINGS[i].end ? end : MAPPINGS[i].end);
}

void mappings_remove(uint64_t start, uint64_t end)
{
    mappings_contents_changed(start, end);
    size_t first = split_at(start);
    size_t last = split_at(end);
    for (size_t i = first; i < last; i++)
        if (MAPPINGS[i].module != ANONYMOUS_MODULE && MAPPINGS[i].has_translations)
            indirect_forget_targets(MAPPINGS[i].start, MAPPINGS[i].end);
    delete_between(first, last);
}

static void replace(struct mapping mapping)
{
    mappings_remove(mapping.start, mapping.end);
    if (mapping.module != ANONYMOUS_MODULE)
        indirect_forget_targets(mapping.start, mapping.end);
    insert_at(first_ending_after(mapping.start), mapping);
    notices_module(thread_current(), &mapping);
    join_around(mapping.start, mapping.end);
}

/* The supervisor has the file open by the time it answers, so the guest may delete it. */
static uint64_t announce_module(enum request_type type, int fd)
{
    if (record_image() == NO_IMAGE)
        return ANONYMOUS_MODULE;
    const struct reply *reply = supervisor_ask(&(struct request){.type = type}, fd, NULL);
    if (!reply) {
        record_header()->lost_modules++;
        return ANONYMOUS_MODULE;
    }
    proc_self_note_module(fd, reply->held_path);
    for (uint32_t i = 0; i < reply->hook_count; i++)
        hooks_add(reply->number, &reply->hooks[i]);
    return reply->number;
}

void mappings_add(uint64_t start, uint64_t end, int protection, bool is_shared, int fd,
                  uint64_t offset)
{
    struct mapping mapping = {.start = start,
                              .end = end,
                              .is_executable = protection & PROT_EXEC,
                              .is_writable = protection & PROT_WRITE,
                              .is_shared = is_shared};
    if (mapping.is_executable && fd >= 0)
        mapping.module = announce_module(REQUEST_MODULE, fd);
    if (mapping.module != ANONYMOUS_MODULE)
        mapping.bias = start - offset;
    if (mapping.is_executable || is_shared)
        replace(mapping);
    else
        mappings_remove(start, end);
}

void mappings_add_vdso(uint64_t start, uint64_t end)
{
    replace((struct mapping){.start = start,
                             .end = end,
                             .module = announce_module(REQUEST_VDSO, -1),
                             .bias = start,
                             .is_executable = true});
}

void mappings_protect(uint64_t start, uint64_t end, int protection)
{
    mappings_contents_changed(start, end);
    split_at(end);
    uint64_t at = start;
    for (size_t i = split_at(start); at < end; i++) {
        uint64_t next = i < MAPPING_COUNT && MAPPINGS[i].start < end ? MAPPINGS[i].start : end;
        if (at < next && protection & PROT_EXEC)
            insert_at(i, (struct mapping){.start = at, .end = next});
        else if (next == end)
            break;
        MAPPINGS[i].is_executable = protection & PROT_EXEC;
        MAPPINGS[i].is_writable = protection & PROT_WRITE;
        at = MAPPINGS[i].end;
    }
    join_around(start, end);
}

void mappings_move(uint64_t from, uint64_t to, uint64_t bytes)
{
    const struct mapping *old = mapping_at(from);
    if (!old) {
        mappings_remove(to, to + bytes);
        return;
    }
    struct mapping moved = *old;
    moved.start = to;
    moved.end = to + bytes;
    if (moved.module != ANONYMOUS_MODULE)
        moved.bias += to - from;
    replace(moved);
}

void mappings_distrust_all(void)
{
    if (!all_are_volatile)
        mappings_contents_changed(0, UINT64_MAX);
    all_are_volatile = true;
}

void mappings_expect_loss_on_fork(void)
{
    fork_loses_pages = true;
}

static void remove_unmapped(uint64_t start, uint64_t end)
{
    if (sys(SYS_msync, start, end - start, MS_ASYNC) == 0)
        return;
    for (uint64_t page = start; page < end; page += PAGE)
        if (sys(SYS_msync, page, PAGE, MS_ASYNC) == -ENOMEM)
            mappings_remove(page, page + PAGE);
}

/* Translations of code that is still the same are revived on their next use. */
void mappings_after_fork(void)
{
    for (size_t i = 0; i < MAPPING_COUNT; i++)
        notices_module(thread_current(), &MAPPINGS[i]);
    if (!fork_loses_pages)
        return;
    mappings_contents_changed(0, UINT64_MAX);
    for (size_t i = 0; i < MAPPING_COUNT;) {
        struct mapping mapping = MAPPINGS[i];
        /* Volatile code is read on every entry, and may be on a stack that has yet to grow. */
        if (mapping.is_executable && !mapping_is_volatile(&mapping))
            remove_unmapped(mapping.start, mapping.end);
        i = first_ending_after(mapping.end);
    }
}
