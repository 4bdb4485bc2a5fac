/* Data objects: global variables, allocas, and the calls that allocate and release memory. */
#include <llvm-c/Comdat.h>

#include "ir/pass/body.h"
#include "ir/pass/emit.h"
#include "ir/pass/source.h"
#include "ir/pass/unit.h"
#include "stream/allocators.h"

/* The engine sees munmap as a system call, so it is not among the allocators. */
enum { ALLOCATOR_UNMAP = ALLOCATOR_RELEASE + 1, NONE = -1 };

/* Which argument is which. */
static const struct form {
    enum ir_object_kind kind;
    int8_t argument_count, size, count, old, old_size;
} forms[] = {
    [ALLOCATOR_SIZE] = {IR_OBJECT_ALLOCATE, 1, 0, NONE, NONE, NONE},
    [ALLOCATOR_COUNT_AND_SIZE] = {IR_OBJECT_ALLOCATE, 2, 1, 0, NONE, NONE},
    [ALLOCATOR_ALIGNED] = {IR_OBJECT_ALLOCATE, 2, 1, NONE, NONE, NONE},
    [ALLOCATOR_THROUGH_POINTER] = {IR_OBJECT_ALLOCATE, 3, 2, NONE, NONE, NONE},
    [ALLOCATOR_RESIZE] = {IR_OBJECT_RESIZE, 2, 1, NONE, 0, NONE},
    [ALLOCATOR_RESIZE_ARRAY] = {IR_OBJECT_RESIZE, 3, 2, 1, 0, NONE},
    [ALLOCATOR_MAP] = {IR_OBJECT_MAP, 2, 1, NONE, NONE, NONE},
    [ALLOCATOR_REMAP] = {IR_OBJECT_RESIZE, 3, 2, NONE, 0, 1},
    [ALLOCATOR_RELEASE] = {IR_OBJECT_RELEASE, 1, NONE, NONE, NONE, NONE},
    [ALLOCATOR_UNMAP] = {IR_OBJECT_UNMAP, 2, 1, NONE, NONE, NONE},
};

/* The table of addresses keeps what it lists from the linker's garbage collection. That must not
 * keep code as well, which may call what is not there. `known` has the answers so far. */
static bool leads_to_code(struct map *known, LLVMValueRef constant, int depth)
{
    enum { NO = 1, YES, MAX_DEPTH = 64 };
    if (depth > MAX_DEPTH || LLVMIsABlockAddress(constant) ||
        (LLVMIsAGlobalValue(constant) &&
         (!LLVMIsAGlobalVariable(constant) || LLVMIsDeclaration(constant))))
        return true;
    if (LLVMGetNumOperands(constant) == 0 || map_get(known, constant))
        return map_get(known, constant) == YES;
    map_set(known, constant, NO); /* it may lead back to itself */
    bool leads = false;
    for (int i = 0; i < LLVMGetNumOperands(constant) && !leads; i++)
        leads = leads_to_code(known, LLVMGetOperand(constant, i), depth + 1);
    map_set(known, constant, leads ? YES : NO);
    return leads;
}

static bool can_be_listed(struct map *known, LLVMValueRef global)
{
    return !LLVMIsDeclaration(global) && !LLVMIsThreadLocal(global) &&
           !has_prefix(symbol_of(global), "llvm.") && !has_prefix(symbol_of(global), "sonde.") &&
           LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == 0 &&
           !(is_local_symbol(global) && LLVMGetComdat(global)) && !LLVMGetSection(global) &&
           !leads_to_code(known, global, 0);
}

static const char *section_of(LLVMValueRef global)
{
    if (LLVMIsGlobalConstant(global))
        return ".rodata";
    return LLVMIsNull(LLVMGetInitializer(global)) ? ".bss" : ".data";
}

void survey_globals(struct pass *pass)
{
    struct map known = {0};
    for (LLVMValueRef global = LLVMGetFirstGlobal(pass->module); global;
         global = LLVMGetNextGlobal(global)) {
        if (!can_be_listed(&known, global))
            continue;
        struct ir_unit_object object = {
            .bytes = LLVMABISizeOfType(pass->layout, LLVMGlobalGetValueType(global)),
            .kind = IR_OBJECT_GLOBAL,
            .block = IR_UNIT_NONE,
            .instruction = IR_UNIT_NONE};
        object.name = unit_text(pass, symbol_of(global));
        object.origin = unit_text(pass, section_of(global));
        source_position(pass, global, &object.file, &object.line);
        APPEND(&pass->tables.objects, object);
        APPEND(&pass->tables.globals, global);
    }
    map_free(&known);
}

