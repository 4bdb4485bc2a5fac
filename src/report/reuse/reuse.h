/* The report of --reuse. */
#pragma once

#include "report/section.h"

extern const struct section reuse_section;
