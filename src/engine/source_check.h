/* Guards a fragment whose guest code can change unseen: on every entry it compares the guest's
 * bytes with those that were translated, and leaves by EXIT_STALE if they differ. */
#pragma once

#include "engine/fragments.h"
#include "engine/points.h"

/* `point` is the one at the fragment's top. */
void emit_source_check(struct fragment *fragment, struct point point);
