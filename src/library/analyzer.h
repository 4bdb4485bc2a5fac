/* What a `struct sonde_analyzer` is. */
#pragma once

#include <time.h>

#include "feed/feed.h"
#include "sonde/sonde.h"

struct listener {
    sonde_listener *call; /* NULL if it was removed while listeners were being called */
    void *context;
};

struct sonde_analyzer {
    struct choice choice;
    profile_strings options; /* as they would be typed */
    time_t started;
    unsigned gaps;
    struct feed *feed;     /* NULL until the start */
    bool start_has_failed; /* for good, with `start_error` */
    struct error start_error;

    ARRAY(struct listener) listeners;
    bool is_in_listener;
    struct error error;
};

/* The feed's `on_interval`. */
void listeners_call(void *context, int32_t phase);
