/* Tells the program's own work from that of the MPI and OpenMP run-times, whose counts are mostly
 * spin-waiting and so depend on timing. */
#pragma once

#include "profile/profile.h"

enum work { WORK_OWN, WORK_MPI, WORK_OPENMP, WORK_COUNT };

/* "own", "mpi" or "openmp". */
const char *work_key(enum work work);
const char *work_label(enum work work);

/* One for each function of the profile, from malloc; NULL if memory ran out. */
enum work *work_classify(const struct profile *profile);
