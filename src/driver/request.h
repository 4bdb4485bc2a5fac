/* A wrapper's command line, taken apart: Sonde's own options, and the compiler's. */
#pragma once

#include "byfl/options.h"
#include "driver/words.h"

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN };

struct cc_request {
    enum language language;
    bool is_byfl; /* called by one of Byfl's names, or given one of its options */
    bool is_before_vectorization;
    struct byfl_options byfl;
    struct words arguments;        /* the compiler's, with response files read */
    struct words for_instrumenter; /* the -bf-* options to record, and the functions chosen */
    struct words all;              /* what `byfl` points into */
};

/* `language` and `is_byfl` are set, and the rest is zeros. `arguments` ends with NULL. The request
 * must be freed even after a failure. */
int cc_request_read(struct cc_request *request, char **arguments, struct error *error);
void cc_request_free(struct cc_request *request);
