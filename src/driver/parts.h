/* Where the programs and files are that a wrapper needs. */
#pragma once

#include <limits.h>

#include "driver/request.h"

struct cc_parts {
    char sonde[PATH_MAX], instrumenter[PATH_MAX];
    char runtime[PATH_MAX], runtime_source[PATH_MAX], headers[PATH_MAX];
    const char *compiler; /* the one that is wrapped */
    const char *clang;    /* generates code for flang, and compiles the run time */
};

/* Fails if this build of Sonde has no instrumenter. */
int cc_parts_find(const struct cc_request *request, struct cc_parts *parts, struct error *error);

const char *cc_compiler(const struct cc_request *request);
/* Fails unless the wrapped compiler, which is of this major version, suits the instrumenter. */
int cc_check_version(const struct cc_parts *parts, int llvm_version, struct error *error);
