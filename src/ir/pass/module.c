/* Instruments a module. Each chosen function is surveyed, which fills in the unit's tables, and is
 * then copied. The original is made to count, and the copy to count and trace; ir/abi.h shows how a
 * thread finds the one that it needs. So counting pays nothing for tracing but the time to compile
 * the copy, which is therefore not optimised. */
#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>

#include "ir/pass/body.h"
#include "ir/pass/copy.h"
#include "ir/pass/hooks.h"
#include "ir/pass/selection.h"
#include "ir/pass/signals.h"
#include "ir/pass/source.h"
#include "ir/pass/unit.h"

static bool has_option(const struct pass_options *options, const char *option)
{
    ARRAY_EACH (given, &options->byfl_options)
        if (strcmp(*given, option) == 0)
            return true;
    return false;
}

static void run_passes(LLVMModuleRef module, const char *passes)
{
    LLVMErrorRef error = LLVMRunPasses(module, passes, NULL, LLVMCreatePassBuilderOptions());
    if (error)
        fail("cannot run LLVM's passes '%s': %s", passes, LLVMGetErrorMessage(error));
}

/* What the optimiser does in the end anyway. A coroutine may go on in another thread, so its parts
 * must be functions; and a body that is only there to be inlined would count for nobody. */
static void finish_lowering(LLVMModuleRef module)
{
    bool has_coroutines = false, has_borrowed = false;
    EACH_FUNCTION (function, module) {
        has_coroutines |=
            has_prefix(symbol_of(function), "llvm.coro.") && LLVMGetFirstUse(function);
        has_borrowed |= LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage;
    }
    if (has_coroutines)
        run_passes(module, "coro-early,cgscc(coro-split),coro-cleanup");
    if (has_borrowed)
        run_passes(module, "always-inline,elim-avail-extern");
}

static void begin(struct pass *pass)
{
    pass->context = LLVMGetModuleContext(pass->module);
    pass->layout = LLVMGetModuleDataLayout(pass->module);
    pass->builder = LLVMCreateBuilderInContext(pass->context);
    pass->i8 = LLVMInt8TypeInContext(pass->context);
    pass->i32 = LLVMInt32TypeInContext(pass->context);
    pass->i64 = LLVMInt64TypeInContext(pass->context);
    pass->pointer = LLVMPointerTypeInContext(pass->context, 0);
    pass->nothing = LLVMVoidTypeInContext(pass->context);
    pass->polls = has_option(pass->options, "-bf-every-bb");
    const char *target = LLVMGetTarget(pass->module);
    if (!*target)
        target = LLVMGetDefaultTargetTriple();
    pass->is_x86 = has_prefix(target, "x86_64");
    pass->is_aarch64 = has_prefix(target, "aarch64");
    if (LLVMPointerSize(pass->layout) != 8 || LLVMByteOrder(pass->layout) != LLVMLittleEndian)
        fail("cannot instrument code for %s: the target must be 64-bit and little-endian", target);
}

/* The function now writes to memory, and may call the run time, which may call the program. */
static void drop_false_attributes(LLVMValueRef function)
{
    static const char *const names[] = {"memory", "speculatable", "nosync",
                                        "nofree", "norecurse",    "nocallback"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        unsigned kind = attribute_kind(names[i]);
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
        for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
            if (callee_of(LLVMGetUser(use)) == function)
                LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, kind);
    }
}

/* Records tell frames apart by their addresses. */
static void keep_own_frame(LLVMValueRef function)
{
    remove_attribute(function, "alwaysinline");
    add_attribute(function, "noinline");
}

static LLVMValueRef make_traced_copy(struct pass *pass, const struct survey *survey)
{
    struct map values = {0};
    LLVMValueRef copy = copy_function(pass, survey->function, ".sonde_traced", &values);
    LLVMSetComdat(copy, LLVMGetComdat(survey->function));
    keep_own_frame(copy);
    remove_attribute(copy, "optsize");
    remove_attribute(copy, "minsize");
    remove_attribute(copy, "optdebug");
    add_attribute(copy, "optnone");
    instrument_tracing(
        &(struct body){.pass = pass, .survey = survey, .function = copy, .values = &values});
    map_free(&values);
    return copy;
}

static void instrument_function(struct pass *pass, LLVMValueRef function)
{
    struct survey survey = {.pass = pass, .function = function};
    struct body body = {.pass = pass, .survey = &survey, .function = function};
    survey_function(&survey);
    drop_false_attributes(function);
    if (!pass->polls && can_be_copied(function)) {
        instrument_counting(&body, make_traced_copy(pass, &survey));
    } else {
        keep_own_frame(function);
        instrument_tracing(&body);
    }
    survey_free(&survey);
}

static void list_aliases(struct pass *pass)
{
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(pass->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMValueRef target = alias;
        while (LLVMIsAGlobalAlias(target))
            target = LLVMAliasGetAliasee(target);
        uint32_t number = map_get(&pass->numbers, target);
        if (number && !is_local_symbol(alias))
            APPEND(&pass->tables.aliases,
                   (struct ir_unit_alias){unit_text(pass, symbol_of(alias)), number - 1});
    }
}

static bool is_new(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) && !is_marked(function);
}

/* A module may have been linked from some that were instrumented and some that were not. */
static bool is_done(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module)
        if (is_new(function))
            return false;
    return LLVMGetNamedFunction(module, "sonde_ir_enter");
}

static void instrument_functions(struct pass *pass)
{
    choose_functions(pass);
    prepare_for_signals(pass);
    EACH_FUNCTION (function, pass->module)
        if (map_get(&pass->chosen, function))
            instrument_function(pass, function);
    redirect_setters(pass);
    EACH_FUNCTION (function, pass->module) {
        if (is_new(function)) {
            hook_calls(pass, function);
            mark(pass, function);
        }
    }
}

static void add_assembly(LLVMModuleRef module, const char *line)
{
    LLVMAppendModuleInlineAsm(module, line, strlen(line));
}

/* As numbers, so that no name needs quoting. */
static void add_bytes(LLVMModuleRef module, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        char line[sizeof ".byte 255"];
        snprintf(line, sizeof line, ".byte %d", (uint8_t)text[at]);
        add_assembly(module, line);
    }
}

static void add_stamp(LLVMModuleRef module, const char *stamp)
{
    size_t length;
    const char *source = LLVMGetSourceFileName(module, &length);
    add_assembly(module, ".pushsection " IR_UNIT_STAMP_SECTION ",\"\",%progbits");
    add_bytes(module, stamp, strlen(stamp));
    add_bytes(module, "\n", 1);
    add_bytes(module, source, length);
    add_assembly(module, ".byte 0\n.popsection");
}

void instrument_module(LLVMModuleRef module, const struct pass_options *options)
{
    static struct pass pass; /* lasts as long as the process */
    pass = (struct pass){.options = options, .module = module};
    if (is_done(module))
        return;
    begin(&pass);
    finish_lowering(module);
    if (has_option(options, "-bf-strides") || has_option(options, "-bf-data-structs"))
        source_print_accesses(&pass);
#if LLVM_VERSION_MAJOR < 21
    LLVMSetIsNewDbgInfoFormat(module, false); /* the C API cannot read debug records yet */
#endif
    unit_begin(&pass);
    survey_globals(&pass);
    instrument_functions(&pass);
    list_aliases(&pass);
    unit_finish(&pass);
    if (options->stamp)
        add_stamp(module, options->stamp);
    if (options->strips_debug)
        LLVMStripModuleDebugInfo(module);
}
