#pragma once

#include "report/section.h"

extern const struct section objects_section;
