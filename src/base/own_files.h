/* The files that come with `sonde`. They are found from where the running program lies, so an
 * installation can be moved, or reached through a symbolic link. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* The running program, with links resolved. */
int own_program_path(char path[PATH_MAX], struct error *error);

/* Looks for `name` in the program's folder, where a build leaves everything, and then in
 * ../lib/sonde, which is CMake's SONDE_PRIVATE_DIR. */
int own_file_find(const char *name, char path[PATH_MAX], struct error *error);
