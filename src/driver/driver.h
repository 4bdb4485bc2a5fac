/* `sonde cc` and its siblings: a compiler whose output counts its own work. docs/cc.md has more. */
#pragma once

#include "driver/request.h"

/* Both give the status for the wrapper to exit with, or -1 with an error. The commands write to the
 * caller's standard streams; `messages` gets what the compiler's own driver would have said. A
 * signal that ends a build takes effect once the temporary files are gone. */
int driver_compile(const struct cc_request *request, FILE *messages, struct error *error);
int driver_instrument_file(const struct cc_request *request, const char *input, const char *output,
                           FILE *messages, struct error *error);
