#pragma once

#include "report/section.h"

extern const struct section objects_section;

struct merged_object;

/* "main (spmv.c:31)", a variable, "(stack)": printable and short. From malloc, or NULL. */
char *objects_label(const struct content *content, const struct merged_object *object);
/* "heap", "global" ... */
const char *objects_kind_name(const struct merged_object *object);
