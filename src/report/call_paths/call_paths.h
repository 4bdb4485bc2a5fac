#pragma once

#include "report/section.h"

extern const struct section call_paths_section;
