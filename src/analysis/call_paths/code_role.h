/* The few kinds of code that calls and jumps treat in a way of their own (docs/counting.md). */
#pragma once

#include "analysis/analysis.h"

enum code_role {
    ROLE_UNKNOWN, /* never returned: for tables that start as zeros */
    ROLE_PLAIN,
    ROLE_OPENMP_BODY,
    ROLE_SPLIT_BODY,
    ROLE_STUB,
    ROLE_BINDER_STUB, /* leads to the dynamic loader, for lazy binding */
};

/* ROLE_PLAIN if symbols cannot tell. */
enum code_role code_role_of(const struct analysis_context *context, uint32_t instruction);
