#include "ir/pass/source.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>

#include "ir/pass/unit.h"

/* The C API has no names for these operands of debug nodes. */
enum { BLOCK_SCOPE = 1, VARIABLE_NAME = 1, SUBPROGRAM_NAME = 2, SUBPROGRAM_SYMBOL = 3 };

static LLVMValueRef node_operand(const struct pass *pass, LLVMMetadataRef node, unsigned index)
{
    return LLVMGetOperand(LLVMMetadataAsValue(pass->context, node), index);
}

static uint32_t node_text(struct pass *pass, LLVMMetadataRef node, unsigned index)
{
    LLVMValueRef string = node_operand(pass, node, index);
    unsigned length = 0;
    const char *text = string ? LLVMGetMDString(string, &length) : NULL;
    return text ? unit_bytes_as_text(pass, text, length) : 0;
}

static uint32_t file_path(struct pass *pass, LLVMMetadataRef file)
{
    if (!file || map_get(&pass->described, file))
        return map_get(&pass->described, file);
    unsigned name_length, folder_length;
    const char *name = LLVMDIFileGetFilename(file, &name_length);
    const char *folder = LLVMDIFileGetDirectory(file, &folder_length);
    if (name_length == 0)
        return 0;
    if (name[0] == '/')
        folder_length = 0;
    char *path;
    if (asprintf(&path, "%.*s%s%.*s", (int)folder_length, folder_length ? folder : "",
                 folder_length && folder[folder_length - 1] != '/' ? "/" : "", (int)name_length,
                 name) < 0)
        fail("out of memory");
    uint32_t text = unit_text(pass, path);
    free(path);
    map_set(&pass->described, file, text);
    return text;
}

static uint32_t function_of_scope(struct pass *pass, LLVMMetadataRef scope)
{
    while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = LLVMValueAsMetadata(node_operand(pass, scope, BLOCK_SCOPE));
    uint32_t symbol = node_text(pass, scope, SUBPROGRAM_SYMBOL);
    return symbol ? symbol : node_text(pass, scope, SUBPROGRAM_NAME);
}

static uint32_t describe_location(struct pass *pass, LLVMMetadataRef node)
{
    if (!node)
        return IR_UNIT_NONE;
    uint32_t known = map_get(&pass->described, node);
    if (known)
        return known - 1;
    LLVMMetadataRef scope = LLVMDILocationGetScope(node);
    struct ir_unit_location location = {.line = LLVMDILocationGetLine(node)};
    location.file = file_path(pass, LLVMDIScopeGetFile(scope));
    location.function = function_of_scope(pass, scope);
    location.caller = describe_location(pass, LLVMDILocationGetInlinedAt(node));
    int32_t number = intern_add(&pass->tables.known_locations, &location, sizeof location);
    if (number < 0)
        fail("out of memory");
    if ((size_t)number == pass->tables.locations.count)
        APPEND(&pass->tables.locations, location);
    map_set(&pass->described, node, number + 1);
    return number;
}

uint32_t source_location(struct pass *pass, LLVMValueRef instruction)
{
    return describe_location(pass, LLVMInstructionGetDebugLoc(instruction));
}

static LLVMMetadataRef variable_of_global(LLVMValueRef global)
{
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(global));
    LLVMMetadataRef variable = NULL;
    for (unsigned i = 0; i < count && !variable; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) ==
            LLVMGetMDKindIDInContext(context, "dbg", 3))
            variable = LLVMDIGlobalVariableExpressionGetVariable(
                LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return variable;
}

void source_position(struct pass *pass, LLVMValueRef global, uint32_t *file, uint32_t *line)
{
    bool is_function = LLVMIsAFunction(global);
    LLVMMetadataRef node = is_function ? LLVMGetSubprogram(global) : variable_of_global(global);
    if (!node)
        return;
    *file = file_path(pass, is_function ? LLVMDIScopeGetFile(node) : LLVMDIVariableGetFile(node));
    *line = is_function ? LLVMDISubprogramGetLine(node) : LLVMDIVariableGetLine(node);
}

static void offer_variable(struct map *variables, LLVMValueRef value, LLVMMetadataRef variable)
{
    if (value && variable && (LLVMIsAAllocaInst(value) || is_call_like(value)) &&
        !map_get(variables, value))
        map_set(variables, value, (uintptr_t)variable);
}

