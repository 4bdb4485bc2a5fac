/* Returns, and jumps and calls through a register or memory, resolved without leaving the cache.
 *
 * The branch's site saves rax and rcx, works out the guest's target and goes to a chain of landing
 * pads. A pad stands for one target: it compares (with lea and jrcxz, which leave the flags alone),
 * and either passes on down the chain or counts the edge, restores the registers and follows an
 * ordinary link. The chain ends in the engine, which adds the missing pad.
 *
 * A jump or call has pads of its own, so that its edges are counted apart, and from its third
 * target on a table of chains, indexed by a hash of the target. Returns need no edge counts and all
 * share one table. Either way each site ends in its own jump, which the CPU predicts separately. */
#pragma once

#include "engine/count.h"
#include "engine/points.h"
#include "stream/channel.h"

struct site;

void indirect_init(void);

/* `point` is the one before the instruction. */
void emit_indirect(const struct instruction *instruction, struct point point,
                   struct count_plan plan);

/* The entry of memset or memcpy. It picks a pad by the return address, so that calls and bytes are
 * summed by call site, and goes on into the routine. */
void emit_routine_entry(uint64_t pc, const struct hook *hook, struct point point);

/* Finishes a branch that came to the end of its chain, and sets the thread's pc. */
void indirect_resolve(struct thread *thread, struct site *site);

/* Drops the pads that count edges into the range, which is changing its module. */
void indirect_forget_targets(uint64_t start, uint64_t end);
