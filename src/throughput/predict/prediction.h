/*
 * The steady-state cycles per iteration of a kernel: the largest of several bounds, each of which
 * docs/prediction.md defines. A predictor keeps its memory from one kernel to the next, so use one
 * for many kernels, and one for each thread.
 *
 *     kernel_append(&kernel, uarch, bytes, size, address, &error);
 *     const struct prediction *result = predictor_run(predictor, uarch, &kernel, options, &error);
 */
#pragma once

#include "throughput/kernel.h"

struct prediction_options {
    bool unrolled;            /* back-to-back copies, which pass through the decoders */
    bool fixed_ports;         /* each of a micro-op's N ports gets 1/N of it */
    bool ignore_dependencies; /* `critical_path` and `loop_carried` are then 0 */
    bool detailed;            /* also fill in the rows, the chains and the edges */
};

/* X(enumerator, name, bound, words). Of equal limits, the first is named as the bottleneck. */
#define PREDICTION_LIMITS(X)                                                                       \
    X(LIMIT_DEPENDENCIES, "dependencies", "latency", "a loop-carried dependency")                  \
    X(LIMIT_PORTS, "ports", "ports", "port pressure")                                              \
    X(LIMIT_STORES, "store_commit", "ports", "stores to different cache lines")                    \
    X(LIMIT_FORWARDING, "failed_forwarding", "latency", "loads that no store can forward to")      \
    X(LIMIT_ISSUE, "issue", "front-end", "the issue width")                                        \
    X(LIMIT_BRANCHES, "taken_branches", "front-end", "taken branches")                             \
    X(LIMIT_UOP_CACHE, "uop_cache", "front-end", "the delivery of cached micro-ops")               \
    X(LIMIT_DECODERS, "decoders", "front-end", "the decoders")                                     \
    X(LIMIT_PREDECODER, "predecoder", "front-end", "instruction fetch and predecoding")            \
    X(LIMIT_WINDOW, "window", "latency", "a critical path too long for the out-of-order window")

enum prediction_limit {
#define X(enumerator, name, bound, words) enumerator,
    PREDICTION_LIMITS(X)
#undef X
        PREDICTION_LIMIT_COUNT
};

struct prediction_limit_text {
    const char *name;  /* for JSON */
    const char *bound; /* "ports", "latency" or "front-end" */
    const char *words; /* completes "limited by ..." */
};

extern const struct prediction_limit_text prediction_limit_texts[PREDICTION_LIMIT_COUNT];

enum prediction_mark {
    ROW_UNKNOWN = 1 << 0,     /* no data: counted as one slot, no port and no latency */
    ROW_ABSENT = 1 << 1,      /* the core does not have it; it is ROW_UNKNOWN too */
    ROW_COMPOSED = 1 << 2,    /* the register form plus the access */
    ROW_ROUGH = 1 << 3,       /* microcode, or a time that depends much on the data */
    ROW_FUSED = 1 << 4,       /* fused with the next instruction, whose row has the branch's port */
    ROW_ELIMINATED = 1 << 5,  /* a move that the renamer does */
    ROW_IDIOM = 1 << 6,       /* it waits for no register */
    ROW_UNLAMINATED = 1 << 7, /* its micro-fused pair is split before issue */
    ROW_STACK_SYNC = 1 << 8,  /* the stack engine adds a micro-op before it */
    ROW_FORWARDED = 1 << 9,   /* it loads what the kernel stored */
    ROW_NOT_FORWARDED = 1 << 10, /* the same, but it must wait for the store to reach the cache */
    ROW_CRITICAL = 1 << 11,      /* on the critical path, if only with a share of 0 */
    ROW_LOOP_CARRIED = 1 << 12,  /* on the longest loop-carried chain, likewise */
    ROW_SPLIT = 1 << 13,         /* from an aligned base, its access crosses cache lines */
};

/* One for each instruction of the kernel. */
struct prediction_row {
    const double *ports;  /* its cycles on each of the model's ports */
    double latency;       /* from its slowest input to its result, with any load */
    double throughput;    /* cycles for each of many independent copies: by ports and issue width */
    double critical_path; /* its share; the shares add up to the prediction's figure */
    double loop_carried;  /* likewise, for chains[0] */
    unsigned slots;       /* issue slots, after fusion */
    unsigned marks;       /* enum prediction_mark */
};

/* A cycle of dependencies. */
struct prediction_chain {
    double cycles;       /* latency / iterations */
    double latency;      /* once round */
    unsigned iterations; /* that once round takes */
    bool through_memory;
    size_t length;
    const uint32_t *instructions; /* indices into the kernel, in the order of the dependencies */
};

/* Instruction `to` needs a value that `from` made, `distance` iterations earlier. */
struct prediction_edge {
    uint32_t from, to;
    uint32_t distance;
    double latency; /* from that value to the result of `to` */
    uint8_t via;    /* for kernel_register_name */
    bool critical;  /* on the critical path */
    bool carried;   /* on one of the chains */
};

struct prediction {
    double cycles;                         /* the largest of `limits` */
    enum prediction_limit bottleneck;      /* which that is */
    const char *bound;                     /* prediction_limit_texts[bottleneck].bound */
    double limits[PREDICTION_LIMIT_COUNT]; /* 0 where one does not apply */

    double ports[UARCH_MAX_PORTS]; /* cycles on each of the model's ports */
    port_set busiest_ports;
    double critical_path, loop_carried;
    size_t slots; /* issue slots of an iteration */

    size_t instruction_count;
    size_t unknown_count; /* with the absent ones */
    size_t absent_count, rough_count;
    double unknown_ratio;

    /* Only if `detailed`. */
    const struct prediction_row *rows;
    /* The slowest cycle of each group of instructions that all feed each other, slowest first. */
    const struct prediction_chain *chains;
    size_t chain_count;
    const struct prediction_edge *edges; /* ordered by `to` */
    size_t edge_count;
};

/* NULL when memory runs out. */
struct predictor *predictor_new(void);
void predictor_free(struct predictor *predictor);

/*
 * The kernel must have been decoded for `uarch`. The result lasts until the predictor's next run.
 * NULL if the kernel is empty or memory runs out.
 */
const struct prediction *predictor_run(struct predictor *predictor, const struct uarch *uarch,
                                       const struct kernel *kernel,
                                       struct prediction_options options, struct error *error);