static uint32_t add_object(struct survey *survey, LLVMValueRef instruction, uint32_t index,
                           enum ir_object_kind kind, const char *origin)
{
    struct pass *pass = survey->pass;
    struct ir_unit_object object = {.kind = kind,
                                    .origin = unit_text(pass, origin),
                                    .block = block_number(survey, open_piece(survey)),
                                    .instruction = index};
    uint32_t location = source_location(pass, instruction);
    if (location != IR_UNIT_NONE) {
        object.file = pass->tables.locations.items[location].file;
        object.line = pass->tables.locations.items[location].line;
    }
    source_name_object(pass, (LLVMMetadataRef)map_get(&survey->variables, instruction), &object);
    return APPEND(&pass->tables.objects, object);
}

uint32_t survey_alloca(struct survey *survey, LLVMValueRef instruction)
{
    uint32_t index = block_of(survey, open_piece(survey))->instruction_count;
    return add_object(survey, instruction, index, IR_OBJECT_STACK, "stack");
}

static int form_of(const char *symbol)
{
    for (uint16_t i = 0; i < allocator_count; i++)
        if (strcmp(symbol, allocators[i].symbol) == 0)
            return allocators[i].kind;
    if (has_prefix(symbol, "_ZdlPv") || has_prefix(symbol, "_ZdaPv"))
        return strstr(symbol, "nothrow") ? ALLOCATOR_RELEASE : NONE;
    return strcmp(symbol, "munmap") == 0 ? ALLOCATOR_UNMAP : NONE;
}

static bool is_word(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind;
}

static bool comes_before_call(const struct form *form)
{
    return form->kind == IR_OBJECT_RELEASE || form->kind == IR_OBJECT_UNMAP;
}

/* A program may have a function of that name that is something else. */
static bool fits(LLVMValueRef call, const struct form *form)
{
    if ((int)LLVMGetNumArgOperands(call) < form->argument_count)
        return false;
    for (int i = 0; i < form->argument_count; i++)
        if (!is_word(LLVMGetOperand(call, i)))
            return false;
    return comes_before_call(form) || (is_word(call) && !is_must_tail(call));
}

void survey_allocator(struct survey *survey, LLVMValueRef call)
{
    const char *symbol = callee_symbol(call);
    int form = form_of(symbol);
    if (form == NONE || !fits(call, &forms[form]))
        return;
    uint32_t index = block_of(survey, open_piece(survey))->instruction_count - 1;
    uint32_t object = add_object(survey, call, index, forms[form].kind, symbol);
    APPEND(&survey->notices, (struct notice){call, object, form});
}

static LLVMValueRef emit_argument(struct pass *pass, LLVMValueRef call, int index)
{
    return index == NONE ? number(pass, 0) : emit_word(pass, LLVMGetOperand(call, index));
}

static LLVMValueRef emit_object_address(struct pass *pass, LLVMValueRef call, uint32_t form)
{
    if (comes_before_call(&forms[form]))
        return emit_argument(pass, call, 0);
    if (form != ALLOCATOR_THROUGH_POINTER)
        return emit_word(pass, call);
    LLVMValueRef home =
        LLVMBuildIntToPtr(pass->builder, emit_argument(pass, call, 0), pass->pointer, "");
    LLVMValueRef stored = emit_load(pass, pass->i64, home, 0);
    return LLVMBuildSelect(pass->builder, LLVMBuildIsNull(pass->builder, call, ""), stored,
                           number(pass, 0), "");
}

void emit_notice(struct body *body, const struct notice *notice)
{
    struct pass *pass = body->pass;
    const struct form *form = &forms[notice->form];
    LLVMValueRef call = in_body(body, notice->call);
    if (comes_before_call(form))
        LLVMPositionBuilderBefore(pass->builder, call);
    else
        position_after_call(pass, call);
    LLVMValueRef address = emit_object_address(pass, call, notice->form);
    LLVMValueRef bytes = emit_argument(pass, call, form->size);
    if (form->count != NONE)
        bytes = LLVMBuildMul(pass->builder, bytes, emit_argument(pass, call, form->count), "");
    LLVMValueRef old = emit_argument(pass, call, form->old);
    emit_runtime_call(pass, "sonde_ir_notice", pass->nothing,
                      VALUES(pass->unit, LLVMConstInt(pass->i32, notice->object, false), address,
                             bytes, old, emit_argument(pass, call, form->old_size)));
}
