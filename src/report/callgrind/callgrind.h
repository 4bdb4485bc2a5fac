/* --format callgrind. docs/callgrind.md describes it. */
#pragma once

#include "report/formats.h"

extern const struct whole_format callgrind_format;
