#include "engine/source_check.h"

#include "engine/emit.h"
#include "engine/engine.h"

static void emit_restore(struct area *area)
{
    emit_restore_flags(area);
    emit_unspill(area);
}

/* Aligned, because the guest may have set the alignment-check flag. */
static int piece_bytes(uint64_t address, size_t left)
{
    int bytes = sizeof(uint32_t);
    while (address % bytes || (size_t)bytes > left)
        bytes /= 2;
    return bytes;
}

void emit_source_check(struct fragment *fragment, struct point point)
{
    if (!cpu.has_lahf)
        engine_stop("code in writable memory needs a CPU with the lahf instruction");
    const uint8_t *stale = cache.cold.at;
    emit_restore(&cache.cold);
    emit_stub(exit_add((struct exit){
        .kind = EXIT_STALE, .target = fragment->pc, .stage = STAGE_CODE, .owner = fragment}));

    points_mark(point);
    emit_spill(&cache.hot);
    emit_save_flags(&cache.hot);
    emit_constant(&cache.hot, RCX, fragment->pc);
    point.has_spilled_rcx = point.has_flags_in_rax = true;
    for (size_t offset = 0; offset < fragment->size;) {
        int bytes = piece_bytes(fragment->pc + offset, fragment->size - offset);
        points_mark(point); /* another thread may be unmapping the code */
        emit_compare(&cache.hot, at_register(RCX, offset), fragment->source + offset, bytes);
        emit_jump(&cache.hot, IF_NOT_EQUAL, stale);
        offset += bytes;
    }
    emit_restore(&cache.hot);
}
