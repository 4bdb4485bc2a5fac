/* Runs a command to its end, and keeps what it printed. */
#pragma once

#include "base/array.h"
#include "base/error.h"

typedef ARRAY(char) selftest_output;

/* The command runs in `folder`, and its standard output is a file. It fails unless it exits with 0.
 * The caller frees `output` either way. */
int selftest_capture(const char *folder, const char *const *words, selftest_output *output,
                     struct error *error);
