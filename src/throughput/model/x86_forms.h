/*
 * From a decoded x86 instruction to its form and its cost.
 *
 * A key is Zydis's mnemonic (`jnz`, `cmovnbe`), after `lock ` or `rep ` where they apply, and then
 * a blank and the visible operands in Intel order, joined by commas:
 *
 *   r8 r16 r32 r64 mm xmm ymm zmm k st   registers; also sreg, cr, dr, bnd, tmm
 *   cl, 1                                the count of a shift, where the opcode implies it
 *   m8 ... m512, m                       memory, by the bits accessed (a broadcast's one element)
 *   vmx vmy vmz                          the memory of a gather or scatter, by its index register
 *   imm, rel                             an immediate; a branch target
 *   {k}, {z}                             after the first operand: merge masking, zero masking
 *   b, bi, bis, bid, bisd, ...           what `lea` adds: base, index, scale above 1, displacement
 *   same                                 the second source, if it is the first again and that can
 *                                        make an idiom: "xor r32,same", "vpxor xmm,xmm,same"
 *
 * Examples: "add r64,imm", "lock xadd m32,r32", "vaddpd zmm{k},zmm,m64", "lea r64,bis", "ret".
 */
#pragma once

#include "throughput/model/model.h"

#include <Zydis/Zydis.h>

/* `operands` are those of ZydisDecoderDecodeFull. Returns the length. */
size_t x86_form_key(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                    char key[UARCH_KEY_SIZE]);

/*
 * False if the model has no data; `cost` is then zero but for COST_ABSENT. An instruction that the
 * core does not have never has data. `key` receives the form's key.
 *
 * The cost allows for idioms, the shape of a `lea`, and store-address ports that take no index.
 * `push`, `pop`, `call` and `ret` come without the update of rsp, which is the stack engine's.
 * Moves between registers come with the cost that they have when they are not eliminated.
 */
bool uarch_x86_cost(const struct uarch *uarch, const ZydisDecodedInstruction *instruction,
                    const ZydisDecodedOperand *operands, struct form_cost *cost,
                    char key[UARCH_KEY_SIZE]);
