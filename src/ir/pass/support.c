#include "ir/pass/support.h"

#include <stdarg.h>
#include <stdio.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("sonde: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(1);
}

void *need_memory(void *pointer)
{
    if (!pointer)
        fail("out of memory");
    return pointer;
}

void map_set(struct map *map, const void *key, uintptr_t value)
{
    int32_t number = intern_add(&map->keys, (const void *)&key, sizeof key);
    if (number < 0)
        fail("out of memory");
    if ((size_t)number == map->values.count)
        APPEND(&map->values, value);
    map->values.items[number] = value;
}

uintptr_t map_get(const struct map *map, const void *key)
{
    int32_t number = intern_find(&map->keys, (const void *)&key, sizeof key);
    return number < 0 ? 0 : map->values.items[number];
}

void map_free(struct map *map)
{
    intern_free(&map->keys);
    array_free(&map->values);
    *map = (struct map){0};
}

const char *symbol_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length == 0 ? "" : name + (name[0] == '\1'); /* that byte means "do not mangle" */
}

bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool is_call_like(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMCall || opcode == LLVMInvoke || opcode == LLVMCallBr;
}

LLVMValueRef callee_of(LLVMValueRef instruction)
{
    if (!is_call_like(instruction))
        return NULL;
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    while (LLVMIsAGlobalAlias(callee))
        callee = LLVMAliasGetAliasee(callee);
    return LLVMIsAFunction(callee) || LLVMIsAGlobalIFunc(callee) ? callee : NULL;
}

const char *callee_symbol(LLVMValueRef instruction)
{
    LLVMValueRef callee = callee_of(instruction);
    return callee ? symbol_of(callee) : "";
}

const char *assembly_of(LLVMValueRef instruction)
{
    size_t length;
    if (!is_call_like(instruction) || !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
        return NULL;
    return LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &length);
}

bool is_system_call(LLVMValueRef instruction)
{
    const char *assembly = assembly_of(instruction);
    return assembly && (strstr(assembly, "syscall") || strstr(assembly, "svc"));
}

bool is_must_tail(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) &&
           LLVMGetTailCallKind(instruction) == LLVMTailCallKindMustTail;
}

bool is_invisible(LLVMValueRef instruction)
{
    const char *callee = callee_symbol(instruction);
    return has_prefix(callee, "llvm.dbg.") || has_prefix(callee, "llvm.lifetime.");
}

bool is_local_symbol(LLVMValueRef global)
{
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

bool is_vector(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMVectorTypeKind || kind == LLVMScalableVectorTypeKind;
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool has_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

void add_attribute(LLVMValueRef function, const char *name)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, attribute_kind(name), 0));
}

void remove_attribute(LLVMValueRef function, const char *name)
{
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

/* LLVM's own answer is fatal for a scalable type. A structure of those has no other members. */
uint64_t allocated_bytes(LLVMTargetDataRef layout, LLVMTypeRef type, bool *is_scalable)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    uint64_t bytes = 0;
    *is_scalable = kind == LLVMScalableVectorTypeKind || kind == LLVMTargetExtTypeKind;
    if (kind == LLVMTargetExtTypeKind)
        return 0;
    if (kind == LLVMScalableVectorTypeKind)
        return (LLVMGetVectorSize(type) * LLVMSizeOfTypeInBits(layout, LLVMGetElementType(type)) +
                7) /
               8;
    if (kind == LLVMArrayTypeKind)
        return LLVMGetArrayLength2(type) *
               allocated_bytes(layout, LLVMGetElementType(type), is_scalable);
    unsigned members = kind == LLVMStructTypeKind ? LLVMCountStructElementTypes(type) : 0;
    for (unsigned i = 0; i < members && (i == 0 || *is_scalable); i++)
        bytes += allocated_bytes(layout, LLVMStructGetTypeAtIndex(type, i), is_scalable);
    return *is_scalable ? bytes : LLVMABISizeOfType(layout, type);
}

void position_for_phi(LLVMBuilderRef builder, LLVMBasicBlockRef basic_block)
{
    LLVMPositionBuilderBeforeDbgRecords(builder, basic_block, LLVMGetFirstInstruction(basic_block));
}

static void move_phis(LLVMBuilderRef builder, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    position_for_phi(builder, to);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    for (LLVMValueRef phi; (phi = LLVMIsAPHINode(LLVMGetFirstInstruction(from)));) {
        LLVMInstructionRemoveFromParent(phi);
        LLVMInsertIntoBuilder(builder, phi);
    }
}

/* The C API cannot change a phi's blocks, but replacing a block does so in its successors, if it
 * has any. So the source is replaced, while it seems to lead only to those phis, and is put back.
 */
static void redirect_phis(LLVMBuilderRef builder, LLVMBasicBlockRef source,
                          LLVMBasicBlockRef target, LLVMBasicBlockRef empty)
{
    LLVMValueRef from = LLVMBasicBlockAsValue(source);
    LLVMBasicBlockRef holder = target;
    if (target == source) { /* which would be replaced too */
        holder = LLVMInsertBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(from)), empty, "");
        move_phis(builder, target, holder);
    }
    LLVMPositionBuilderAtEnd(builder, source);
    LLVMValueRef decoy = LLVMBuildBr(builder, holder);
    LLVMReplaceAllUsesWith(from, LLVMBasicBlockAsValue(empty));
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(empty), from);
    LLVMInstructionEraseFromParent(decoy);
    if (target == source) {
        move_phis(builder, holder, target);
        LLVMDeleteBasicBlock(holder);
    }
}

LLVMBasicBlockRef split_edge(LLVMBuilderRef builder, LLVMBasicBlockRef source, unsigned successor)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(source);
    LLVMBasicBlockRef target = LLVMGetSuccessor(terminator, successor);
    LLVMBasicBlockRef middle = LLVMAppendBasicBlockInContext(
        LLVMGetTypeContext(LLVMTypeOf(terminator)), LLVMGetBasicBlockParent(source), "");
    LLVMMoveBasicBlockAfter(middle, source);
    if (LLVMIsAPHINode(LLVMGetFirstInstruction(target)))
        redirect_phis(builder, source, target, middle);
    LLVMSetSuccessor(terminator, successor, middle);
    LLVMPositionBuilderBefore(builder, terminator); /* for its source line */
    LLVMPositionBuilderAtEnd(builder, middle);
    LLVMPositionBuilderBefore(builder, LLVMBuildBr(builder, target));
    return middle;
}
