/* The files whose code a run maps, each opened once however many processes map it. A thread loads
 * their symbols in the background, so that little is left to do when the program ends. */
#pragma once

#include "stream/segment.h"
#include "symbols/symbols.h"

struct modules;

int modules_create(struct modules **created, struct error *error);
void modules_destroy(struct modules *modules);

/* Where several threads use the modules, each holds this lock around the calls below, and for as
 * long as it uses what they return. */
void modules_lock(struct modules *modules);
void modules_unlock(struct modules *modules);

/* Takes over `fd`, and returns the module's number: ANONYMOUS_MODULE for a file that is not ELF,
 * -1 on failure. A new module's number is the old modules_count(). */
int modules_add(struct modules *modules, int fd, struct error *error);
/* The kernel's own library, which is the same in every process. */
int modules_add_vdso(struct modules *modules, struct error *error);

/* A module whose units are to describe its code. It is never closed. */
int modules_add_instrumented(struct modules *modules, const char *path, struct error *error);
/* NULL for any other module. */
struct units *modules_units(const struct modules *modules, size_t number);

/* Includes ANONYMOUS_MODULE. */
size_t modules_count(const struct modules *modules);
const char *modules_path(const struct modules *modules, size_t number);
/* -1 if it is not open. */
int modules_descriptor(const struct modules *modules, size_t number);

/* Until the module is queued, the caller has its symbols to itself, loaded or not. */
struct symbols *modules_symbols(const struct modules *modules, size_t number);
void modules_queue_for_loading(struct modules *modules, size_t number);
/* Waits for the symbols, or loads them. They last until the next call of this or modules_add().
 * They are NULL for ANONYMOUS_MODULE, and for a file that was overwritten, or lost while it was
 * closed. */
int modules_load(struct modules *modules, size_t number, bool wants_system_lines,
                 struct symbols **symbols, struct error *error);
