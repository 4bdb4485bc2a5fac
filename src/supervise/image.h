/* The supervisor's side of one segment (stream/segment.h). It reads the file and never maps it: the
 * kernel then can tell, by refusing a write seal, whether any process still has it mapped. */
#pragma once

#include "analysis/scope.h"
#include "analysis/unit_terms.h"
#include "stream/channel.h"
#include "supervise/history.h"

/* A unit of instrumented code, in all the processes that have it. */
struct harvest_unit {
    struct place description;
    const struct unit *unit;
    struct unit_terms terms; /* once it has run */
};

/* Where what is read from segments goes. */
struct harvest {
    struct history history;
    struct counts counts;
    const struct scope *scope;
    bool follows_children;
    struct intern unit_places;
    ARRAY(struct harvest_unit) units; /* for those */
};

struct image_unit {
    uint32_t first_counter;
    int32_t number; /* in the harvest */
};

struct image_thread {
    int32_t row, process; /* in the profile; PROFILE_NONE until it has started */
    int32_t lasting_row;  /* stays when it has ended */
    ARRAY(struct record_piece) counter_pieces, share_pieces;
};

struct image {
    int32_t number, process;
    int fd;
    uint64_t bytes, log_read;
    struct segment_header header; /* as last read */
    ARRAY(int32_t) meanings;      /* by counter; NO_MEANING for those of units */
    ARRAY(struct image_unit) units;
    ARRAY(int32_t) regions; /* the profile's, by the engine's numbers */
    ARRAY(struct image_thread) threads;
    struct drain *drain; /* of its event stream, or NULL */
};

/* Makes the segment that a request asks for. `parent` is the asker's old image if that is still
 * open, and must have been read up to date. */
int image_create(struct harvest *harvest, int32_t number, const struct request *request,
                 const struct image *parent, struct image **created, struct error *error);
void image_destroy(struct image *image);

/* Reads the log's new records, and collects the counts of the threads that have ended. */
int image_read_log(struct harvest *harvest, struct image *image, struct error *error);
/* Meaningful once the engine has mapped the segment. */
bool image_is_abandoned(const struct image *image);
/* Marks the ends of its processes. */
void image_end_processes(struct harvest *harvest, const struct image *image);

/* Collects one thread's counts; what has no share belongs to `state`. (thread_counts.c) */
int image_collect_thread(struct harvest *harvest, const struct image *image,
                         const struct image_thread *thread, uint32_t state, struct error *error);
/* The same for all that have not ended, as they stand. */
int image_collect_all(struct harvest *harvest, const struct image *image, struct error *error);
