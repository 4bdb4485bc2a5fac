/* The working set by its definitions: one access at a time, and every page seen for each sample. */
#pragma once

#include "analysis/working_set/state.h"
#include "kit/kit.h"

/* Fails the test unless the run's findings are the twin's for the pieces before `end`. The
 * settings must have a `tau`. Returns the number of peaks. */
size_t assert_equals_twin(struct kit_run *run, struct kit_stream *stream, size_t end,
                          const struct working_set_settings *settings);
