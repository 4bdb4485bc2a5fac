#include "engine/regions.h"

#include <string.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/hooks.h"
#include "engine/mappings.h"
#include "engine/notices.h"
#include "engine/record.h"
#include "engine/rings.h"
#include "engine/shares.h"
#include "engine/signals.h"
#include "engine/slices.h"

enum { MAX_NAME_BYTES = RINGS_MAX_NAME_BYTES, MAX_OPEN_NAMES = 256, NO_PATTERN = RINGS_NO_PATTERN };

struct name {
    uint64_t depth; /* begins less ends */
    int32_t pattern;
    bool has_unmatched_end;
    char text[MAX_NAME_BYTES + 1];
};

struct region {
    uint32_t number, entries_counter;
};

static struct lane names, regions;
static struct table names_by_hash, regions_by_parent, call_counters;
static uint32_t open_names[MAX_OPEN_NAMES], open_count;

#define NAMES LANE_ITEMS(names, struct name)

static uint32_t name_number(int32_t pattern, const char *text)
{
    uint64_t hash = pattern;
    for (const char *at = text; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
    for (uint64_t attempt = 0;; attempt++) {
        uint64_t *slot = table_slot(&names_by_hash, hash, attempt);
        if (!*slot) {
            struct name *name = LANE_PUSH(names, struct name);
            name->pattern = pattern;
            memcpy(name->text, text, strlen(text) + 1);
            *slot = LANE_COUNT(names, struct name);
        }
        if (NAMES[*slot - 1].pattern == pattern && strcmp(NAMES[*slot - 1].text, text) == 0)
            return *slot - 1;
    }
}

uint32_t regions_count(void)
{
    return LANE_COUNT(regions, struct region);
}

static const struct region *region_inside(uint32_t parent, uint32_t name)
{
    struct region **slot = (struct region **)table_slot(&regions_by_parent, parent, name);
    if (!*slot) {
        struct region *region = *slot = LANE_PUSH(regions, struct region);
        struct record_region record = {parent, NAMES[name].pattern};
        record_append(RECORD_REGION, &record, sizeof record, NAMES[name].text,
                      strlen(NAMES[name].text));
        record.region = region->number = regions_count();
        region->entries_counter =
            record_counter(RECORD_REGION_ENTRIES, &record, sizeof record, NULL, 0);
    }
    return *slot;
}

static uint32_t present_state(void)
{
    return record_header()->state;
}

static void change_state(uint32_t state)
{
    if (state == present_state())
        return;
    shares_settle(present_state());
    record_header()->state = state;
}

static void tell(struct thread *thread, enum region_change change, const struct name *name)
{
    struct message_region message = {change, name ? name->pattern : NO_PATTERN};
    rings_tell(MESSAGE_REGION, thread, &message, sizeof message, name ? name->text : NULL,
               name ? strlen(name->text) : 0);
}

void regions_tell_present(struct thread *thread)
{
    for (uint32_t i = 0; i < open_count; i++)
        tell(thread, REGION_OPENS, &NAMES[open_names[i]]);
    if (STATE_IS_OFF(present_state()))
        tell(thread, COUNTING_STOPS, NULL);
}

static void begin(struct thread *thread, uint32_t name)
{
    if (NAMES[name].depth++)
        return;
    static bool has_noted_overflow;
    if (open_count == MAX_OPEN_NAMES) {
        if (!has_noted_overflow)
            record_note("regions begun while %d were open are ignored, starting with \"%s\"",
                        MAX_OPEN_NAMES, NAMES[name].text);
        has_noted_overflow = true;
        return;
    }
    open_names[open_count++] = name;
    const struct region *region = region_inside(STATE_REGION(present_state()), name);
    change_state(STATE_OF(region->number, STATE_IS_OFF(present_state())));
    thread_counters(thread)[region->entries_counter]++;
    tell(thread, REGION_OPENS, &NAMES[name]);
    slices_region_changed(thread, NAMES[name].pattern, NAMES[name].text, true);
}

static void end(struct thread *thread, uint32_t name)
{
    if (!NAMES[name].depth) {
        if (!NAMES[name].has_unmatched_end)
            record_note("region \"%s\" was ended while it was not open", NAMES[name].text);
        NAMES[name].has_unmatched_end = true;
        return;
    }
    if (--NAMES[name].depth)
        return;
    uint32_t kept = 0, region = 0;
    for (uint32_t i = 0; i < open_count; i++) {
        if (open_names[i] != name) {
            region = region_inside(region, open_names[i])->number;
            open_names[kept++] = open_names[i];
        }
    }
    if (kept == open_count) /* it was one too many to open */
        return;
    open_count = kept;
    change_state(STATE_OF(region, STATE_IS_OFF(present_state())));
    tell(thread, REGION_CLOSES, &NAMES[name]);
    slices_region_changed(thread, NAMES[name].pattern, NAMES[name].text, false);
}

static void set_counting(struct thread *thread, bool is_off)
{
    change_state(STATE_OF(STATE_REGION(present_state()), is_off));
    tell(thread, is_off ? COUNTING_STOPS : COUNTING_STARTS, NULL);
}

static long tag(struct thread *thread, const char *text, uint64_t data_address)
{
    struct {
        uint64_t address, bytes;
    } data;
    if (!guest_read(&data, data_address, sizeof data))
        return -EFAULT;
    notices_tag(thread, data.address, data.bytes, text);
    return 0;
}

long regions_marker(struct thread *thread)
{
    uint64_t operation = syscall_argument(thread, 1);
    uint64_t name = syscall_argument(thread, 2), length = syscall_argument(thread, 3);
    if (operation == MARKER_INSTRUMENTED) {
        record_note("%s has code built by sonde cc, whose counters' own instructions are counted "
                    "too; run it by itself for a profile of its IR",
                    engine.program_path);
        return 0;
    }
    if (operation == MARKER_COUNTING_ON || operation == MARKER_COUNTING_OFF)
        set_counting(thread, operation == MARKER_COUNTING_OFF);
    if (operation != MARKER_BEGIN && operation != MARKER_END && operation != MARKER_TAG)
        return operation <= MARKER_COUNTING_OFF ? 0 : -EINVAL;

    char text[MAX_NAME_BYTES + 1] = "";
    long bytes = guest_string_length(name, length < MAX_NAME_BYTES ? length : MAX_NAME_BYTES);
    if (bytes < 0)
        return bytes;
    memcpy(text, (const void *)name, bytes);
    if (operation == MARKER_TAG)
        return tag(thread, text, syscall_argument(thread, 4));
    if (operation == MARKER_BEGIN)
        begin(thread, name_number(NO_PATTERN, text));
    else
        end(thread, name_number(NO_PATTERN, text));
    return 0;
}

static void count_call(struct thread *thread, enum record_type type)
{
    struct record_call call = {place_of(thread->pc)};
    uint64_t *counter =
        table_slot(&call_counters, call.entry.offset, call.entry.module << 8 | type);
    if (!*counter)
        *counter = record_counter(type, &call, sizeof call, NULL, 0);
    thread_counters(thread)[*counter]++;
}

static uint64_t innermost_entry_sp(const struct thread *thread)
{
    uint32_t count = thread->open_function_count;
    return count ? thread->open_functions[count - 1].entry_sp : NO_OPEN_FUNCTION;
}

static void watch_innermost_function(struct thread *thread)
{
    uint64_t region = innermost_entry_sp(thread), allocator = thread->allocation.entry_sp;
    thread->not_region_top = ~(allocator && allocator < region ? allocator : region);
}

static void open_function(struct thread *thread, uint32_t name)
{
    for (uint32_t i = 0; i < thread->open_function_count; i++)
        if (thread->open_functions[i].name == name)
            return;
    thread->open_functions[thread->open_function_count++] =
        (struct open_function){thread->registers[RSP], name};

    bool opens = !NAMES[name].depth;
    if (opens)
        count_call(thread, RECORD_CALL_LEAVES);
    begin(thread, name);
    if (opens)
        count_call(thread, RECORD_CALL_ARRIVES);
}

/* There is no hook if another thread has just unmapped the function. */
void regions_enter_function(struct thread *thread, const struct hook *hook)
{
    bool has_entered_allocator = false; /* one function may have two names */
    for (; hook; hook = hook_after(hook)) {
        if (hook->action == HOOK_REGION)
            open_function(thread, name_number(hook->pattern, ""));
        else if (!has_entered_allocator)
            notices_enter_allocator(thread, hook->pattern);
        has_entered_allocator |= hook->action == HOOK_ALLOCATOR;
    }
    watch_innermost_function(thread);
}

static void leave_innermost_function(struct thread *thread)
{
    end(thread, thread->open_functions[--thread->open_function_count].name);
}

/* A handler on the alternate stack is inside the function, wherever that stack lies. */
static bool has_left(const struct thread *thread, uint64_t entry_sp)
{
    uint64_t sp = thread->registers[RSP];
    return sp > entry_sp && (!signals_on_alternate_stack(thread, sp) ||
                             signals_on_alternate_stack(thread, entry_sp));
}

void regions_leave_functions(struct thread *thread)
{
    if (thread->allocation.entry_sp && has_left(thread, thread->allocation.entry_sp))
        notices_leave_allocator(thread);
    while (thread->open_function_count && has_left(thread, innermost_entry_sp(thread)))
        leave_innermost_function(thread);
    watch_innermost_function(thread);
}

void regions_leave_all_functions(struct thread *thread)
{
    while (thread->open_function_count)
        leave_innermost_function(thread);
}
