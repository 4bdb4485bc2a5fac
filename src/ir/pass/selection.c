#include "ir/pass/selection.h"

#include <ctype.h>

#include "ir/pass/copy.h"
#include "symbols/readable_name.h"
#include "symbols/symbol_name.h"

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static const char mark_name[] = "sonde-seen";

bool is_marked(LLVMValueRef function)
{
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, mark_name,
                                         sizeof mark_name - 1);
}

void mark(struct pass *pass, LLVMValueRef function)
{
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(pass->context, mark_name, sizeof mark_name - 1, "", 0));
}

/* A numeric label may be defined again, and so may one that is made unique with %=. */
static bool is_unique_label(const char *text, const char *colon)
{
    const char *start = colon;
    while (start > text && !isspace((unsigned char)start[-1]) && !strchr(";,", start[-1]))
        start--;
    size_t length = colon - start;
    bool is_modifier_or_segment = memmem(start, length, "${", 2) || memchr(start, '%', length);
    return !is_modifier_or_segment && strspn(start, "0123456789") < length;
}

static bool defines_symbol(const char *text)
{
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++)
        if (is_unique_label(text, colon))
            return true;
    return strstr(text, ".macro") || strstr(text, ".equiv");
}

bool takes_copies(LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (has_attribute(function, i + 1, "byval"))
            return true;
    return false;
}

bool can_be_copied(LLVMValueRef function)
{
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) ||
        LLVMGetFunctionCallConv(function) == LLVMX86INTRCallConv)
        return false;
    bool keeps_frame = takes_copies(function); /* so a chain of tail calls would grow the stack */
    EACH_BASIC_BLOCK (basic_block, function) {
        EACH_INSTRUCTION (instruction, basic_block) {
            const char *assembly = assembly_of(instruction);
            if ((assembly && defines_symbol(assembly)) ||
                (keeps_frame && is_must_tail(instruction)))
                return false;
        }
    }
    return true;
}

static void remove_blanks(char *text)
{
    for (const char *from = text; (*text = *from); from++)
        text += !isspace((unsigned char)*text);
}

/* Takes the name, which may be NULL. */
static bool is_among(const struct intern *names, char *name)
{
    if (!name)
        return false;
    remove_blanks(name);
    bool is_found = intern_find(names, name, strlen(name)) >= 0;
    free(name);
    return is_found;
}

/* By its symbol, as the demangler has it, or as reports have it. */
static bool is_spelt(const struct intern *names, const char *symbol, size_t length)
{
    char *plain = need_memory(strndup(symbol, length));
    char *demangled = has_prefix(plain, "_Z") ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    bool is_found = is_among(names, plain);
    return is_among(names, demangled) || is_found ||
           is_among(names, need_memory(readable_name(symbol, length, false)));
}

/* The parts and copies that the compiler has made of a function go with it. */
static bool is_listed(const struct intern *names, const char *symbol)
{
    if (intern_count(names) == 0)
        return false;
    size_t whole = strlen(symbol), stem = symbol_name_parse(symbol).length;
    return is_spelt(names, symbol, whole) || (stem < whole && is_spelt(names, symbol, stem));
}

static struct intern name_set(const word_list *list)
{
    struct intern names = {0};
    ARRAY_EACH (item, list) {
        char *name = need_memory(strdup(*item));
        remove_blanks(name);
        if (intern_add(&names, name, strlen(name)) < 0)
            fail("out of memory");
        free(name);
    }
    return names;
}

/* A resolver runs before thread-local storage exists, so it calls plain copies of its callees. */
static void keep_plain(struct pass *pass, struct map *copies, LLVMValueRef function)
{
    mark(pass, function);
    EACH_BASIC_BLOCK (basic_block, function) {
        EACH_INSTRUCTION (call, basic_block) {
            LLVMValueRef callee = callee_of(call);
            if (!callee || !LLVMIsAFunction(callee) || LLVMIsDeclaration(callee) ||
                is_marked(callee))
                continue;
            if (!can_be_copied(callee)) {
                keep_plain(pass, copies, callee);
                continue;
            }
            if (!map_get(copies, callee)) {
                struct map values = {0};
                LLVMValueRef copy = copy_function(pass, callee, ".sonde_plain", &values);
                map_free(&values);
                map_set(copies, callee, (uintptr_t)copy);
                keep_plain(pass, copies, copy);
            }
            LLVMSetOperand(call, LLVMGetNumOperands(call) - 1,
                           (LLVMValueRef)map_get(copies, callee));
        }
    }
}

static void spare_resolvers(struct pass *pass)
{
    struct map copies = {0};
    for (LLVMValueRef ifunc = LLVMGetFirstGlobalIFunc(pass->module); ifunc;
         ifunc = LLVMGetNextGlobalIFunc(ifunc)) {
        LLVMValueRef resolver = LLVMGetGlobalIFuncResolver(ifunc);
        while (LLVMIsAGlobalAlias(resolver))
            resolver = LLVMAliasGetAliasee(resolver);
        if (LLVMIsAFunction(resolver))
            keep_plain(pass, &copies, resolver);
    }
    map_free(&copies);
}

static bool is_eligible(const struct pass *pass, LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) && !is_marked(function) &&
           !has_attribute(function, LLVMAttributeFunctionIndex, "naked") &&
           !(pass->options->is_byfl && strcmp(symbol_of(function), "bf_categorize_counters") == 0);
}

void choose_functions(struct pass *pass)
{
    struct intern included = name_set(&pass->options->included);
    struct intern excluded = name_set(&pass->options->excluded);
    spare_resolvers(pass);
    EACH_FUNCTION (function, pass->module) {
        const char *symbol = symbol_of(function);
        if (is_eligible(pass, function) && !is_listed(&excluded, symbol) &&
            (intern_count(&included) == 0 || is_listed(&included, symbol)))
            map_set(&pass->chosen, function, true);
    }
    intern_free(&included);
    intern_free(&excluded);
}
