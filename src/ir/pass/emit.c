#include "ir/pass/emit.h"

#include "ir/abi.h"

LLVMValueRef emit_word(struct pass *pass, LLVMValueRef value)
{
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind)
        return LLVMBuildPtrToInt(pass->builder, value, pass->i64, "");
    return LLVMBuildIntCast2(pass->builder, value, pass->i64, false, "");
}

LLVMValueRef emit_offset(struct pass *pass, LLVMValueRef pointer, uint64_t bytes)
{
    if (bytes == 0)
        return pointer;
    return LLVMBuildGEP2(pass->builder, pass->i8, pointer, VALUES(number(pass, bytes)), "");
}

LLVMValueRef emit_load(struct pass *pass, LLVMTypeRef type, LLVMValueRef pointer, uint64_t offset)
{
    LLVMValueRef load = LLVMBuildLoad2(pass->builder, type, emit_offset(pass, pointer, offset), "");
    LLVMSetVolatile(load, true);
    return load;
}

LLVMValueRef emit_store(struct pass *pass, LLVMValueRef value, LLVMValueRef pointer,
                        uint64_t offset)
{
    LLVMValueRef store = LLVMBuildStore(pass->builder, value, emit_offset(pass, pointer, offset));
    LLVMSetVolatile(store, true);
    return store;
}

LLVMValueRef emit_call(struct pass *pass, LLVMValueRef function, LLVMValueRef *arguments,
                       unsigned count)
{
    LLVMValueRef call = LLVMBuildCall2(pass->builder, LLVMGlobalGetValueType(function), function,
                                       arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef emit_intrinsic(struct pass *pass, const char *name, LLVMTypeRef overload,
                            LLVMValueRef *arguments, unsigned count)
{
    bool has_two = strcmp(name, "llvm.vector.extract") == 0;
    LLVMTypeRef types[] = {overload, has_two ? LLVMTypeOf(arguments[0]) : NULL};
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return emit_call(
        pass, LLVMGetIntrinsicDeclaration(pass->module, id, types, overload ? 1 + has_two : 0),
        arguments, count);
}

LLVMValueRef runtime_function(struct pass *pass, const char *name, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMGetNamedFunction(pass->module, name);
    if (!function) {
        function = LLVMAddFunction(pass->module, name, type);
        LLVMSetVisibility(function, LLVMHiddenVisibility);
        add_attribute(function, "nounwind");
    }
    return function;
}

LLVMValueRef emit_runtime_call(struct pass *pass, const char *name, LLVMTypeRef result,
                               LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef parameters[count + 1];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    return LLVMBuildCall2(pass->builder, type, runtime_function(pass, name, type), arguments, count,
                          "");
}

LLVMValueRef emit_counters(struct pass *pass)
{
    return emit_runtime_call(pass, "sonde_ir_counters", pass->pointer, VALUES(pass->unit));
}

LLVMValueRef emit_reserve(struct pass *pass)
{
    return emit_runtime_call(pass, "sonde_ir_reserve", pass->pointer, NULL, 0);
}

void emit_record_word(struct pass *pass, LLVMValueRef record, unsigned word, LLVMValueRef value)
{
    LLVMSetAlignment(emit_store(pass, value, record, SONDE_IR_RECORD_BYTES(word - 1)), 4);
}

/* Code generation picks the fastest model that an executable allows. A library gets the one that is
 * as fast only if it asks for that itself, or is an allocator, which the dynamic model calls. */
static bool has_static_storage(LLVMModuleRef module)
{
    for (LLVMValueRef each = LLVMGetFirstGlobal(module); each; each = LLVMGetNextGlobal(each))
        if (LLVMGetThreadLocalMode(each) == LLVMInitialExecTLSModel)
            return true;
    LLVMValueRef allocator = LLVMGetNamedFunction(module, "malloc");
    return allocator && !LLVMIsDeclaration(allocator);
}

LLVMValueRef emit_thread(struct pass *pass)
{
    if (!pass->thread)
        pass->thread = LLVMGetNamedGlobal(pass->module, "sonde_ir_thread");
    if (!pass->thread) {
        LLVMTypeRef type = LLVMArrayType2(pass->i64, sizeof(struct sonde_ir_thread) / 8);
        pass->thread = LLVMAddGlobal(pass->module, type, "sonde_ir_thread");
        LLVMSetVisibility(pass->thread, LLVMHiddenVisibility);
        LLVMSetThreadLocalMode(pass->thread, has_static_storage(pass->module)
                                                 ? LLVMInitialExecTLSModel
                                                 : LLVMGeneralDynamicTLSModel);
    }
    return emit_intrinsic(pass, "llvm.threadlocal.address", pass->pointer, VALUES(pass->thread));
}

void position_at_start(struct pass *pass, LLVMBasicBlockRef basic_block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(basic_block);
    while (LLVMIsAPHINode(first) || LLVMIsALandingPadInst(first))
        first = LLVMGetNextInstruction(first);
    LLVMPositionBuilderBefore(pass->builder, first);
}

void position_after_call(struct pass *pass, LLVMValueRef call)
{
    if (LLVMIsAInvokeInst(call))
        split_edge(pass->builder, LLVMGetInstructionParent(call), 0);
    else
        LLVMPositionBuilderBefore(pass->builder, LLVMGetNextInstruction(call));
}

void expect_true(LLVMValueRef branch)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(branch));
    LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(context, "branch_weights", 14),
                                 LLVMValueAsMetadata(LLVMConstInt(i32, 2000, false)),
                                 LLVMValueAsMetadata(LLVMConstInt(i32, 1, false))};
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(context, "prof", 4),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, weights, 3)));
}
