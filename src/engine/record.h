/* Writes this image's segment (stream/segment.h). If the supervisor is out of reach the same is
 * done in private memory, and the guest runs on unobserved. */
#pragma once

#include "engine/thread.h"
#include "stream/segment.h"

void record_open(void);
/* For the child of a fork: changes to a segment of its own, with the same counter meanings. */
void record_reopen(int parent_pid, uint32_t region_count);

/* The number that the supervisor gave this image, or NO_IMAGE. */
int32_t record_image(void);
struct segment_header *record_header(void);

void record_append(enum record_type type, const void *body, size_t body_bytes, const void *tail,
                   size_t tail_bytes);
/* Appends a record of a type that defines a counter, and returns that counter. */
uint32_t record_counter(enum record_type type, const void *body, size_t body_bytes,
                        const void *tail, size_t tail_bytes);
/* Counters are below this number. */
uint32_t record_counter_limit(void);

void record_event(enum record_type type, const struct thread *thread, int value,
                  const char *text_or_null);
/* Leaves a sentence for the profile's notes. */
void record_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says why the engine stops. False if nobody will read it. */
bool record_last_words(const char *message);

/* Gives the thread its number and its counters. */
void record_add_thread(struct thread *thread);
/* Maps `bytes` more of the segment at `address`, as the thread's next piece of that type. */
void record_map_piece(enum record_type type, const struct thread *thread, void *address,
                      size_t bytes);
