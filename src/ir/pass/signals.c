#include "ir/pass/signals.h"

#include "ir/pass/emit.h"
#include "ir/pass/selection.h"

static const char *const setters[][2] = {{"sigaction", "sonde_ir_sigaction"},
                                         {"signal", "sonde_ir_signal"},
                                         {"bsd_signal", "sonde_ir_signal"},
                                         {"sysv_signal", "sonde_ir_sysv_signal"},
                                         {"__sysv_signal", "sonde_ir_sysv_signal"}};

static LLVMValueRef declared_setter(const struct pass *pass, size_t index)
{
    LLVMValueRef function = LLVMGetNamedFunction(pass->module, setters[index][0]);
    return function && LLVMIsDeclaration(function) ? function : NULL;
}

void redirect_setters(struct pass *pass)
{
    for (size_t i = 0; i < LENGTH_OF(setters); i++) {
        LLVMValueRef theirs = declared_setter(pass, i);
        if (theirs)
            LLVMReplaceAllUsesWith(
                theirs, runtime_function(pass, setters[i][1], LLVMGlobalGetValueType(theirs)));
    }
}

enum { HANDLER_PARAMETERS = 3 };

static bool has_type_of_handler(const struct pass *pass, LLVMValueRef function)
{
    unsigned count = LLVMCountParams(function);
    if (count == 0 || count > HANDLER_PARAMETERS ||
        LLVMGetFunctionCallConv(function) != LLVMCCallConv ||
        LLVMGetReturnType(LLVMGlobalGetValueType(function)) != pass->nothing)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (LLVMTypeOf(LLVMGetParam(function, i)) != (i ? pass->pointer : pass->i32))
            return false;
    return !takes_copies(function);
}

static bool has_address_taken(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (callee_of(LLVMGetUser(use)) != function)
            return true;
    return false;
}

void emit_diversion(struct pass *pass, LLVMValueRef function, LLVMValueRef traced)
{
    if (!has_type_of_handler(pass, function) ||
        (is_local_symbol(function) && !has_address_taken(function)))
        return;
    LLVMValueRef caller =
        emit_intrinsic(pass, "llvm.returnaddress", NULL, VALUES(LLVMConstNull(pass->i32)));
    LLVMValueRef nothing = LLVMConstNull(pass->pointer);
    LLVMValueRef arguments[2 + HANDLER_PARAMETERS] = {caller, traced, NULL, nothing, nothing};
    LLVMGetParams(function, arguments + 2);
    LLVMValueRef has_run =
        emit_runtime_call(pass, "sonde_ir_divert", pass->i32, arguments, LENGTH_OF(arguments));
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(pass->context, function, "");
    LLVMBasicBlockRef onward = LLVMAppendBasicBlockInContext(pass->context, function, "");
    LLVMBuildCondBr(pass->builder, LLVMBuildIsNull(pass->builder, has_run, ""), onward, done);
    LLVMPositionBuilderAtEnd(pass->builder, done);
    LLVMBuildRetVoid(pass->builder);
    LLVMPositionBuilderAtEnd(pass->builder, onward);
}

typedef ARRAY(LLVMValueRef) function_list;

static void reach(struct pass *pass, function_list *waiting, LLVMValueRef function)
{
    if (!function || !LLVMIsAFunction(function) || map_get(&pass->run_by_handlers, function))
        return;
    map_set(&pass->run_by_handlers, function, true);
    APPEND(waiting, function);
}

static void find_handlers_callees(struct pass *pass)
{
    function_list waiting = {0};
    EACH_FUNCTION (function, pass->module)
        if (has_type_of_handler(pass, function) && has_address_taken(function))
            reach(pass, &waiting, function);
    for (size_t i = 0; i < waiting.count; i++)
        EACH_BASIC_BLOCK (basic_block, waiting.items[i])
            EACH_INSTRUCTION (instruction, basic_block)
                reach(pass, &waiting, callee_of(instruction));
    array_free(&waiting);
}

void prepare_for_signals(struct pass *pass)
{
    bool sets_handlers = false;
    for (size_t i = 0; i < LENGTH_OF(setters); i++)
        sets_handlers |= declared_setter(pass, i) != NULL;
    if (sets_handlers)
        find_handlers_callees(pass);
}
