/* Applies the cores files and the corrections files, whose syntax is in docs/models.md. */
#pragma once

#include "throughput/model/model.h"

struct rule_file {
    const char *name, *text;
};

/* Obeys the sections that name the model. Sets of ports carry over from one file to the next. */
int uarch_apply_rules(struct uarch *uarch, const struct rule_file *files, size_t count,
                      struct error *error);
