/* The findings of all a run's processes, on either side of filling in the tables of code. */
#pragma once

#include "analysis/code_tables.h"
#include "profile/findings.h"
#include "profile/writer.h"

int finding_rows_name_code(const struct process_findings *findings, size_t count,
                           struct named_code *named, struct error *error);
/* Also adds their notes to the profile's run, each only once. */
int finding_rows_write(const struct process_findings *findings, size_t count,
                       const struct named_code *named, struct profile *profile,
                       struct profile_writer *writer, struct error *error);
