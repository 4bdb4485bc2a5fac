/* Jumps and calls through a register or memory, resolved and counted without leaving the cache.
 *
 * The branch's site saves rcx and works out the guest's target. A landing pad stands for one target
 * of one site: it checks the target, counts the edge, restores the registers and follows an
 * ordinary link. Where no pad fits, the engine counts the edge, and adds a pad if the target has
 * come before; most never come again.
 *
 * Calls, and jumps through a fixed address (linkage stubs), nearly always have a single target, so
 * they have room for one pad in line. Other sites, and those that outgrow that room, jump through a
 * small table of their own, indexed by a hash of the target, to a chain of pads. */
#pragma once

#include "engine/points.h"
#include "engine/scan.h"
#include "stream/channel.h"

struct site;

/* `point` is the one before the instruction. */
void emit_indirect(const struct instruction *instruction, struct point point);

/* The entry of memset or memcpy. It picks a pad by the return address, so that calls and bytes are
 * summed by call site, and goes on into the routine. */
void emit_routine_entry(uint64_t pc, const struct hook *hook, struct point point);

/* Finishes a branch that found no pad, and sets the thread's pc. */
void indirect_resolve(struct thread *thread, struct site *site);

/* Drops the pads that count edges into the range, which is changing its module. */
void indirect_forget_targets(uint64_t start, uint64_t end);
