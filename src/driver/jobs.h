/* What a clang or flang command would do, as it prints with -###. */
#pragma once

#include "driver/words.h"

enum job_kind {
    JOB_OTHER,    /* preprocesses, assembles, or compiles for an accelerator */
    JOB_GENERATE, /* optimises one unit and generates its code, or its final IR */
    JOB_LINK,
};

struct job {
    enum job_kind kind;
    struct words command;
};

struct jobs {
    ARRAY(struct job) all;
    int llvm_version; /* major; 0 if the text is not from clang or flang */
    char target[128];
    struct words diagnostics; /* the lines that the compiler would print even without -v */
    struct words banner;      /* the rest */
};

/* `jobs` starts as all zeros, and must be freed even after a failure. */
int jobs_parse(const char *text, struct jobs *jobs, struct error *error);
void jobs_free(struct jobs *jobs);

bool jobs_have(const struct jobs *jobs, enum job_kind kind);

/* NULL if it has none. */
const char *job_output(const struct job *job);
/* For JOB_GENERATE: the position of the option that says what it writes. Its last three words are
 * -x, the language and the input. */
size_t job_action(const struct job *job);
