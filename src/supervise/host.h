/* Describes this machine in a run's row. */
#pragma once

#include "profile/profile.h"

/* What cannot be found out is left empty. False if memory ran out. */
bool host_describe(struct profile_run *run);
