/* Signal handlers, which may interrupt instrumented code at any point. */
#pragma once

#include "ir/pass/pass.h"

/* Before functions are instrumented: fills in pass->run_by_handlers. */
void prepare_for_signals(struct pass *pass);
/* After, so that the unit has the callees' own names: sends sigaction and its kin to the run time.
 */
void redirect_setters(struct pass *pass);
/* Before `function` goes to its traced body: calls sonde_ir_divert, if it may be a handler. */
void emit_diversion(struct pass *pass, LLVMValueRef function, LLVMValueRef traced);
