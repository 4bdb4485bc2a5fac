/* Finds where a series leaves its recent level, and where it comes back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct peak_settings {
    uint64_t window; /* in samples: the length of the smoothing, and of the warm-up */
    double threshold;
    double rate; /* the weight that a sample inside a peak has for the level */
};

/* All zeros is the start. */
struct peak_detector {
    uint64_t sample_count;
    double mean, variance, filtered;
    int sign; /* 1 above the level, -1 below it, 0 outside a peak */
};

/* True if the sample changes `sign`. */
bool peak_detector_take(struct peak_detector *detector, const struct peak_settings *settings,
                        double sample);
