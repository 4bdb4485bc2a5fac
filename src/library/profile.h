#pragma once

#include "sonde/sonde.h"

/* sonde_profile_open(), with another name for the file in later messages. */
int library_open_profile(const char *path, const char *name, struct sonde_profile **opened);
