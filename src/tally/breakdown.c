#include "tally/breakdown.h"

#include <string.h>

#include "base/intern.h"

enum { NO_ROW = -1 };

struct key {
    int32_t subject, detail;
};

static bool is_by_thread(enum breakdown_kind kind)
{
    return kind >= BY_THREAD;
}

/* NULL for an instruction of a block. */
static const struct observed_sum *observed_member(const struct tally *tally, size_t member)
{
    size_t first = tally->code.instructions.count;
    return member < first ? NULL : &tally->traced.sums[member - first];
}

static size_t count_members(const struct tally *tally, enum breakdown_kind kind)
{
    if (is_by_thread(kind))
        return tally->profile->threads.count;
    bool has_observed = tally->traced.sums && kind != BY_BLOCK && kind != BY_OPCODE;
    return tally->code.instructions.count + (has_observed ? tally->profile->instructions.count : 0);
}

static bool takes_part(const struct breakdown *breakdown, size_t member)
{
    const struct tally *tally = breakdown->tally;
    if (is_by_thread(breakdown->kind))
        return tally->selection.threads[member];
    if (observed_member(tally, member))
        return observed_member(tally, member)->stands_alone;
    const struct tally_block *block = &tally->blocks[tally->code.instructions.items[member].block];
    return block->executions || block->calls || tally->sums_of_instruction[member];
}

static struct key key_of_thread(const struct profile *profile, enum breakdown_kind kind,
                                int32_t thread)
{
    if (kind == BY_RANK)
        return (struct key){rank_of_thread(profile, thread), 0};
    return (struct key){kind == BY_PROCESS ? profile->threads.items[thread].process : thread, 0};
}

static struct key key_of_source_line(const struct profile *profile, int32_t location)
{
    if (location == PROFILE_NONE || profile->locations.items[location].file == PROFILE_NONE)
        return (struct key){PROFILE_NONE, 0};
    const struct profile_location *place = &profile->locations.items[location];
    return (struct key){place->file, place->line};
}

static struct key key_of_place(const struct profile *profile, enum breakdown_kind kind,
                               int32_t function, int32_t location)
{
    if (kind == BY_MODULE)
        return (struct key){profile->functions.items[function].module, 0};
    if (kind == BY_SOURCE_LINE)
        return key_of_source_line(profile, location);
    return (struct key){function, kind == BY_LOCATION ? location : 0};
}

static struct key key_of(const struct breakdown *breakdown, size_t member)
{
    const struct profile *profile = breakdown->tally->profile;
    if (is_by_thread(breakdown->kind))
        return key_of_thread(profile, breakdown->kind, member);
    const struct code *code = &breakdown->tally->code;
    if (member >= code->instructions.count) {
        const struct profile_instruction *observed =
            &profile->instructions.items[member - code->instructions.count];
        return key_of_place(profile, breakdown->kind, observed->function, observed->location);
    }
    int32_t index = code->instructions.items[member].block;
    if (breakdown->kind == BY_BLOCK)
        return (struct key){index, 0};
    if (breakdown->kind == BY_OPCODE)
        return (struct key){code_facts(code, member)->opcode, 0};
    const struct profile_block *block = &profile->blocks.items[index];
    return key_of_place(profile, breakdown->kind, block->function,
                        block->locations[member - code->block_starts[index]]);
}

/* Makes the rows, counts their members, and notes each member's row. */
static bool find_rows(struct breakdown *breakdown, int32_t *row_of, size_t member_count)
{
    struct intern numbers = {0};
    struct key last = {0};
    int32_t row = NO_ROW;
    size_t member = 0;
    for (; member < member_count; member++) {
        row_of[member] = NO_ROW;
        if (!takes_part(breakdown, member))
            continue;
        struct key key = key_of(breakdown, member);
        if (row == NO_ROW || memcmp(&key, &last, sizeof key) != 0)
            row = intern_add(&numbers, &key, sizeof key);
        struct breakdown_row added = {.subject = key.subject, .detail = key.detail};
        if (row < 0 ||
            ((size_t)row == breakdown->rows.count && !array_push(&breakdown->rows, added)))
            break;
        last = key;
        row_of[member] = row;
        breakdown->rows.items[row].member_count++;
    }
    intern_free(&numbers);
    return member == member_count;
}

static void place_members(struct breakdown *breakdown, const int32_t *row_of, size_t member_count)
{
    size_t end = 0;
    ARRAY_EACH (row, &breakdown->rows)
        row->first_member = end += row->member_count;
    for (size_t member = member_count; member-- > 0;)
        if (row_of[member] != NO_ROW)
            breakdown->members[--breakdown->rows.items[row_of[member]].first_member] = member;
}

static int compare_rows(const void *left, const void *right)
{
    const struct breakdown_row *a = left, *b = right;
    return COMPARE(a->subject, b->subject) ?: COMPARE(a->detail, b->detail);
}

int breakdown_make(const struct tally *tally, enum breakdown_kind kind, struct breakdown *breakdown,
                   struct error *error)
{
    size_t count = count_members(tally, kind);
    *breakdown = (struct breakdown){.tally = tally, .kind = kind};
    breakdown->members = calloc(count + 1, sizeof *breakdown->members);
    int32_t *row_of = calloc(count + 1, sizeof *row_of);
    bool made = breakdown->members && row_of && find_rows(breakdown, row_of, count);
    if (made) {
        place_members(breakdown, row_of, count);
        array_sort(&breakdown->rows, compare_rows);
    }
    free(row_of);
    return made ? 0 : error_no_memory(error);
}

void breakdown_free(struct breakdown *breakdown)
{
    array_free(&breakdown->rows);
    free(breakdown->members);
    breakdown->members = NULL;
}

static const uint32_t *members_of(const struct breakdown *breakdown, size_t row, size_t *count)
{
    *count = breakdown->rows.items[row].member_count;
    return &breakdown->members[breakdown->rows.items[row].first_member];
}

void breakdown_own_counters(const struct breakdown *breakdown, size_t row, struct counters *own)
{
    size_t count;
    const uint32_t *threads = members_of(breakdown, row, &count);
    *own = (struct counters){0};
    for (size_t i = 0; i < count; i++)
        counters_add(own, &breakdown->tally->thread_own[threads[i]]);
}

void breakdown_counters(const struct breakdown *breakdown, size_t row, struct counters *counters)
{
    const struct tally *tally = breakdown->tally;
    size_t count;
    const uint32_t *members = members_of(breakdown, row, &count);
    *counters = (struct counters){0};
    for (size_t i = 0; i < count; i++) {
        if (is_by_thread(breakdown->kind)) {
            counters_add(counters, &tally->thread_own[members[i]]);
            counters_add(counters, &tally->thread_runtime[members[i]]);
        } else if (observed_member(tally, members[i])) {
            traced_add_sum(observed_member(tally, members[i]), counters);
        } else {
            tally_add_instruction(tally, members[i], counters);
        }
    }
}

uint64_t breakdown_calls(const struct breakdown *breakdown, size_t row)
{
    const struct tally *tally = breakdown->tally;
    size_t count;
    const uint32_t *instructions = members_of(breakdown, row, &count);
    uint64_t calls = 0;
    for (size_t i = 0; i < count; i++) {
        if (observed_member(tally, instructions[i])) {
            calls += observed_member(tally, instructions[i])->calls;
            continue;
        }
        int32_t block = tally->code.instructions.items[instructions[i]].block;
        if (instructions[i] == tally->code.block_starts[block])
            calls += tally->blocks[block].calls;
    }
    return calls;
}
