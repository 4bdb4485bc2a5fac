/* The instrumenter's state for one module. module.c tells the order of the work. */
#pragma once

#include "ir/pass/support.h"
#include "stream/ir_unit.h"

typedef ARRAY(const char *) word_list;

struct pass_options {
    word_list byfl_options, included, excluded;
    const char *supervisor, *stamp; /* the latter may be NULL */
    bool is_byfl, strips_debug;
};

/* The unit description, as it grows. */
struct tables {
    ARRAY(char) text;
    ARRAY(uint8_t) code;
    ARRAY(uint32_t) options, instruction_locations;
    ARRAY(struct ir_unit_function) functions;
    ARRAY(struct ir_unit_alias) aliases;
    ARRAY(struct ir_unit_location) locations;
    ARRAY(struct ir_unit_block) blocks;
    ARRAY(struct ir_unit_edge) edges;
    ARRAY(struct ir_unit_sum) sums;
    ARRAY(struct ir_unit_site) sites;
    ARRAY(struct ir_unit_object) objects;
    ARRAY(LLVMValueRef) globals;
    uint32_t counter_count;

    struct intern known_texts, known_locations;
    ARRAY(uint32_t) text_offsets;
};

struct pass {
    const struct pass_options *options;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    LLVMTypeRef i8, i32, i64, pointer, nothing;
    bool is_x86, is_aarch64;
    bool polls;

    struct map chosen;          /* the functions to instrument */
    struct map run_by_handlers; /* those that a signal handler in this module may run */
    struct map numbers;         /* each one's place in the table, plus 1 */
    struct map printed;         /* the text of instructions that access memory */
    struct map described; /* the location of each DILocation, plus 1; the text of each DIFile */
    struct tables tables;

    LLVMValueRef unit, thread; /* struct sonde_ir_unit, and sonde_ir_thread */
    LLVMValueRef prepare;      /* helpers.h */
};

void instrument_module(LLVMModuleRef module, const struct pass_options *options);
