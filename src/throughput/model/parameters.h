/*
 * What a prediction needs to know of a core besides its instructions. The values are in the files
 * data/x86_cores.txt and data/a64_cores.txt, under these names. What is not given is 0, which for a
 * width or a size means no limit, and for a feature that the core lacks it.
 */
#pragma once

#define UARCH_PARAMETERS(X)                                                                        \
    X(int, issue_width)         /* slots renamed in a cycle */                                     \
    X(int, retire_width)        /* slots retired in a cycle */                                     \
    X(int, reorder_buffer)      /* slots in flight */                                              \
    X(int, scheduler_size)      /* micro-ops that wait for a port */                               \
    X(int, predecode_bytes)     /* bytes whose instructions are delimited in a cycle */            \
    X(int, predecode_width)     /* instructions delimited in a cycle */                            \
    X(int, length_prefix_stall) /* cycles lost to a prefix that changes an immediate's size */     \
    X(int, decoders)            /* instructions decoded in a cycle */                              \
    X(int, complex_decoder)     /* 1: only the first decoder takes several micro-ops */            \
    X(int, uop_cache_size)      /* slots; 0: there is none */                                      \
    X(int, uop_cache_width)     /* slots delivered in a cycle */                                   \
    X(int, loop_buffer_size)    /* slots that the loop stream detector replays; 0: none */         \
    X(float, taken_branches)    /* taken branches in a cycle */                                    \
    X(int, fuses_compare)       /* 1: cmp and test fuse with a conditional branch */               \
    X(int, fuses_arithmetic)    /* 1: so do add, sub, and, inc and dec */                          \
    X(int, fuses_logic)         /* 1: so do or and xor */                                          \
    X(int, micro_fusion)        /* 1: Intel's way to count the slots of an access */               \
    X(int, gather_slots)        /* more slots for each element of a gather or scatter */           \
    X(int, shares_address)   /* 1: a change in place makes its address once, for both accesses */  \
    X(int, unlamination)     /* enum unlamination */                                               \
    X(int, eliminates_moves) /* 1: of 32 and 64 bits between integer registers */                  \
    X(int, eliminates_vector_moves)                                                                \
    X(int, eliminates_byte_moves)      /* 1: also movzx from a low byte */                         \
    X(int, fuses_any_condition)        /* 1: fusion does not depend on the branch's condition */   \
    X(int, defers_fusible)             /* 1: the last decoder takes nothing that might fuse */     \
    X(int, length_prefix_stalls_moves) /* 1: mov suffers that stall too */                         \
    X(int, renames_low_bytes)          /* 1: writing al does not wait for rax */                   \
    X(int, popcnt_waits)               /* 1: for the old value of its destination */               \
    X(int, lzcnt_waits)                /* 1: so do lzcnt and tzcnt */                              \
    X(float, failed_forwarding)        /* cycles for a load that one store does not cover */       \
    X(int, loop_buffer_unrolls)        /* 1: it holds several copies of a short loop */            \
    X(int, microcode_above)            /* an instruction of more slots comes from microcode */     \
    X(int, microcode_width)            /* slots that microcode delivers in a cycle */              \
    X(float, microcode_switch)         /* cycles lost in going there and back */                   \
    X(float, pointer_chase)            /* cycles of a load whose base has just been loaded */      \
    X(int, splits_lines)               /* 1: an access across two cache lines is made twice */     \
    X(int, stack_engine)               /* 1: push and pop update rsp in the front end */           \
    X(float, store_forwarding)         /* cycles from a store's data to a load's result */         \
    X(float, vector_store_forwarding)                                                              \
    X(int, memory_renaming)    /* 1: an integer store can reach its load in no time */             \
    X(int, sve_bytes)          /* the length of an SVE vector */                                   \
    X(float, stores_per_cycle) /* stores to different cache lines committed in a cycle */

/* When a micro-fused pair whose address has an index takes two issue slots after all. */
enum unlamination {
    UNLAMINATE_NEVER,
    UNLAMINATE_INDEXED, /* always */
    /* unless it is a store, or has two operands of which the first is read and written */
    UNLAMINATE_THREE_OPERANDS,
};

struct uarch_parameters {
#define X(type, name) type name;
    UARCH_PARAMETERS(X)
#undef X
};
