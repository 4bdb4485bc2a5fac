/* A loop of one block has one record, and keeps its borrowed registers until it is left. Every
 * store saved counts, since a CPU can have only so many under way behind a load that misses.
 *
 * The record is pending (`next_cursor`) while the loop runs, and its count is stored in every
 * iteration, so the reader can take it even if the process is killed there. */
#include "engine/recorder.h"

#include "engine/relocate.h"

/* After so many, the loop starts a new record, and so checks for room. */
enum { MOST_LISTED_WORDS = 2048 };

static void emit_loop_words(struct recorder *recorder, int count_register)
{
    struct affine_loop *plan = &recorder->plan;
    recorder_put_register(recorder, count_register); /* LOOP_FIRST_COUNT */
    recorder_put_register(recorder, count_register); /* LOOP_LAST_COUNT */
    for (struct term *term = plan->terms; term < plan->terms + plan->term_count; term++)
        if (term->word)
            term->word = recorder_word_with(recorder, term->word - 1).word;
    recorder->block.is_loop = true;
    recorder->block.term_count = plan->term_count;
}

static void emit_pending(const struct recorder *recorder, int end)
{
    emit(&cache.hot, OP_LEA, end,
         at_register(recorder->cursor, recorder->block.word_count * sizeof(uint64_t)));
    emit(&cache.hot, OP_STORE, end, AT_RING(next_cursor));
}

void recorder_enter_loop(struct recorder *recorder, int reg)
{
    emit_loop_words(recorder, reg);
    emit_pending(recorder, recorder->cursor);
    recorder->block.part_count = recorder->plan.part_count;
    recorder->point->record = RECORD_LOOPING;
}

void recorder_count_iteration(const struct recorder *recorder, int reg)
{
    emit(&cache.hot, OP_STORE, reg,
         recorder_word_address(recorder, LOOP_LAST_COUNT - recorder->block.word_count));
}

static int third_spare_register(const struct instruction *instructions, size_t count)
{
    uint16_t busy = registers_used_by(instructions, count);
    busy |= 1 << spare_register(busy);
    return spare_register(busy | 1 << spare_register(busy));
}

bool recorder_can_list(const struct instruction *instructions, size_t count)
{
    return third_spare_register(instructions, count) != NO_REGISTER;
}

static void emit_limit_check(struct recorder *recorder, const uint8_t *way_out)
{
    emit_copy_register(&cache.hot, recorder->scratch, RCX);
    emit(&cache.hot, OP_LEA, RCX, at_register(recorder->listed, INT32_MAX));
    recorder->list_limit = cache.hot.at - sizeof(int32_t);
    EMIT(&cache.hot, OP_JRCXZ, way_out - (cache.hot.at + SHORT_JUMP_BYTES));
    emit_copy_register(&cache.hot, RCX, recorder->scratch);
}

const uint8_t *recorder_enter_listing_loop(struct recorder *recorder,
                                           const struct fragment *fragment,
                                           const struct instruction *instructions, size_t count)
{
    struct point *point = recorder->point;
    int listed = third_spare_register(instructions, count);
    emit(&cache.hot, OP_STORE, recorder->scratch, AT_FIELD(spilled_scratch));
    emit(&cache.hot, OP_STORE, listed, AT_FIELD(spilled_loop_register));
    emit_constant(&cache.hot, listed, 0);
    emit_loop_words(recorder, listed);
    emit_pending(recorder, recorder->scratch);
    memset(recorder->registers, 0, sizeof recorder->registers);
    point->loop_register = recorder->listed = listed;
    recorder->fixed_words = recorder->block.word_count;
    point->scratch_register = recorder->scratch;
    point->record = RECORD_LISTING;

    const uint8_t *full = cache.cold.at;
    emit_copy_register(&cache.cold, RCX, recorder->scratch);
    recorder_leave_loop(recorder, &cache.cold);
    emit_jump(&cache.cold, ALWAYS, fragment->code);
    size_t gap = -(uint64_t)(cache.hot.at + SHORT_JUMP_BYTES + JUMP_BYTES) % CACHE_LINE;
    EMIT(&cache.hot, OP_SHORT_JUMP, gap + JUMP_BYTES);
    cache.hot.at += gap;
    emit_jump(&cache.hot, ALWAYS, full);
    const uint8_t *head = cache.hot.at;
    emit_limit_check(recorder, head - JUMP_BYTES);
    return head;
}

void recorder_end_listed_iteration(struct recorder *recorder)
{
    uint8_t words = recorder->block.word_count - recorder->fixed_words;
    int32_t limit = -(MOST_LISTED_WORDS / words * words);
    struct address count = recorder_word_address(recorder, LOOP_LAST_COUNT);
    count.index = NO_REGISTER;
    memcpy(recorder->list_limit, &limit, sizeof limit);
    recorder->block.listed_words = words;
    emit(&cache.hot, OP_LEA, recorder->listed, at_register(recorder->listed, words));
    emit(&cache.hot, OP_STORE, recorder->listed, count);
}

void recorder_leave_loop(const struct recorder *recorder, struct area *area)
{
    if (recorder->listed != NO_REGISTER) {
        struct address end = recorder_word_address(recorder, recorder->fixed_words);
        end.segment = 0;
        emit(area, OP_LEA, recorder->cursor, end);
        emit(area, OP_LOAD, recorder->listed, AT_FIELD(spilled_loop_register));
        emit(area, OP_LOAD, recorder->scratch, AT_FIELD(spilled_scratch));
    }
    emit(area, OP_STORE, recorder->cursor, AT_RING(cursor));
    emit(area, OP_LOAD, recorder->cursor, AT_FIELD(spilled_cursor));
}
