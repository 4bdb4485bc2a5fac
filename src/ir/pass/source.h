/* What the module says about its source: lines, inlining and the names of variables. */
#pragma once

#include "ir/pass/pass.h"

/* A location in the unit, or IR_UNIT_NONE. */
uint32_t source_location(struct pass *pass, LLVMValueRef instruction);
/* Where a function or global variable is defined. The file is a text of the unit. */
void source_position(struct pass *pass, LLVMValueRef global, uint32_t *file, uint32_t *line);

/* Maps each of a function's allocas and calls to the first variable that it serves. */
void source_find_variables(LLVMValueRef function, struct map *variables);
/* Sets the object's name and position from such a variable, which may be NULL. */
void source_name_object(struct pass *pass, LLVMMetadataRef variable, struct ir_unit_object *object);

/* Fills in `printed`. The module must be as it was read. */
void source_print_accesses(struct pass *pass);
