/* The engine's requests to the `sonde` process (stream/channel.h). */
#pragma once

#include "stream/channel.h"

/* Sends the request, with `fd` unless that is -1. Returns the reply, valid until the next one, or
 * NULL if the supervisor is out of reach. A descriptor that comes back is passed to `use` while
 * the connection still stands. */
const struct reply *supervisor_ask(struct request *request, int fd,
                                   void (*use)(const struct reply *reply, int fd));

bool supervisor_is_reachable(void);
