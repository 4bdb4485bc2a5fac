#include "ir/pass/signals.h"

#include "ir/pass/emit.h"

/* Returns whether the module sets any. */
static bool redirect_setters(struct pass *pass)
{
    static const char *const names[][2] = {{"sigaction", "sonde_ir_sigaction"},
                                           {"signal", "sonde_ir_signal"},
                                           {"bsd_signal", "sonde_ir_signal"},
                                           {"sysv_signal", "sonde_ir_sysv_signal"},
                                           {"__sysv_signal", "sonde_ir_sysv_signal"}};
    bool sets_handlers = false;
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        LLVMValueRef theirs = LLVMGetNamedFunction(pass->module, names[i][0]);
        if (!theirs || !LLVMIsDeclaration(theirs))
            continue;
        LLVMReplaceAllUsesWith(theirs,
                               runtime_function(pass, names[i][1], LLVMGlobalGetValueType(theirs)));
        sets_handlers = true;
    }
    return sets_handlers;
}

/* It takes a signal's number, and its address is used. */
static bool may_be_handler(const struct pass *pass, LLVMValueRef function)
{
    if (LLVMCountParams(function) == 0 || LLVMTypeOf(LLVMGetParam(function, 0)) != pass->i32 ||
        LLVMGetReturnType(LLVMGlobalGetValueType(function)) != pass->nothing)
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (callee_of(LLVMGetUser(use)) != function)
            return true;
    return false;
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
        if (may_be_handler(pass, function))
            reach(pass, &waiting, function);
    for (size_t i = 0; i < waiting.count; i++)
        EACH_BASIC_BLOCK (basic_block, waiting.items[i])
            EACH_INSTRUCTION (instruction, basic_block)
                reach(pass, &waiting, callee_of(instruction));
    array_free(&waiting);
}

void prepare_for_signals(struct pass *pass)
{
    if (redirect_setters(pass))
        find_handlers_callees(pass);
}
