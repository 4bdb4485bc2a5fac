/*
 * What limits a loop on a machine: from plain evidence to a time, a bound, a place on the roofline
 * and words. docs/verdicts.md defines the model. Nothing here allocates or fails.
 *
 *     judge_core_add(&evidence.core, uarch, &kernel, prediction, runs);    for each path
 *     judge_loop(&machine, &evidence, &verdict);                           for every loop
 *     judge_explain(&machine, &evidence, &verdict, share, &words);         for those shown
 *
 * All counts are totals over the run and its threads, and leave out callees and inner loops. Code
 * outside loops can be given a time too, as a loop whose `entries` are 0. What is unknown stays 0.
 */
#pragma once

#include "throughput/predict/prediction.h"
#include "verdict/machine/machine.h"

enum { JUDGE_MAX_CACHES = 4, JUDGE_MAX_LOADS = 32, JUDGE_MAX_ADVICE = 4 };

/* Addresses of instructions. Those that find no room are left out. */
struct judge_loads {
    uint64_t items[JUDGE_MAX_LOADS];
    unsigned count;
};

/* What the throughput model says of the executed paths. Only judge_core_add fills it in. */
struct judge_core {
    double runs;                            /* of all paths added; the sums below are over these */
    double cycles;                          /* with every access in L1 */
    double limited[PREDICTION_LIMIT_COUNT]; /* those cycles, by the limit that set them */
    double unchained;                       /* the cycles if no iteration waited for another */
    double unchained_limited[PREDICTION_LIMIT_COUNT];
    double chain, critical_path, slots;
    double load_cycles, store_cycles; /* of their ports, if no access crosses a line */
    double instructions, unknown_instructions;
    int window, scheduler; /* the core's, in slots */

    struct judge_loads chased;   /* their addresses come round a chain of loads */
    struct judge_loads indirect; /* their addresses come from loaded values */
    unsigned chases;             /* the most such chains in one path */

    /* Of the path with the most cycles. */
    double heaviest;
    char ports[64];      /* the busiest */
    char port_work[48];  /* what keeps them busy */
    char chain_work[64]; /* the instructions of the slowest chain */
    bool is_divider_busiest, is_reduction, is_chain_through_memory, is_chain_a_chase;
    bool does_chain_divide;
};

/* The prediction must be `detailed`. `runs` is how often the path was taken. */
void judge_core_add(struct judge_core *core, const struct uarch *uarch, const struct kernel *kernel,
                    const struct prediction *prediction, double runs);

enum judge_pattern {
    JUDGE_UNCLASSIFIED, /* without --patterns, and for the stack */
    JUDGE_CONSTANT,
    JUDGE_CONTIGUOUS,
    JUDGE_STRIDED,
    JUDGE_IRREGULAR,
};

/* The loads, or the stores, of one instruction. */
struct judge_site {
    uint64_t address; /* as given to kernel_append */
    bool is_store;

    /* --cache */
    uint64_t accesses; /* `operations` */
    uint64_t misses[JUDGE_MAX_CACHES], write_backs[JUDGE_MAX_CACHES];
    uint64_t misaligned, non_temporal_bytes;

    /* --patterns */
    enum judge_pattern pattern;
    int64_t stride_bytes; /* the dominant one, or 0 */
    unsigned element_bytes;

    /* --objects: the one that it accesses most. */
    uint64_t object_id; /* tells objects of one name apart */
    const char *object; /* as the report names it, or NULL; also NULL for the stack and "none" */
    uint64_t object_bytes, object_blocks; /* `peak_live_bytes`; `allocations` in one process */

    /* --reuse: [i] is the misses of a cache of reuse_line_bytes << i. The last holds from there. */
    const uint64_t *curve;
    size_t curve_length;
};

struct judge_evidence {
    const char *place; /* "spmv.c:15", or whatever else names the loop */
    uint64_t entries, iterations;
    uint64_t instructions, flops, loads, stores, bytes_loaded, bytes_stored;
    uint64_t vector_flops, single_flops; /* of `flops`: not scalar; in single precision or less */
    unsigned vector_bits;                /* the width that has most flops; 0 if that is scalar */
    uint64_t calls;                      /* that it makes */
    /* Of its string instructions with `rep`: what they stored, and how many elements were compared,
     * scanned or loaded by those that store nothing. */
    uint64_t string_bytes, string_steps;
    bool has_inner_loops;
    /* Over its conditional branches that stay inside the loop either way: the sum of the smaller of
     * taken and not taken. Over its indirect jumps: all but those to the commonest target. */
    uint64_t minority_branches;
    /* That ran it at once on one machine, ranks included: its instructions over those of the
     * busiest thread, or just the number of threads that ran it. 0 counts as 1. */
    double threads;

    struct judge_core core;

    /* The hierarchy that --cache modelled; `cache_count` is 0 without it. */
    unsigned cache_count, line_bytes;
    uint64_t cache_bytes[JUDGE_MAX_CACHES];
    unsigned reuse_line_bytes; /* 0 without --reuse, or if it ignored loads or stores */
    bool is_scaled;            /* the analyses saw more or less of it than the counters did */
    const struct judge_site *sites;
    size_t site_count;
};

enum judge_bound {
    JUDGE_PORTS,
    JUDGE_LATENCY,
    JUDGE_FRONT_END,
    JUDGE_L2,
    JUDGE_L3,
    JUDGE_MEMORY,
    JUDGE_BOUNDS,
};

extern const char *const judge_bound_names[JUDGE_BOUNDS]; /* as in JSON */

/* Every time and rate is a prediction. */
struct judge_verdict {
    enum judge_bound bound;
    bool knows_bound;            /* false if most of the time is a guess, for want of paths */
    bool knows_traffic;          /* false without --cache and --reuse: all is taken to hit L1 */
    double seconds;              /* that pass while its threads run it: the predicted time */
    double thread_seconds;       /* summed over those threads */
    double cycles_per_iteration; /* of one thread, with the waits for data */
    double core_seconds;         /* `seconds` if every access hit L1 */
    double level_seconds[MACHINE_LEVELS]; /* `seconds` if only that level's traffic counted */

    /* The roofline. [MACHINE_L1] has the bytes loaded and stored, and each other level those that
     * cross between it and the level before, on this machine. */
    double bytes[MACHINE_LEVELS];
    double intensity[MACHINE_LEVELS]; /* flops over those bytes; 0 if either is 0 */
    double flop_rate;                 /* flops over `seconds` */
    double roof;                      /* the lowest roof above it, in flops a second; 0: no flops */
    int roof_level;                   /* whose roof that is; -1 for the peak of flops */
};

void judge_loop(const struct machine *machine, const struct judge_evidence *evidence,
                struct judge_verdict *verdict);

struct judge_remark {
    const char *key; /* for JSON: "vectorise", "branches" ... */
    char text[256];  /* a whole sentence */
};

struct judge_words {
    char sentence[512]; /* "spmv.c:15: 61% of predicted time; " and the reason */
    char reason[384];   /* "an irregular gather from ... misses L1 on 98% of accesses" */
    struct judge_remark advice[JUDGE_MAX_ADVICE];
    struct judge_remark caveats[JUDGE_MAX_ADVICE]; /* what the model leaves out, where it matters */
    size_t advice_count, caveat_count;
};

/* `share` is the loop's part of the predicted time, from 0 to 1. The words hold users' names. */
void judge_explain(const struct machine *machine, const struct judge_evidence *evidence,
                   const struct judge_verdict *verdict, double share, struct judge_words *words);
