/* Splits the threads' counters by region state, at no cost to translated code.
 *
 * Counters just keep rising. Whenever the state changes, what every thread has added since the
 * last change is credited to the state that ends, as shares (stream/segment.h). A change therefore
 * takes time in proportion to threads times counters, and other threads need not stop for it. */
#pragma once

#include "engine/thread.h"

void shares_settle(uint32_t ending_state);
