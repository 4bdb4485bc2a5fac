/* Decides what translated code does besides counting: nothing, tracing, or metering its way to the
 * start of a slice. A change of mode takes all fragments out of use. The caller has the engine
 * lock.
 *
 * To meter, each fragment takes the most that it can run off its thread's fuel, and leaves the
 * cache when that is gone. The engine then adds up the counters, which are exact, and hands out
 * what is left as new fuel. Tracing starts a little early, and the reader drops the rest. */
#pragma once

#include "engine/fragments.h"
#include "engine/scan.h"

enum mode { MODE_COUNTS, MODE_METERS, MODE_TRACES };

enum mode slices_mode(void);

/* After rings_start_thread() for an image's first thread, also in the child of a fork. */
void slices_start(struct thread *thread);
/* For each counter, as record_counter() takes it. */
void slices_note_counter(enum record_type type, const void *body, const void *code, size_t size);
void slices_end_thread(const struct thread *thread);

/* A region's name has opened or closed; `text` is empty for a function pattern. */
void slices_region_changed(struct thread *thread, int32_t pattern, const char *text, bool is_open);
/* After EXIT_FUEL and EXIT_RING. */
void slices_refuel(struct thread *thread);
void slices_check_reader(struct thread *thread);

/* Whether the code overwrites the flags before it reads them. A loop is metered only if so. */
bool slices_flags_are_dead(const struct instruction *instructions, size_t count);
/* At a fragment's top. `loop_length` is that of its first block if this loops in a register. */
void emit_fuel_check(const struct fragment *fragment, const struct scan *scan, size_t loop_length);
/* At the head of that loop, whose count is in `reg`. */
void emit_loop_fuel_check(const struct fragment *fragment, size_t loop_length, int reg);
