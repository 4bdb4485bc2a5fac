/* Returns, resolved without leaving the cache.
 *
 * The low 16 bits of the return address index one table of landing pads. A pad checks the whole
 * address and either passes on to the next pad of its chain, or pops it and follows an ordinary
 * link, usually into the fragment right behind it. A chain ends in the engine, which adds the
 * missing pad. Each return has its own jump through the table, which the CPU predicts separately.
 *
 *     return:  mov  %rcx, %gs:spilled_rcx      pad:  mov  (%rsp), %rcx
 *              mov  $table / 8, %rcx                 <guard: else to the next pad>
 *              mov  (%rsp), %cx                      pop  %rcx
 *              jmp  *(,%rcx,8)                       mov  %gs:spilled_rcx, %rcx
 */
#pragma once

#include "engine/count.h"
#include "engine/fragments.h"
#include "engine/points.h"

void returns_init(void);

/* `point` is the one before the instruction. */
void emit_return(const struct instruction *instruction, struct point point, struct count_plan plan);

/* Makes a return that left the cache, and sets the thread's pc. */
void returns_resolve(struct thread *thread, const struct exit *exit);
