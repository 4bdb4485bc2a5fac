/* --format html. docs/html.md describes it. */
#pragma once

#include "report/formats.h"

extern const struct whole_format html_format;
