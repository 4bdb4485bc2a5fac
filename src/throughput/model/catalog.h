/* What only the models' own code needs of the list of built-in models. */
#pragma once

#include "throughput/model/model.h"

/* The name of the generated table that the model starts from. */
const char *uarch_entry_table(const struct uarch_entry *entry);
/* The place in the list, where each maker's cores go from old to new. */
size_t uarch_entry_index(const struct uarch_entry *entry);
/* Sets an error that lists the known names, and returns -1. */
int uarch_unknown_name(const char *name, struct error *error);
