/* Writes the profile of a run as it stands. */
#pragma once

#include "supervise/server.h"

/* `run` lacks only its notes and the instructions left out. The server must be freshly swept. */
int store_profile(const char *path, const struct profile_run *run, struct server *server,
                  struct error *error);
