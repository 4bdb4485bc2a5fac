/* What reports say of --working-set. */
#pragma once

#include "report/section.h"

extern const struct section working_set_section;
