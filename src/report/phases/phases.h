#pragma once

#include "report/section.h"

extern const struct section phases_section;
