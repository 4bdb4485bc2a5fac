#include "ir/pass/copy.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>

typedef void attribute_adder(LLVMValueRef, LLVMAttributeIndex, LLVMAttributeRef);

static void copy_attributes_at(LLVMValueRef function, LLVMAttributeIndex index, LLVMValueRef target,
                               attribute_adder *add)
{
    unsigned count = LLVMGetAttributeCountAtIndex(function, index);
    if (count == 0)
        return;
    LLVMAttributeRef attributes[count];
    LLVMGetAttributesAtIndex(function, index, attributes);
    for (unsigned i = 0; i < count; i++)
        add(target, index, attributes[i]);
}

void copy_attributes_to_call(LLVMValueRef function, LLVMValueRef call)
{
    for (unsigned i = 0; i <= LLVMCountParams(function); i++)
        copy_attributes_at(function, i, call, LLVMAddCallSiteAttribute);
}

static LLVMValueRef declare_copy(struct pass *pass, LLVMValueRef function, const char *suffix)
{
    /* The original has done these by the time that the copy runs. */
    static const char *const entry_hooks[] = {"instrument-function-entry-inlined", "fentry-call",
                                              "patchable-function-entry"};
    char *name;
    if (asprintf(&name, "%s%s", symbol_of(function), suffix) < 0)
        fail("out of memory");
    LLVMValueRef copy = LLVMAddFunction(pass->module, name, LLVMGlobalGetValueType(function));
    free(name);
    LLVMSetLinkage(copy, LLVMInternalLinkage);
    LLVMSetFunctionCallConv(copy, LLVMGetFunctionCallConv(function));
    if (LLVMHasPersonalityFn(function))
        LLVMSetPersonalityFn(copy, LLVMGetPersonalityFn(function));
    LLVMSetGC(copy, LLVMGetGC(function));
    copy_attributes_at(function, LLVMAttributeFunctionIndex, copy, LLVMAddAttributeAtIndex);
    for (unsigned i = 0; i <= LLVMCountParams(function); i++)
        copy_attributes_at(function, i, copy, LLVMAddAttributeAtIndex);
    for (size_t i = 0; i < LENGTH_OF(entry_hooks); i++)
        LLVMRemoveStringAttributeAtIndex(copy, LLVMAttributeFunctionIndex, entry_hooks[i],
                                         strlen(entry_hooks[i]));
    return copy;
}

static LLVMValueRef counterpart(const struct map *values, LLVMValueRef value)
{
    LLVMValueRef found = LLVMIsAConstant(value) ? NULL : (LLVMValueRef)map_get(values, value);
    return found ? found : value;
}

static LLVMBasicBlockRef block_counterpart(const struct map *values, LLVMBasicBlockRef basic_block)
{
    return (LLVMBasicBlockRef)map_get(values, basic_block);
}

/* All metadata goes: it serves optimisation and debugging, and some belongs to one function. */
static LLVMValueRef copy_instruction(struct pass *pass, LLVMValueRef instruction)
{
    if (LLVMIsAPHINode(instruction))
        return LLVMBuildPhi(pass->builder, LLVMTypeOf(instruction), "");
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    LLVMInsertIntoBuilder(pass->builder, copy);
    LLVMInstructionSetDebugLoc(copy, NULL);
    if (LLVMHasMetadata(copy)) {
        size_t count;
        LLVMValueMetadataEntry *entries =
            LLVMInstructionGetAllMetadataOtherThanDebugLoc(copy, &count);
        for (unsigned i = 0; i < count; i++)
            LLVMSetMetadata(copy, LLVMValueMetadataEntriesGetKind(entries, i), NULL);
        LLVMDisposeValueMetadataEntries(entries);
    }
    return copy;
}

/* The program's labels are those of the original, wherever it keeps them. */
static void translate_label(struct pass *pass, const struct map *values, LLVMValueRef jump)
{
    LLVMValueRef copy = counterpart(values, jump), label = LLVMGetOperand(copy, 0), target = label;
    LLVMPositionBuilderBefore(pass->builder, copy);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
        LLVMBasicBlockRef from = LLVMGetSuccessor(jump, i), to = block_counterpart(values, from);
        /* In text, another function cannot name a block that has only a number. */
        if (!*LLVMGetBasicBlockName(from))
            LLVMSetValueName2(LLVMBasicBlockAsValue(from), "label", 5);
        LLVMValueRef is_it =
            LLVMBuildICmp(pass->builder, LLVMIntEQ, label,
                          LLVMBlockAddress(LLVMGetBasicBlockParent(from), from), "");
        target = LLVMBuildSelect(pass->builder, is_it,
                                 LLVMBlockAddress(LLVMGetBasicBlockParent(to), to), target, "");
    }
    LLVMSetOperand(copy, 0, target);
}

static void copy_operands(struct pass *pass, const struct map *values, LLVMValueRef instruction)
{
    LLVMValueRef copy = counterpart(values, instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = counterpart(values, LLVMGetOperand(instruction, i));
        if (LLVMIsAPHINode(instruction)) {
            LLVMBasicBlockRef from =
                block_counterpart(values, LLVMGetIncomingBlock(instruction, i));
            LLVMAddIncoming(copy, &operand, &from, 1);
        } else {
            LLVMSetOperand(copy, i, operand);
        }
    }
    if (LLVMIsAIndirectBrInst(instruction))
        translate_label(pass, values, instruction);
}

LLVMValueRef copy_function(struct pass *pass, LLVMValueRef function, const char *suffix,
                           struct map *values)
{
    LLVMValueRef copy = declare_copy(pass, function, suffix);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        map_set(values, LLVMGetParam(function, i), (uintptr_t)LLVMGetParam(copy, i));
    LLVMSetCurrentDebugLocation2(pass->builder, NULL);
    EACH_BASIC_BLOCK (basic_block, function) {
        LLVMBasicBlockRef twin = LLVMAppendBasicBlockInContext(pass->context, copy, "");
        map_set(values, basic_block, (uintptr_t)twin);
        LLVMPositionBuilderAtEnd(pass->builder, twin);
        EACH_INSTRUCTION (instruction, basic_block)
            if (!is_invisible(instruction))
                map_set(values, instruction, (uintptr_t)copy_instruction(pass, instruction));
    }
    EACH_BASIC_BLOCK (basic_block, function)
        EACH_INSTRUCTION (instruction, basic_block)
            if (!is_invisible(instruction))
                copy_operands(pass, values, instruction);
    return copy;
}
