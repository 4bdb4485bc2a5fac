#pragma once

#include "analysis/phases/phases.h"

extern const struct phases_settings phases_defaults;
extern const struct analysis_option phases_options[];
