#include "subject.h"

#include "analysis/cache/cache.h"
#include "analysis/objects/objects.h"

struct subject subject_start(struct kit_setup setup)
{
    setup.leader =
        kit_start(&cache_analysis, &(struct kit_setup){.expands_loops = setup.expands_loops});
    return (struct subject){setup.leader, .run = kit_start(&objects_analysis, &setup)};
}

void subject_collect(struct subject *subject)
{
    kit_collect(subject->run);
    subject->objects = kit_rows(subject->run, &objects_table, &subject->object_count);
    subject->traffic = kit_rows(subject->run, &object_traffic_table, &subject->traffic_count);
}

void subject_stop(struct subject *subject)
{
    kit_stop(subject->run);
    kit_stop(subject->cache);
}
