/*
 * The best assignment is found by splitting the ports (Fujishige's decomposition). Try to load all
 * of them equally, as a maximum flow from the demands to ports that each take the mean. If all the
 * work fits, that is the answer. If not, the ports that the leftover work can reach, directly or by
 * pushing other work aside, must carry more than the mean, and in the best assignment they do only
 * work that can go nowhere else. So they and the other ports are two smaller problems. There are
 * fewer than two flows for each port, and their size does not depend on the kernel's length.
 */
#include "throughput/predict/port_balance.h"

#include <math.h>
#include <string.h>

enum { FROM_SOURCE = -1 };

struct flow {
    struct port_demand *demands;
    size_t count;
    double *loads;
    double level;     /* what each port may take */
    double tolerance; /* less work than this is rounding */
    struct port_demand *reached_by[UARCH_MAX_PORTS];
};

void port_balance_clear(struct port_balance *balance)
{
    balance->demands.count = 0;
}

void port_balance_free(struct port_balance *balance)
{
    array_free(&balance->demands);
}

struct port_demand *port_balance_find(const struct port_balance *balance, port_set ports)
{
    ARRAY_EACH (demand, &balance->demands)
        if (demand->ports == ports)
            return demand;
    return NULL;
}

bool port_balance_add(struct port_balance *balance, port_set ports, double cycles)
{
    if (!ports || !(cycles > 0))
        return true;
    struct port_demand *demand = port_balance_find(balance, ports);
    if (!demand && !(demand = array_extend(&balance->demands, 1)))
        return false;
    demand->ports = ports;
    demand->cycles += cycles;
    return true;
}

static void place(struct flow *flow, struct port_demand *demand, unsigned port, double cycles)
{
    demand->shares[port] += cycles;
    demand->unplaced -= cycles;
    flow->loads[port] += cycles;
}

/* Starting from even shares keeps them even wherever the optimum allows it. */
static void place_evenly(struct flow *flow, struct port_demand *demand)
{
    double even = demand->cycles / __builtin_popcountll(demand->open);
    demand->unplaced = demand->cycles;
    EACH_PORT (port, demand->open) {
        demand->shares[port] = 0;
        place(flow, demand, port, fmax(0, fmin(even, flow->level - flow->loads[port])));
    }
}

/* Breadth first from the unplaced work. Returns a port with room, or -1 and all that it reached. */
static int find_room(struct flow *flow, port_set part, port_set *reached)
{
    uint8_t queue[UARCH_MAX_PORTS];
    unsigned head = 0, tail = 0;
    *reached = 0;
    for (int from = FROM_SOURCE;; from = queue[head++]) {
        for (struct port_demand *demand = flow->demands; demand < flow->demands + flow->count;
             demand++) {
            if (!(demand->open & part & ~*reached) ||
                (from == FROM_SOURCE ? demand->unplaced : demand->shares[from]) <= flow->tolerance)
                continue;
            demand->reached_from = from;
            EACH_PORT (port, demand->open & ~*reached) {
                flow->reached_by[port] = demand;
                if (flow->level - flow->loads[port] > flow->tolerance)
                    return (int)port;
                queue[tail++] = port;
            }
            *reached |= demand->open;
        }
        if (head == tail)
            return -1;
    }
}

static void push_work_to(struct flow *flow, int last)
{
    double cycles = flow->level - flow->loads[last];
    for (int port = last; port != FROM_SOURCE;) {
        const struct port_demand *demand = flow->reached_by[port];
        port = demand->reached_from;
        cycles = fmin(cycles, port == FROM_SOURCE ? demand->unplaced : demand->shares[port]);
    }
    for (int port = last; port != FROM_SOURCE;) {
        struct port_demand *demand = flow->reached_by[port];
        place(flow, demand, port, cycles);
        port = demand->reached_from;
        if (port != FROM_SOURCE)
            place(flow, demand, port, -cycles);
    }
}

/* Returns the ports of `part` that must carry more than its mean. */
static port_set try_equal_loads(struct flow *flow, port_set part)
{
    double work = 0;
    for (size_t i = 0; i < flow->count; i++)
        work += flow->demands[i].open & part ? flow->demands[i].cycles : 0;
    flow->level = work / __builtin_popcountll(part);
    flow->tolerance = work * 1e-12;
    EACH_PORT (port, part)
        flow->loads[port] = 0;
    for (size_t i = 0; i < flow->count; i++)
        if (flow->demands[i].open & part)
            place_evenly(flow, &flow->demands[i]);
    port_set reached;
    for (int port; (port = find_room(flow, part, &reached)) >= 0;)
        push_work_to(flow, port);
    return reached == part ? 0 : reached;
}

/* Each demand's open ports lie all inside `part` or all outside. */
static void balance_part(struct flow *flow, port_set part)
{
    port_set crowded = try_equal_loads(flow, part);
    if (!crowded) {
        EACH_PORT (port, part)
            flow->loads[port] = flow->level;
        return;
    }
    for (struct port_demand *demand = flow->demands; demand < flow->demands + flow->count; demand++)
        if (demand->open & ~crowded) {
            EACH_PORT (port, demand->open & crowded)
                demand->shares[port] = 0;
            demand->open &= ~crowded;
        }
    balance_part(flow, crowded);
    balance_part(flow, part & ~crowded);
}

void port_balance_optimize(struct port_balance *balance, double loads[UARCH_MAX_PORTS])
{
    struct flow flow = {balance->demands.items, balance->demands.count, loads, 0, 0, {0}};
    port_set used = 0;
    memset(loads, 0, UARCH_MAX_PORTS * sizeof *loads);
    ARRAY_EACH (demand, &balance->demands)
        used |= demand->open = demand->ports;
    if (used)
        balance_part(&flow, used);
}

void port_balance_spread(struct port_balance *balance, double loads[UARCH_MAX_PORTS])
{
    memset(loads, 0, UARCH_MAX_PORTS * sizeof *loads);
    ARRAY_EACH (demand, &balance->demands)
        EACH_PORT (port, demand->ports) {
            demand->shares[port] = demand->cycles / __builtin_popcountll(demand->ports);
            loads[port] += demand->shares[port];
        }
}
