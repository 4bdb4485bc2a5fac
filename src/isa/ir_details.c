#include "isa/ir_effect.h"

bool ir_traffic_of(const struct ir_instruction *instruction, struct ir_runs runs,
                   struct ir_traffic *traffic)
{
    struct ir_effect effect = ir_effect(instruction);
    uint64_t count = ir_total(effect.access.count, runs);
    uint64_t bytes = ir_total(effect.access.bytes, runs);
    bool loads = effect.plan.load_address != IR_NO_OPERAND;
    bool stores = effect.plan.store_address != IR_NO_OPERAND;
    *traffic = (struct ir_traffic){effect.accessed, loads * count, stores * count, loads * bytes,
                                   stores * bytes};
    return effect.plan.access != IR_ACCESS_NONE;
}

bool ir_vector_work_of(const struct ir_instruction *instruction, struct ir_runs runs,
                       struct ir_vector_work *vector)
{
    struct work work = ir_effect(instruction).work;
    *vector = (struct ir_vector_work){
        {work.lanes, work.lane_bits, work.kind != WORK_INTEGER, work.layout == LAYOUT_SCALABLE},
        runs.executions,
        ir_total(work.active_lanes, runs)};
    return work.kind != WORK_NONE && work.layout != LAYOUT_SCALAR;
}