/* What an inlined callee says of an alloca's value is its own pointer to it, such as `this`. */
static bool only_points_to(LLVMValueRef value, LLVMMetadataRef location)
{
    return value && LLVMIsAAllocaInst(value) && location && LLVMDILocationGetInlinedAt(location);
}

#if LLVM_VERSION_MAJOR >= 22
/* An assignment's address cannot be asked for, but a variable's first follows its alloca. */
static void find_variables_at(LLVMValueRef instruction, struct map *variables)
{
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
         record = LLVMGetNextDbgRecord(record)) {
        LLVMDbgRecordKind kind = LLVMDbgRecordGetKind(record);
        if (kind == LLVMDbgRecordLabel ||
            (kind == LLVMDbgRecordValue && only_points_to(LLVMDbgVariableRecordGetValue(record, 0),
                                                          LLVMDbgRecordGetDebugLoc(record))))
            continue;
        bool follows = kind == LLVMDbgRecordAssign && previous && LLVMIsAAllocaInst(previous);
        offer_variable(variables, follows ? previous : LLVMDbgVariableRecordGetValue(record, 0),
                       LLVMDbgVariableRecordGetVariable(record));
    }
}
#else
static void find_variables_at(LLVMValueRef instruction, struct map *variables)
{
    enum { VALUE, VARIABLE, ASSIGNED_ADDRESS = 4 };
    if (!LLVMIsADbgVariableIntrinsic(instruction))
        return;
    bool is_assignment = LLVMGetNumArgOperands(instruction) > ASSIGNED_ADDRESS;
    LLVMValueRef wrapped = LLVMGetOperand(instruction, is_assignment ? ASSIGNED_ADDRESS : VALUE);
    if (LLVMIsAValueAsMetadata(wrapped) &&
        (is_assignment || LLVMIsADbgDeclareInst(instruction) ||
         !only_points_to(LLVMGetOperand(wrapped, 0), LLVMInstructionGetDebugLoc(instruction))))
        offer_variable(variables, LLVMGetOperand(wrapped, 0),
                       LLVMValueAsMetadata(LLVMGetOperand(instruction, VARIABLE)));
}
#endif

void source_find_variables(LLVMValueRef function, struct map *variables)
{
    if (!LLVMGetSubprogram(function))
        return;
    EACH_BASIC_BLOCK (basic_block, function) {
        EACH_INSTRUCTION (instruction, basic_block) {
            find_variables_at(instruction, variables);
            if (LLVMIsAStoreInst(instruction) && is_call_like(LLVMGetOperand(instruction, 0))) {
                LLVMValueRef home = LLVMGetOperand(instruction, 1);
                offer_variable(variables, LLVMGetOperand(instruction, 0),
                               LLVMIsAGlobalVariable(home)
                                   ? variable_of_global(home)
                                   : (LLVMMetadataRef)map_get(variables, home));
            }
        }
    }
}

void source_name_object(struct pass *pass, LLVMMetadataRef variable, struct ir_unit_object *object)
{
    if (!variable)
        return;
    object->name = node_text(pass, variable, VARIABLE_NAME);
    if (object->kind == IR_OBJECT_STACK) {
        object->file = file_path(pass, LLVMDIVariableGetFile(variable));
        object->line = LLVMDIVariableGetLine(variable);
    }
}

/* An instruction's first line is indented by just two blanks, as is only the end of a switch. */
static char *next_instruction_line(char *at)
{
    while ((at = strstr(at, "\n  ")) && (at[3] == ' ' || at[3] == ']'))
        at += 3;
    return at ? at + 3 : NULL;
}

static char *take_function_lines(struct pass *pass, LLVMValueRef function, char *at)
{
    EACH_BASIC_BLOCK (basic_block, function) {
        EACH_INSTRUCTION (instruction, basic_block) {
            at = at ? next_instruction_line(at) : NULL;
            if (at)
                map_set(&pass->printed, instruction, (uintptr_t)at);
        }
    }
    return at;
}

/* Printing one instruction numbers all of the module's values, so print them all at once. */
void source_print_accesses(struct pass *pass)
{
    char *at = LLVMPrintModuleToString(pass->module);
    EACH_FUNCTION (function, pass->module)
        if (at && !LLVMIsDeclaration(function))
            at = take_function_lines(pass, function, strstr(at, "\ndefine "));
}
