/* What reports say of --footprint. */
#pragma once

#include "report/section.h"

extern const struct section footprint_section;
