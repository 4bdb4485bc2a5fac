#include "analysis/phases/labels.h"

bool labels_reserve(struct labels *labels, struct budget *budget)
{
    return table_reserve(budget, &labels->runs, labels->run_count + 1);
}

static void append(struct labels *labels, struct label_run run)
{
    size_t count = labels->run_count;
    if (count && labels->runs.items[count - 1].phase == run.phase)
        labels->runs.items[count - 1].length += run.length;
    else if (run.length)
        labels->runs.items[labels->run_count++] = run;
}

static void thin(struct labels *labels)
{
    size_t count = labels->run_count;
    labels->run_count = 0;
    uint64_t start = 0;
    for (size_t i = 0; i < count; i++) {
        struct label_run run = labels->runs.items[i];
        uint64_t end = start + run.length;
        append(labels, (struct label_run){run.phase, (end + 1) / 2 - (start + 1) / 2});
        start = end;
    }
    labels->thinnings++;
}

void labels_add(struct labels *labels, int32_t phase)
{
    if (labels->intervals++ % (UINT64_C(1) << labels->thinnings))
        return;
    append(labels, (struct label_run){phase, 1});
    while (labels->run_count > labels->most_runs)
        thin(labels);
}
