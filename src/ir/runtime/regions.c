/* The markers of sonde/region.h, by the rules of docs/regions.md. A region is a path of open names.
 */
#include "ir/runtime/runtime.h"

enum { MAX_OPEN_NAMES = 256 };

struct name {
    uint64_t depth; /* begins less ends */
    bool was_ended_in_vain;
    char text[MAX_NAME_BYTES + 1];
};

static struct {
    struct list names, entry_counters; /* the latter for each region, from region 1 */
    struct map name_numbers, numbers;
    uint32_t open[MAX_OPEN_NAMES], open_count;
    uint64_t slice_entries;
    bool is_in_slice, has_overflowed;
} regions;

static struct name *name_numbered(uint32_t number)
{
    return &LIST_ITEMS(regions.names, struct name)[number - 1];
}

static uint32_t number_of_name(const char *text)
{
    uint64_t hash = 0;
    for (const char *at = text; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
    for (uint32_t rival = 0;; rival++) {
        uint32_t *number = map_slot(&regions.name_numbers, hash, rival);
        if (!*number) {
            memcpy(LIST_PUSH(regions.names, struct name)->text, text, strlen(text) + 1);
            *number = LIST_COUNT(regions.names, struct name);
        }
        if (strcmp(name_numbered(*number)->text, text) == 0)
            return *number;
    }
}

uint32_t regions_count(void)
{
    return LIST_COUNT(regions.entry_counters, uint32_t);
}

static uint32_t region_within(uint32_t parent, uint32_t name)
{
    uint32_t *number = map_slot(&regions.numbers, parent, name);
    if (!*number) {
        struct record_region record = {parent, RINGS_NO_PATTERN};
        segment_append(RECORD_REGION, &record, sizeof record, name_numbered(name)->text);
        *LIST_PUSH(regions.entry_counters, uint32_t) = segment_take_counters(1);
        record.region = *number = regions_count();
        segment_append(RECORD_REGION_ENTRIES, &record, sizeof record, "");
    }
    return *number;
}

static void enter_state(uint32_t region, bool is_off)
{
    if (STATE_OF(region, is_off) == runtime.state)
        return;
    shares_settle();
    segment_set_state(STATE_OF(region, is_off));
}

static void tell_change(enum region_change change, const char *text)
{
    struct message_region message = {change, RINGS_NO_PATTERN};
    stream_tell(MESSAGE_REGION, own.thread, &message, sizeof message, text);
}

static void tell_slice(void)
{
    struct message_slice slice = {.is_over = !regions.is_in_slice};
    stream_tell(MESSAGE_SLICE, own.thread, &slice, sizeof slice, "");
}

/* A child shares its parent's slice. */
void regions_tell_present(void)
{
    for (uint32_t i = 0; i < regions.open_count; i++)
        tell_change(REGION_OPENS, name_numbered(regions.open[i])->text);
    if (STATE_IS_OFF(runtime.state))
        tell_change(COUNTING_STOPS, "");
    if (regions.is_in_slice)
        tell_slice();
}

static void follow_slice(const char *text, bool is_open)
{
    const struct rings_orders *orders = &runtime.orders;
    if (!orders->slice_entry || strcmp(text, orders->slice_name) != 0 ||
        !(is_open ? ++regions.slice_entries == orders->slice_entry : regions.is_in_slice))
        return;
    regions.is_in_slice = is_open;
    tell_slice();
    if (!is_open && orders->stops_program)
        process_stop_after_slice();
}

static void begin_region(uint32_t number)
{
    struct name *name = name_numbered(number);
    if (name->depth++)
        return;
    if (regions.open_count == MAX_OPEN_NAMES) {
        if (!regions.has_overflowed)
            segment_note("regions begun while %d were open are ignored, starting with \"%s\"",
                         MAX_OPEN_NAMES, name->text);
        regions.has_overflowed = true;
        return;
    }
    regions.open[regions.open_count++] = number;
    uint32_t region = region_within(STATE_REGION(runtime.state), number);
    enter_state(region, STATE_IS_OFF(runtime.state));
    own.thread->counters[LIST_ITEMS(regions.entry_counters, uint32_t)[region - 1]]++;
    tell_change(REGION_OPENS, name->text);
    follow_slice(name->text, true);
}

/* False if it was one too many to open. */
static bool close_name(uint32_t number)
{
    uint32_t before = regions.open_count, region = 0;
    regions.open_count = 0;
    for (uint32_t i = 0; i < before; i++)
        if (regions.open[i] != number)
            region = region_within(region, regions.open[regions.open_count++] = regions.open[i]);
    enter_state(region, STATE_IS_OFF(runtime.state));
    return regions.open_count < before;
}

static void end_region(uint32_t number)
{
    struct name *name = name_numbered(number);
    if (!name->depth) {
        if (!name->was_ended_in_vain)
            segment_note("region \"%s\" was ended while it was not open", name->text);
        name->was_ended_in_vain = true;
    } else if (--name->depth == 0 && close_name(number)) {
        tell_change(REGION_CLOSES, name->text);
        follow_slice(name->text, false);
    }
}

void regions_take_marker(enum marker marker, const char *name)
{
    if (marker == MARKER_BEGIN) {
        begin_region(number_of_name(name));
    } else if (marker == MARKER_END) {
        end_region(number_of_name(name));
    } else {
        enter_state(STATE_REGION(runtime.state), marker == MARKER_COUNTING_OFF);
        tell_change(marker == MARKER_COUNTING_OFF ? COUNTING_STOPS : COUNTING_STARTS, "");
    }
}
