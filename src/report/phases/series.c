/* The labels over time: one for each interval, or one for each run of equal ones. */
#include "report/phases/shown.h"

static uint64_t kept_labels(const struct shown_phases *shown)
{
    return shown->stays.count ? shown->stays.items[shown->stays.count - 1].end : 0;
}

static size_t count_labels(const struct content *content)
{
    const struct shown_phases *shown = phases_shown(content);
    return (kept_labels(shown) + shown->trace_step - 1) / shown->trace_step;
}

static int32_t label_at(const struct shown_phases *shown, uint64_t kept)
{
    size_t low = 0, high = shown->stays.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (shown->stays.items[middle].end <= kept)
            low = middle + 1;
        else
            high = middle;
    }
    return shown->stays.items[low].phase;
}

static void describe_label(const struct content *content, size_t index, struct row *row)
{
    const struct shown_phases *shown = phases_shown(content);
    row_count(row, index * shown->trace_step * shown->series.labels_every);
    row_signed(row, label_at(shown, index * shown->trace_step));
}

const struct view phases_view_trace = {
    .name = "phases_trace",
    .key = "trace",
    .columns = (const struct view_column[]){{"interval", NULL, SHOW_ID, NULL},
                                            {"phase", NULL, SHOW_ID, NULL},
                                            {0}},
    .order = ORDER_SERIES,
    .layout = LAYOUT_VALUES,
    .only = IN_JSON | IN_CSV,
    .row_count = count_labels,
    .describe = describe_label,
};

static size_t count_stays(const struct content *content)
{
    return phases_shown(content)->stays.count;
}

static void describe_stay(const struct content *content, size_t index, struct row *row)
{
    const struct shown_phases *shown = phases_shown(content);
    const struct label_stay *stay = &shown->stays.items[index];
    uint64_t every = shown->series.labels_every, first = index ? stay[-1].end * every : 0;
    uint64_t end = index + 1 < shown->stays.count ? stay->end * every : shown->series.intervals;
    row_count(row, first);
    row_count(row, end - first);
    row_signed(row, stay->phase);
}

const struct view phases_view_stays = {
    .name = "phases_sequence",
    .title = "Phases in order",
    .columns = (const struct view_column[]){{"first_interval", "from interval", SHOW_ID, NULL},
                                            {"intervals", "intervals", SHOW_COUNT, NULL},
                                            {"phase", "phase", SHOW_PLAIN, NULL},
                                            {0}},
    .order = ORDER_SERIES,
    .only = IN_TEXT | IN_CSV,
    .row_count = count_stays,
    .describe = describe_stay,
};
