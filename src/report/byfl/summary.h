/* The BYFL_SUMMARY text. */
#pragma once

#include "report/byfl/model.h"

/* The blocks of the tags and of the program, and then the warnings. */
void byfl_write_summary(const struct byfl_model *model, const char *prefix, FILE *out);
