/* A model as a user has it: built in or from a file, with an overlay on top. */
#pragma once

#include "throughput/overlay/overlay.h"
#include "throughput/yaml/osaca.h"

/* Starts as zeros. */
struct user_model {
    struct uarch *uarch; /* not owned */
    char *path;          /* of the user's model, or NULL */
    struct osaca_model osaca;
    struct overlay overlay;

    unsigned own_ports;     /* the model's; those after them stand for forms without ports */
    struct intern portless; /* the keys of those forms in the present kernel */
    char note[2 * PATH_MAX + 200];
};

/*
 * From the file at `path`; or else by the name `arch`; or else the default for the ISA, or the
 * host's. Whatever the result, the caller frees `model->uarch` as well as the model.
 */
int user_model_open(struct user_model *model, const char *path, const char *arch,
                    const enum uarch_isa *isa_or_null, struct error *error);
void user_model_free(struct user_model *model);

/*
 * Gives a kernel that was decoded for `model->uarch` the user's costs, and sets `note` to a
 * sentence that says so, or to "". This may change the ports after `own_ports`.
 */
void user_model_amend(struct user_model *model, struct kernel *kernel);

/* Cycles for each of many independent copies, by the ports alone. */
double user_cost_throughput(const struct form_cost *cost);
