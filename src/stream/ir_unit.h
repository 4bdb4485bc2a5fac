/* The description of one instrumented translation unit: what its counters and records mean.
 *
 * `sonde-ir` puts it in the object file, and the run time hands it on unread. It is a header and
 * flat tables with no pointers, little-endian and aligned to 8 bytes. A reference is an index into
 * a table, or IR_UNIT_NONE where that is allowed. Text is an offset into IR_UNIT_TEXT, and ends at
 * a zero byte; offset 0 is the empty text. */
#pragma once

#include <stdint.h>

/* A section that is not loaded. Each unit adds a string to it: how it was compiled, in words that
 * are equal for units that go together, then a line end, then its source's name. */
#define IR_UNIT_STAMP_SECTION ".sonde.options"

#define IR_UNIT_NONE UINT32_MAX

enum { IR_UNIT_MAGIC = 0x55524953 /* "SIRU" */, IR_UNIT_VERSION = 1 };

enum ir_unit_table {
    IR_UNIT_TEXT,                  /* char */
    IR_UNIT_CODE,                  /* uint8_t: instructions, as in isa/ir_code.h */
    IR_UNIT_OPTIONS,               /* uint32_t: the text of each -bf-* option, as it was given */
    IR_UNIT_FUNCTIONS,             /* struct ir_unit_function */
    IR_UNIT_LOCATIONS,             /* struct ir_unit_location */
    IR_UNIT_INSTRUCTION_LOCATIONS, /* uint32_t: a location, or none, for each instruction */
    IR_UNIT_BLOCKS,                /* struct ir_unit_block */
    IR_UNIT_EDGES,                 /* struct ir_unit_edge */
    IR_UNIT_SUMS,                  /* struct ir_unit_sum */
    IR_UNIT_SITES,                 /* struct ir_unit_site */
    IR_UNIT_OBJECTS,               /* struct ir_unit_object */
    IR_UNIT_ALIASES,               /* struct ir_unit_alias */
    IR_UNIT_TABLE_COUNT,
};

enum {
    IR_UNIT_IS_BYFL = 1 << 0,
    IR_UNIT_POLLS = 1 << 1, /* every block calls sonde_ir_poll */
};

struct ir_unit {
    uint32_t magic, version;
    uint32_t bytes; /* of the header and all tables */
    uint32_t flags;
    uint32_t counter_count; /* 64 bits each, numbered from 0 */
    uint32_t global_count;  /* the first so many objects are the global variables */
    uint32_t source, directory, target, llvm_version; /* text; the target is a triple */
    struct {
        uint32_t offset, count; /* from the header's first byte; of items */
    } tables[IR_UNIT_TABLE_COUNT];
};

static inline const void *ir_unit_table(const struct ir_unit *unit, enum ir_unit_table table)
{
    return (const char *)unit + unit->tables[table].offset;
}

enum {
    IR_FUNCTION_IS_LOCAL = 1 << 0,  /* static: other units cannot call it by name */
    IR_FUNCTION_IS_MERGED = 1 << 1, /* inline or weak: the linker may keep another unit's */
};

/* Only instrumented functions are listed. The runs of the first block are the function's calls. */
struct ir_unit_function {
    uint32_t name, file; /* text: the symbol; a path, joined to its directory */
    uint32_t line, flags;
    uint32_t first_block, block_count;
};

/* Another symbol of a function, by which other units may call it: a constructor's, say. */
struct ir_unit_alias {
    uint32_t name; /* text */
    uint32_t function;
};

struct ir_unit_location {
    uint32_t file;     /* text */
    uint32_t line;     /* may be 0 */
    uint32_t function; /* text: the symbol of the function that the line is in */
    uint32_t caller;   /* if that was inlined: the call's location, an earlier one; or none */
};

/* How a block ends. */
enum ir_block_end {
    IR_END_CUT,       /* a long block is cut: the next one goes on */
    IR_END_CALL,      /* of anything but an intrinsic: the next block runs when it returns */
    IR_END_TAIL_CALL, /* musttail. The `ret` after it never runs, and is in no block */
    IR_END_INVOKE,    /* two edges: returned, then unwound */
    IR_END_JUMP,
    IR_END_BRANCH,   /* two edges: the condition was true, then false */
    IR_END_SWITCH,   /* an edge for each distinct target, the default first */
    IR_END_INDIRECT, /* indirectbr or callbr: likewise */
    IR_END_RETURN,
    IR_END_OTHER, /* resume or unreachable */
};

