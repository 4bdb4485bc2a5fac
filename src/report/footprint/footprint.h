/* What reports say of --footprint. */
#pragma once

#include "profile/tables_footprint.h"
#include "report/section.h"

extern const struct section footprint_section;

/* The section must be present. The hottest group comes first. */
const struct byte_group *footprint_groups(const struct content *content, size_t *count);
uint64_t footprint_of_function(const struct content *content, int32_t function);
