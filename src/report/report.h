/* Turns a stored profile into something to read. docs/reports.md describes every output. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* The few lines that follow a run, each starting "sonde: ". */
int report_summary(const char *profile_path, FILE *out, struct error *error);

/* The few lines that follow a merge: how evenly the ranks shared the work. */
int report_ranks_summary(const char *profile_path, FILE *out, struct error *error);
