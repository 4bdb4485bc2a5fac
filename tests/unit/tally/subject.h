/* A draft, written and tallied. */
#pragma once

#include "draft/draft.h"
#include "tally/tally.h"

struct subject {
    struct draft draft;
    struct filter filter;
    struct profile_reader *reader;
    struct tally tally;
    struct error error;
};

/* Writes the draft and tallies it with every part, in place of any earlier tally. */
int subject_tally(struct subject *subject);
void subject_free(struct subject *subject);
