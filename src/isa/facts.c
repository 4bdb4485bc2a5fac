#include "isa/facts.h"

void facts_add(const struct facts *facts, uint64_t executions, uint64_t units, uint64_t taken,
               struct counters *sum)
{
    for (int i = 0; i < facts->term_count; i++) {
        const struct counter_term *term = &facts->terms[i];
        sum->values[term->counter] += term->per_execution * executions + term->per_unit * units;
    }
    if (facts->flow == FLOW_BRANCH) {
        sum->values[COUNTER_BRANCHES_TAKEN] += taken;
        sum->values[COUNTER_BRANCHES_NOT_TAKEN] += executions - taken;
    }
}

uint64_t facts_count(const struct facts *facts, uint64_t executions, uint64_t units, uint64_t taken,
                     enum counter counter)
{
    if (facts->flow == FLOW_BRANCH && counter == COUNTER_BRANCHES_TAKEN)
        return taken;
    if (facts->flow == FLOW_BRANCH && counter == COUNTER_BRANCHES_NOT_TAKEN)
        return executions - taken;
    for (int i = 0; i < facts->term_count; i++) {
        const struct counter_term *term = &facts->terms[i];
        if (term->counter == counter)
            return term->per_execution * executions + term->per_unit * units;
    }
    return 0;
}
