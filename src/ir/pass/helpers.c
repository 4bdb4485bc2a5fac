#include "ir/pass/helpers.h"

#include "ir/abi.h"
#include "ir/pass/emit.h"
#include "ir/pass/selection.h"

static void write_constructor(struct pass *pass)
{
    emit_runtime_call(pass, "sonde_ir_enter", pass->nothing, VALUES(pass->unit));
    LLVMBuildRetVoid(pass->builder);
}

static void write_prepare(struct pass *pass)
{
    LLVMValueRef address = emit_word(pass, emit_counters(pass));
    LLVMValueRef tracing =
        emit_load(pass, pass->i64, emit_thread(pass), offsetof(struct sonde_ir_thread, tracing));
    LLVMValueRef only_counts = LLVMBuildIsNull(pass->builder, tracing, "");
    LLVMBuildRet(pass->builder,
                 LLVMBuildSelect(pass->builder, only_counts, address, number(pass, 0), ""));
}

/* Leaves the caller's builder where it is. */
static LLVMValueRef define(struct pass *pass, const char *name, LLVMTypeRef result,
                           void (*write)(struct pass *))
{
    enum { ASYNCHRONOUS = 2 };
    LLVMValueRef function =
        LLVMAddFunction(pass->module, name, LLVMFunctionType(result, NULL, 0, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_attribute(function, "nounwind");
    add_attribute(function, "noinline");
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(pass->context, attribute_kind("uwtable"), ASYNCHRONOUS));
    mark(pass, function);
    LLVMBuilderRef callers = pass->builder;
    pass->builder = LLVMCreateBuilderInContext(pass->context);
    LLVMPositionBuilderAtEnd(pass->builder,
                             LLVMAppendBasicBlockInContext(pass->context, function, ""));
    write(pass);
    LLVMDisposeBuilder(pass->builder);
    pass->builder = callers;
    return function;
}

LLVMValueRef helper_constructor(struct pass *pass)
{
    return define(pass, "sonde.start", pass->nothing, write_constructor);
}

LLVMValueRef helper_prepare(struct pass *pass)
{
    if (pass->prepare)
        return pass->prepare;
    pass->prepare = define(pass, "sonde.prepare", pass->i64, write_prepare);
    /* Its callers can then leave their arguments in registers, and a leaf needs no frame. */
    if (pass->is_x86 || pass->is_aarch64)
        LLVMSetFunctionCallConv(pass->prepare, LLVMPreserveMostCallConv);
    return pass->prepare;
}
