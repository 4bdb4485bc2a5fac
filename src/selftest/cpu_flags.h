/* What this CPU can run, as the kernel says. */
#pragma once

#include "base/error.h"

/* The flags of /proc/cpuinfo, with a blank on each side of each; from malloc. NULL if there are
 * none of an x86-64 CPU, and then `error` says why. */
char *selftest_read_cpu_flags(struct error *error);

/* `needs` ends with NULL. The error names the flags that are missing. */
int selftest_check_cpu_flags(const char *flags, const char *const *needs, struct error *error);
