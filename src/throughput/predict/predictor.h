/* What the steps of a prediction share. Each step that returns false has run out of memory. */
#pragma once

#include "throughput/predict/dependency_graph.h"
#include "throughput/predict/port_balance.h"
#include "throughput/predict/prediction.h"

/* The store whose data an instruction loads. */
struct store_source {
    uint32_t instruction;
    uint32_t distance; /* in iterations */
    enum { SOURCE_NONE, SOURCE_FORWARDED, SOURCE_RENAMED, SOURCE_BLOCKED } kind;
};

/* What becomes of one instruction in this kernel on this core. */
struct placement {
    unsigned slots;
    unsigned marks; /* enum prediction_mark */
    bool taken;
    struct store_source source;
    uint32_t store_node;
    uint64_t last_address; /* while stores are matched */
    float splits;          /* the part of its accesses that cross a cache line */
};

struct traced_store {
    uint64_t address, value;
    uint32_t instruction, iteration;
    const struct kernel_access *access;
};

/* Eight bytes of memory, and the last store to each: 1 + its index, or 0. */
struct traced_word {
    uint64_t key; /* 1 + the address / 8, or 0 */
    uint32_t stores[8];
};

struct predictor {
    const struct uarch *uarch;
    const struct uarch_parameters *core;
    const struct kernel_instruction *instructions;
    size_t count, byte_count;
    struct prediction_options options;
    struct prediction result;

    ARRAY(struct placement) placements;
    struct port_balance balance;
    struct dependency_graph graph;
    ARRAY(struct traced_store) stores;
    ARRAY(struct traced_word) words;

    ARRAY(struct prediction_row) rows;
    ARRAY(double) row_ports;
    ARRAY(struct prediction_chain) chains;
    ARRAY(uint32_t) chain_instructions;
    ARRAY(struct prediction_edge) edges;
};

/* Fusion, elimination and the stack engine: the placements, the counts, the issue limit. */
bool predictor_rename(struct predictor *predictor);
/* The uses of ports that remain after that. Returns how many. */
unsigned predictor_uses(const struct predictor *predictor, size_t index,
                        struct port_use uses[UARCH_MAX_USES + 1]);
void predictor_limit_front_end(struct predictor *predictor);
/* The placements' sources, their splits, and the limits on stores and on forwarding. */
bool predictor_match_stores(struct predictor *predictor);
bool predictor_build_graph(struct predictor *predictor);
/* The rows, the chains and the edges. */
bool predictor_explain(struct predictor *predictor);

/* The latency of the result step, after elimination. */
double predictor_latency(const struct predictor *predictor, size_t index);
