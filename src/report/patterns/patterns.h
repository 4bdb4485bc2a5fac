/* --patterns in reports, and the formats `spatter` and `gs-patterns`. */
#pragma once

#include "report/section.h"

extern const struct section patterns_section;
