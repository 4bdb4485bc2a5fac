/* Sums the units of instructions whose work varies (isa/x86_shape.h).
 *
 * A mask is measured before its instruction, which may clear it. Each of its bytes indexes a small
 * table in the thread, which leaves the flags alone and needs no popcnt. Only AVX-512's wide
 * masks are worth saving the flags for that instruction. A rep is measured afterwards, by how far
 * rcx has dropped. */
#pragma once

#include "engine/emit.h"
#include "engine/scan.h"

void measure_fill_tables(struct thread *thread);

/* Also stores the mask at `copy`, unless that is NULL. */
void emit_measure_before(const struct instruction *instruction, struct x86_activity activity,
                         uint32_t counter, const struct address *copy);
void emit_measure_after(const struct instruction *instruction, struct x86_activity activity,
                        uint32_t counter);

/* For an instruction that was interrupted between those two: what to add to its counter so that
 * only the finished part of its work is in it. */
uint64_t measure_correction(const struct thread *thread, const uint8_t *instruction_bytes);
/* What is left of its mask, or of its count. */
uint64_t measure_undone(const struct thread *thread, const uint8_t *instruction_bytes);
