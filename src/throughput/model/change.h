/* The right side of a correction, such as "latency=3 uses=2*alu+4*DV". */
#pragma once

#include "throughput/model/model.h"

enum { MAX_PORT_GROUPS = 32 };

/* The names that `set` has given to sets of ports. */
struct port_groups {
    unsigned count;
    struct {
        char name[UARCH_PORT_NAME_SIZE];
        port_set ports;
    } items[MAX_PORT_GROUPS];
};

struct cost_change {
    struct form_cost values; /* latencies below 0 stay as they are */
    float scale;             /* of the cycles of every use, which stays a micro-op at least */
    float least;             /* cycles of every use */
    bool sets_slots, sets_uses;
    port_set old_ports, new_ports; /* work on exactly the first set moves to the second */
};

/* Each of these cuts up its text. */
int port_set_parse(const struct uarch *uarch, const struct port_groups *groups, char *text,
                   port_set *ports, struct error *error);
int cost_change_parse(const struct uarch *uarch, const struct port_groups *groups, char *text,
                      struct cost_change *change, struct error *error);
int rule_number_parse(const char *text, float *number, struct error *error);

/* Returns how many forms match. Only a change that sets `uses` or `absent` gives a form its first
 * data. */
int cost_change_apply(struct uarch *uarch, const char *pattern, const struct cost_change *change,
                      struct error *error);
