#include "ir/pass/hooks.h"

#include "ir/abi.h"
#include "ir/pass/emit.h"
#include "stream/marker.h"

/* As in sonde/region.h, which cannot be included without defining its variables. */
enum { PRCTL_ARGUMENTS = 5 };

static bool is_one_of(const char *symbol, const char *const *names)
{
    while (*names && strcmp(symbol, *names) != 0)
        names++;
    return *names;
}

static bool has_argument(LLVMValueRef call, unsigned index, LLVMTypeKind kind)
{
    return index < LLVMGetNumArgOperands(call) &&
           LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, index))) == kind;
}

static bool is_region_request(LLVMValueRef instruction)
{
    const char *assembly = assembly_of(instruction);
    if (!assembly || !strstr(assembly, "syscall") || LLVMGetNumArgOperands(instruction) != 4)
        return false;
    LLVMValueRef option = LLVMGetOperand(instruction, 0);
    return LLVMIsAConstantInt(option) && LLVMConstIntGetZExtValue(option) == MARKER_PRCTL;
}

/* The system call has the first three arguments as operands, and the rest in its text. */
static void replace_prctl(struct pass *pass, LLVMValueRef call, bool is_assembly)
{
    LLVMValueRef arguments[PRCTL_ARGUMENTS];
    unsigned given = is_assembly ? 3 : LLVMGetNumArgOperands(call);
    LLVMPositionBuilderBefore(pass->builder, call);
    for (unsigned i = 0; i < PRCTL_ARGUMENTS; i++)
        arguments[i] = i < given ? emit_word(pass, LLVMGetOperand(call, i))
                                 : number(pass, is_assembly && i == 3 ? UINT64_MAX : 0);
    arguments[0] = LLVMBuildTrunc(pass->builder, arguments[0], pass->i32, "");
    LLVMValueRef result =
        emit_runtime_call(pass, "sonde_ir_prctl", pass->i32, arguments, PRCTL_ARGUMENTS);
    LLVMReplaceAllUsesWith(call,
                           LLVMBuildIntCast2(pass->builder, result, LLVMTypeOf(call), true, ""));
    if (LLVMIsAInvokeInst(call)) {
        /* The landing pad's phis still need their edge. */
        LLVMValueRef nothing = LLVMGetIntrinsicDeclaration(
            pass->module, LLVMLookupIntrinsicID("llvm.donothing", 14), NULL, 0);
        LLVMBuildInvoke2(pass->builder, LLVMGlobalGetValueType(nothing), nothing, NULL, 0,
                         LLVMGetNormalDest(call), LLVMGetUnwindDest(call), "");
    }
    LLVMInstructionEraseFromParent(call);
}

static void hook_exec(struct pass *pass, LLVMValueRef call)
{
    unsigned index = strcmp(callee_symbol(call), "execveat") == 0;
    LLVMValueRef path = has_argument(call, index, LLVMPointerTypeKind)
                            ? LLVMGetOperand(call, index)
                            : LLVMConstNull(pass->pointer);
    LLVMPositionBuilderBefore(pass->builder, call);
    emit_runtime_call(pass, "sonde_ir_exec_begins", pass->nothing, VALUES(path));
    position_after_call(pass, call);
    emit_runtime_call(pass, "sonde_ir_exec_failed", pass->nothing, NULL, 0);
}

static LLVMValueRef word_or_zero(struct pass *pass, LLVMValueRef call, unsigned index)
{
    bool is_given = has_argument(call, index, LLVMIntegerTypeKind) ||
                    has_argument(call, index, LLVMPointerTypeKind);
    return is_given ? emit_word(pass, LLVMGetOperand(call, index)) : number(pass, 0);
}

static void hook_fork(struct pass *pass, LLVMValueRef call)
{
    LLVMValueRef has_begun = LLVMConstNull(pass->i32);
    LLVMPositionBuilderBefore(pass->builder, call);
    if (!assembly_of(call)) {
        bool is_bare = strcmp(callee_symbol(call), "syscall") == 0;
        LLVMValueRef kind = is_bare ? word_or_zero(pass, call, 0) : number(pass, SONDE_IR_CLONE);
        has_begun = emit_runtime_call(pass, "sonde_ir_fork_begins", pass->i32,
                                      VALUES(kind, word_or_zero(pass, call, 1)));
    }
    position_after_call(pass, call);
    emit_runtime_call(pass, "sonde_ir_fork_ends", pass->nothing, VALUES(has_begun));
}

static bool may_fork(LLVMValueRef call, const char *symbol)
{
    static const char *const names[] = {"_Fork", "syscall", NULL};
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
    if (is_system_call(call))
        return !has_attribute(function, LLVMAttributeFunctionIndex, "naked");
    return is_one_of(symbol, names) && !is_must_tail(call);
}

/* The program may have a function of its own by that name. */
static bool is_clone(LLVMValueRef call, const char *symbol)
{
    return strcmp(symbol, "clone") == 0 && LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call)) &&
           has_argument(call, 2, LLVMIntegerTypeKind) && has_argument(call, 3, LLVMPointerTypeKind);
}

static void hook_call(struct pass *pass, LLVMValueRef call)
{
    static const char *const exits[] = {"_exit", "_Exit", NULL};
    static const char *const execs[] = {"execl",  "execle",  "execlp",   "execv",   "execve",
                                        "execvp", "execvpe", "execveat", "fexecve", NULL};
    LLVMValueRef callee = callee_of(call);
    const char *symbol = callee && LLVMIsDeclaration(callee) ? symbol_of(callee) : "";
    bool gives_integer = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMIntegerTypeKind;
    if (gives_integer && (is_region_request(call) || strcmp(symbol, "prctl") == 0)) {
        replace_prctl(pass, call, !callee);
    } else if (is_one_of(symbol, exits) && has_argument(call, 0, LLVMIntegerTypeKind)) {
        LLVMPositionBuilderBefore(pass->builder, call);
        emit_runtime_call(pass, "sonde_ir_exiting", pass->nothing, VALUES(LLVMGetOperand(call, 0)));
    } else if (is_one_of(symbol, execs) && !is_must_tail(call)) {
        hook_exec(pass, call);
    } else if (may_fork(call, symbol)) {
        hook_fork(pass, call);
    } else if (is_clone(call, symbol)) {
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1,
                       runtime_function(pass, "sonde_ir_clone", LLVMGetCalledFunctionType(call)));
    }
}

void hook_calls(struct pass *pass, LLVMValueRef function)
{
    EACH_BASIC_BLOCK (basic_block, function) {
        for (LLVMValueRef each = LLVMGetFirstInstruction(basic_block), next; each; each = next) {
            next = LLVMGetNextInstruction(each);
            if (LLVMIsACallInst(each) || LLVMIsAInvokeInst(each))
                hook_call(pass, each);
        }
    }
}