enum {
    IR_BLOCK_CONTINUES = 1 << 0,  /* it is not the first part of its LLVM basic block */
    IR_BLOCK_AFTER_CALL = 1 << 1, /* a call or invoke may return to it, or unwind to it */
    IR_BLOCK_IS_LANDING = 1 << 2, /* it starts with a landingpad */
};

/* An LLVM basic block is cut after each call, since that may return never or twice. A function's
 * blocks are in the order of the IR, and so are their code, locations, edges, sums and sites. */
struct ir_unit_block {
    uint32_t function;
    uint32_t counter; /* of its runs */
    uint32_t first_byte, code_bytes;
    uint32_t first_instruction, instruction_count; /* at least 1 */
    uint32_t first_edge, edge_count;
    uint32_t first_sum, sum_count;
    uint32_t first_site, site_count;
    uint32_t callee;     /* text: the symbol that it calls; empty if indirect, or if no call */
    uint16_t word_count; /* of its record (ir/abi.h) */
    uint16_t frame_word; /* has the frame's address, in a first block or after a call; or 0 */
    uint8_t end, flags;
    uint8_t unused[2];
};

/* Every way from a block to one of its function, also that from a call to what follows it. */
struct ir_unit_edge {
    uint32_t target; /* a block */
    /* Often that of a block. At most one edge of a block has none: it was taken as often as the
     * block ran, less the block's other edges. A thread in mid-block can make that -1: take 0. */
    uint32_t counter;
};

/* The units (isa/ir_code.h) of one instruction are a counter times a factor. Several sums may share
 * a counter, which may be the block's own. */
struct ir_unit_sum {
    uint64_t factor;
    uint32_t instruction; /* from 0 in the block */
    uint32_t counter;
};

/* "The address" is the record's word `word` plus the displacement. Words are numbered from 1. */
enum ir_site_form {
    IR_SITE_PLAIN, /* `bytes` at the address; there may be more than 65,535 */
    /* Word `detail` times `bytes` at the address, perhaps none: a scalable vector, an expanding
     * load or a compressing store. */
    IR_SITE_SIZED,
    IR_SITE_RANGE, /* memset, or one side of a copy: as SIZED; or as PLAIN if `detail` is 0 */
    /* Word `detail` is the number of lanes, which have `bytes` each, from the address on. In the
     * words after it each lane has a byte: 1 if it is active, or 0. */
    IR_SITE_MASKED,
    /* Word `detail` is the number of lanes. In the words after it each lane has the address of its
     * `bytes`, or 0 if it is not active. `word` is 0. */
    IR_SITE_GATHER,
    IR_SITE_ALLOCA, /* no access: `object` now lies at the address. Its size is as for RANGE */
    IR_SITE_UNITS,  /* no access: word `detail` times `bytes` is the instruction's units */
};

enum {
    IR_SITE_IS_STORE = 1 << 0,
    IR_SITE_IS_NON_TEMPORAL = 1 << 1,
    IR_SITE_IS_STACK = 1 << 2,    /* the address is derived from an alloca */
    IR_SITE_IS_CONSTANT = 1 << 3, /* it is computed from constants alone */
    IR_SITE_IS_ATOMIC = 1 << 4,
};

/* In the order of the instructions. One that loads and stores has two sites, the load first. */
struct ir_unit_site {
    int64_t displacement;
    uint64_t bytes;
    uint32_t instruction; /* from 0 in the block */
    uint32_t object;      /* for IR_SITE_ALLOCA; or none */
    uint32_t text;   /* the instruction as LLVM prints it, with -bf-strides or -bf-data-structs */
    uint32_t symbol; /* text: the global variable that the address is derived from, if any */
    uint16_t word, detail;
    uint8_t form, flags;
    uint8_t unused[2];
};

enum ir_object_kind {
    IR_OBJECT_GLOBAL,
    IR_OBJECT_STACK,
    /* The rest are calls, which sonde_ir_notice reports. They are as in enum notice_kind. */
    IR_OBJECT_ALLOCATE,
    IR_OBJECT_RELEASE,
    IR_OBJECT_RESIZE,
    IR_OBJECT_MAP,
    IR_OBJECT_UNMAP,
};

/* A variable, or a call that makes or ends data objects. */
struct ir_unit_object {
    uint64_t bytes; /* of a global */
    uint32_t kind;
    uint32_t name;   /* text: a global's symbol, or else the source's variable if that is known */
    uint32_t origin; /* text: the allocator's symbol, "stack", or a global's section */
    uint32_t file, line;
    uint32_t block, instruction; /* none for a global; from 0 in the block */
    uint32_t unused;
};
