/* The whole run time as one translation unit, which defines no global names but those of ir/abi.h
 * and byfl.h. `sonde cc` compiles this file for other targets. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#define INTERNAL static

struct channel_key;
static socklen_t channel_address(const struct channel_key *key, struct sockaddr_un *address);
static bool channel_send(int socket, const void *message, size_t size, int fd);
static ssize_t channel_receive(int socket, void *message, size_t capacity, int *fd);

// NOLINTBEGIN(bugprone-suspicious-include)
#include "ir/runtime/copies.c"
#include "ir/runtime/forks.c"
#include "ir/runtime/handlers.c"
#include "ir/runtime/memory.c"
#include "ir/runtime/process.c"
#include "ir/runtime/records.c"
#include "ir/runtime/regions.c"
#include "ir/runtime/ring.c"
#include "ir/runtime/segment.c"
#include "ir/runtime/services.c"
#include "ir/runtime/shares.c"
#include "ir/runtime/stream.c"
#include "ir/runtime/supervisor.c"
#include "ir/runtime/threads.c"
#include "ir/runtime/units.c"
#include "stream/channel.c"
// NOLINTEND(bugprone-suspicious-include)
