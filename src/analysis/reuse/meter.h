/* Measures one thread's touches, exactly or by sampling, and counts what it finds. */
#pragma once

#include "analysis/reuse/counts.h"
#include "analysis/reuse/tagged.h"
#include "analysis/reuse/window.h"

/* What the threads of a process share. */
struct reuse_shared {
    struct reuses reuses;
    struct reuse_counts counts;
    struct reuse_tagged tagged;
    /* Only with --sample, a window or a tag. */
    uint64_t sampled_lines[REUSE_BATCH];
    uint32_t sampled_sites[REUSE_BATCH], distances[REUSE_BATCH];
    uint32_t indices[REUSE_BATCH], index_count; /* 0, 1, 2... as far as they have been needed */
};

struct reuse_meter {
    struct reuse_shared *shared;
    struct reuse_stack *stack; /* NULL until it is needed; with --sample, only of this epoch */
    uint32_t weight; /* how many touches each one stands for; 0 in an epoch that is passed over */
    struct reuse_window window; /* never together with `samples` */

    bool samples;
    struct reuse_stack *sampled_stack;
    uint32_t epoch_lines; /* how many sampled lines have been touched in this epoch */
    uint64_t touches, epoch_end;
    bool is_first_epoch;
    uint32_t round_epochs, epochs_left, chosen_epoch;
    uint64_t random;
};

void reuse_meter_init(struct reuse_meter *meter, struct reuse_shared *shared, bool samples);
void reuse_meter_free(struct reuse_meter *meter);

/* If so, it takes no shifts and no known distances. */
static inline bool reuse_meter_needs_every_touch(const struct reuse_meter *meter)
{
    return meter->window.length || meter->shared->tagged.tag;
}

/* These return false if memory ran out. */
bool reuse_meter_take(struct reuse_meter *meter, const struct touches *touches);
/* Reuses whose distance is known, of lines that were touched in the batch to come. */
bool reuse_meter_take_known(struct reuse_meter *meter, uint32_t site, uint32_t distance,
                            uint32_t times);
