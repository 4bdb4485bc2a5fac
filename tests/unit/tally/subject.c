#include "subject.h"

static void drop_tally(struct subject *subject)
{
    tally_free(&subject->tally);
    profile_reader_close(subject->reader);
    subject->tally = (struct tally){0};
}

int subject_tally(struct subject *subject)
{
    drop_tally(subject);
    draft_write(&subject->draft);
    assert_int_equal(profile_reader_open(subject->draft.path, &subject->reader, &subject->error),
                     0);
    return tally_compute(&subject->tally, subject->reader, subject->draft.path, &subject->filter,
                         TALLY_THREADS | TALLY_REGIONS | TALLY_EDGES, &subject->error);
}

void subject_free(struct subject *subject)
{
    drop_tally(subject);
    filter_free(&subject->filter);
    draft_free(&subject->draft);
}
