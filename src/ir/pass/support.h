/* Small tools for the whole instrumenter. It is a program of its own, and like LLVM it ends at the
 * first failure; the output is opened only when all else is done. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <string.h>

#include "base/intern.h"

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns its argument, unless that is NULL. */
void *need_memory(void *pointer) __attribute__((returns_nonnull));

/* Adds a value to an ARRAY, and gives its index. */
#define APPEND(array, ...)                                                                         \
    (array_push(array, __VA_ARGS__) ? (uint32_t)(array)->count - 1 : (fail("out of memory"), 0))

#define EACH_FUNCTION(each, module)                                                                \
    for (LLVMValueRef each = LLVMGetFirstFunction(module); (each);                                 \
         (each) = LLVMGetNextFunction(each))
#define EACH_BASIC_BLOCK(each, function)                                                           \
    for (LLVMBasicBlockRef each = LLVMGetFirstBasicBlock(function); (each);                        \
         (each) = LLVMGetNextBasicBlock(each))
#define EACH_INSTRUCTION(each, basic_block)                                                        \
    for (LLVMValueRef each = LLVMGetFirstInstruction(basic_block); (each);                         \
         (each) = LLVMGetNextInstruction(each))

/* From pointers to numbers or pointers. All zeros is empty, and a missing key gives 0. */
struct map {
    struct intern keys;
    ARRAY(uintptr_t) values;
};

void map_set(struct map *map, const void *key, uintptr_t value);
uintptr_t map_get(const struct map *map, const void *key);
void map_free(struct map *map);

/* As the linker will see it; empty if there is none. */
const char *symbol_of(LLVMValueRef value);
bool has_prefix(const char *text, const char *prefix);

/* Of a call, invoke or callbr: the function or ifunc that it names, through aliases; or NULL. */
LLVMValueRef callee_of(LLVMValueRef instruction);
/* Its symbol; empty for any other instruction. */
const char *callee_symbol(LLVMValueRef instruction);
/* The text of the inline assembly that the instruction runs, or NULL. */
const char *assembly_of(LLVMValueRef instruction);
/* Inline assembly that makes one. */
bool is_system_call(LLVMValueRef instruction);
bool is_call_like(LLVMValueRef instruction);
bool is_must_tail(LLVMValueRef instruction);
/* llvm.dbg.* and llvm.lifetime.*, which do not count as instructions. */
bool is_invisible(LLVMValueRef instruction);
bool is_local_symbol(LLVMValueRef global);
bool is_vector(LLVMTypeRef type);

unsigned attribute_kind(const char *name);
bool has_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void add_attribute(LLVMValueRef function, const char *name);
void remove_attribute(LLVMValueRef function, const char *name);

/* The bytes between two such values in an array. `is_scalable` is set if that is times vscale. */
uint64_t allocated_bytes(LLVMTargetDataRef layout, LLVMTypeRef type, bool *is_scalable);

void position_for_phi(LLVMBuilderRef builder, LLVMBasicBlockRef basic_block);
/* Makes a new block on one edge, which must be the only one between its two blocks, and moves the
 * builder into it. */
LLVMBasicBlockRef split_edge(LLVMBuilderRef builder, LLVMBasicBlockRef source, unsigned successor);
