/* Shares work among the ports that may do it. All zeros is an empty balance. */
#pragma once

#include "throughput/model/model.h"
#include "throughput/predict/scratch.h"

/* All the work that has the same choice of ports. */
struct port_demand {
    port_set ports;
    double cycles;
    double shares[UARCH_MAX_PORTS]; /* the cycles that each port takes */

    /* Private. */
    double unplaced;
    port_set open;
    int reached_from;
};

struct port_balance {
    ARRAY(struct port_demand) demands;
};

#define EACH_PORT(port, set)                                                                       \
    for (port_set rest_ = (set), port; rest_ && ((port) = __builtin_ctzll(rest_), 1);              \
         rest_ &= rest_ - 1)

void port_balance_clear(struct port_balance *balance);
void port_balance_free(struct port_balance *balance);
/* False when memory runs out. */
bool port_balance_add(struct port_balance *balance, port_set ports, double cycles);
/* NULL if no such work was added. */
struct port_demand *port_balance_find(const struct port_balance *balance, port_set ports);

/* Makes the busiest port as idle as it can be, then the next, and so on. */
void port_balance_optimize(struct port_balance *balance, double loads[UARCH_MAX_PORTS]);
/* Gives each of N ports 1/N. */
void port_balance_spread(struct port_balance *balance, double loads[UARCH_MAX_PORTS]);
