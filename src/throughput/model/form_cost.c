#include "throughput/model/model.h"

bool form_cost_add(struct form_cost *cost, port_set ports, float cycles, enum port_role role)
{
    for (unsigned i = 0; i < cost->use_count; i++) {
        if (cost->uses[i].ports == ports && cost->uses[i].role == role) {
            cost->uses[i].cycles += cycles;
            return true;
        }
    }
    if (cost->use_count == UARCH_MAX_USES)
        return false;
    cost->uses[cost->use_count++] = (struct port_use){ports, cycles, role};
    return true;
}
