/*
 * The model of one microarchitecture: its ports, its pipeline's parameters, and what each form of
 * instruction costs. docs/models.md defines the terms. A model that nobody is changing may be
 * shared between threads.
 *
 * A form is named by a key. On x86 that is the mnemonic and the kinds of operand in Intel order,
 * such as "vaddpd ymm,ymm,m256" (x86_forms.h). On AArch64 it is LLVM's opcode, such as "FADDv2f64".
 */
#pragma once

#include "base/error.h"
#include "throughput/model/parameters.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    UARCH_MAX_PORTS = 64,
    UARCH_MAX_USES = 16,
    UARCH_PORT_NAME_SIZE = 16,
    UARCH_NAME_SIZE = 64,
    UARCH_KEY_SIZE = 96,
};

enum uarch_isa { UARCH_X86, UARCH_A64 };

/* Bit i stands for `ports[i]` of the model. */
typedef uint64_t port_set;

enum port_role {
    ROLE_COMPUTE,
    ROLE_PIPE, /* time in a divider or the like, which is no micro-op */
    ROLE_LOAD,
    ROLE_STORE_ADDRESS,
    ROLE_STORE_DATA,
};

/* Work that may be shared in any way among a set of ports. Two micro-ops are two cycles. */
struct port_use {
    port_set ports;
    float cycles;
    enum port_role role;
};

enum cost_flag {
    COST_COMPOSED = 1 << 0,    /* the model lacks it: this is the register form plus the access */
    COST_CORRECTED = 1 << 1,   /* an entry of the corrections file applies */
    COST_USER = 1 << 2,        /* given or changed by a user's model or overlay */
    COST_ABSENT = 1 << 3,      /* the core does not have the instruction */
    COST_INDEPENDENT = 1 << 4, /* an idiom such as `xor eax, eax`: it waits for no register */
    COST_ROUGH = 1 << 5,       /* microcode, or a time that depends much on the data */
};

struct form_cost {
    float latency;        /* from a register input, or the loaded value, to the result */
    float load_latency;   /* from the address to the loaded value; a plain load has only this */
    float update_latency; /* of the base of a pre- or post-indexed access */
    float accumulator_latency; /* from an addend, or a value merged in; 0 if it is `latency` */

    uint16_t slots; /* issue slots: fused-domain micro-ops, before macro-fusion and unlamination */
    uint16_t flags; /* enum cost_flag */
    uint8_t use_count; /* 0 for what needs no port: nop, zero idioms */
    struct port_use uses[UARCH_MAX_USES];
};

/* What an access adds to a register form. */
struct access_cost {
    float latency; /* loads only */
    uint8_t slots; /* without micro_fusion: the fewest that an instruction with it takes */
    uint8_t use_count;
    struct port_use uses[4];
};

/* By the kind of register and the width: up to 16 bytes, 32 bytes, 64 bytes. */
enum access_class { ACCESS_INTEGER, ACCESS_128, ACCESS_256, ACCESS_512, ACCESS_CLASSES };

struct uarch {
    char name[UARCH_NAME_SIZE];  /* "SKL" */
    char title[UARCH_NAME_SIZE]; /* "Intel Skylake" */
    enum uarch_isa isa;

    /* Every output shows these. */
    const char *borrowed_from; /* the core whose tables stand in for this one's, or NULL */
    bool validated;            /* its predictions have been compared with measured loops */
    char host_note[160];       /* not empty if this stands in for a host that has no model */

    unsigned port_count;
    char ports[UARCH_MAX_PORTS][UARCH_PORT_NAME_SIZE];
    port_set pipes; /* the ports that are dividers or the like */
    struct access_cost loads[ACCESS_CLASSES], stores[ACCESS_CLASSES];
    struct uarch_parameters parameters;

    struct uarch_forms *forms; /* private */
};

/* The built-in models. */

struct uarch_entry {
    const char *name, *title;
    const char *aliases; /* separated by blanks */
    enum uarch_isa isa;
    const char *borrowed_from;
    bool validated;
};

/* NULL past the last. */
const struct uarch_entry *uarch_entry_at(size_t index);
/* By name or alias, in any letter case. NULL if there is none. */
const struct uarch_entry *uarch_entry_named(const char *name);

/* NULL, "host" and "native" mean the host's. The error for an unknown name lists the known ones. */
int uarch_open(const char *name, struct uarch **result, struct error *error);
/* The host's if the host runs `isa`; otherwise SPR or V2, with a `host_note`. */
int uarch_open_default(enum uarch_isa isa, struct uarch **result, struct error *error);
void uarch_free(struct uarch *uarch);

/* Look-up, in constant time. For a decoded x86 instruction use uarch_x86_cost (x86_forms.h). */

/* False if the model has no data for the form; `cost->flags` may then be COST_ABSENT. */
bool uarch_find(const struct uarch *uarch, const char *key, struct form_cost *cost);

/* Building and amending. */

/* A model with no ports and no costs, whose parameters set no limits. Fill in its fields. */
int uarch_new(const char *name, enum uarch_isa isa, struct uarch **result, struct error *error);
/* The index of the port, or -1. */
int uarch_port_named(const struct uarch *uarch, const char *name);
/* The index of the port, which is added if it is new, or -1. */
int uarch_add_port(struct uarch *uarch, const char *name, bool is_pipe, struct error *error);
/* Gives or replaces the cost of a form. Any key will do. To amend: find, change, set. */
int uarch_set(struct uarch *uarch, const char *key, const struct form_cost *cost,
              struct error *error);

/*
 * Visits every form of the ISA that Sonde knows and whose key matches `pattern`, whether or not
 * some model has a cost for it. In a pattern `*` is any text, `?` any character, and `(a|b)`
 * either. It is quick if the pattern does not start with a wildcard. Stops with -1 when `visit`
 * returns -1; otherwise returns the number of matches.
 */
int uarch_each_form(enum uarch_isa isa, const char *pattern,
                    int (*visit)(const char *key, void *context), void *context);

/* Adds `cycles` on `ports`, joining equal uses. False if the cost has no room. */
bool form_cost_add(struct form_cost *cost, port_set ports, float cycles, enum port_role role);
