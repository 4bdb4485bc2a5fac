/* The phases over time. Where they change too often to draw, each stretch of the run gets the
 * phase that has most of it. */
#include <sys/param.h>

#include "report/html/data.h"
#include "report/phases/shown.h"

enum { STRETCHES = 2000 };

/* A stay is the interval at which it ends, and its phase. */
static void add_stay(struct html_data *data, json_t *stays, uint64_t end_label, int32_t phase)
{
    const struct phase_series_row *series = &phases_shown(data->content)->series;
    uint64_t end = MIN((__uint128_t)end_label * series->labels_every, series->intervals);
    html_push(data, stays, json_pack("[oi]", html_count(end), phase));
}

/* Of the labels from `first` up to `end`. Moves `stay` on to the one that holds the last of them.
 * `labels` is by phase plus one, and all zeros before and after. */
static int32_t commonest_phase(const struct label_stay **stay, uint64_t first, uint64_t end,
                               uint64_t *labels)
{
    const struct label_stay *from = *stay, *at = from;
    int32_t best = at->phase;
    for (;; first = at++->end) {
        labels[at->phase + 1] += MIN(at->end, end) - first;
        best = labels[at->phase + 1] > labels[best + 1] ? at->phase : best;
        if (at->end >= end)
            break;
    }
    for (*stay = at; from <= at; from++)
        labels[from->phase + 1] = 0;
    return best;
}

static void add_stretches(struct html_data *data, json_t *stays, const struct shown_phases *shown)
{
    uint64_t *labels = calloc(shown->count + 1, sizeof *labels);
    data->failed |= !labels;
    const struct label_stay *stay = shown->stays.items;
    __uint128_t all = stay[shown->stays.count - 1].end;
    for (size_t i = 0; labels && i < STRETCHES; i++) {
        uint64_t end = all * (i + 1) / STRETCHES;
        add_stay(data, stays, end, commonest_phase(&stay, all * i / STRETCHES, end, labels));
    }
    free(labels);
}

json_t *html_phases(struct html_data *data)
{
    const struct shown_phases *shown = phases_shown(data->content);
    if (!shown || !shown->is_found)
        return json_null();
    json_t *stays = json_array();
    bool is_thinned = shown->stays.count > STRETCHES;
    if (is_thinned)
        add_stretches(data, stays, shown);
    for (size_t i = 0; !is_thinned && i < shown->stays.count; i++)
        add_stay(data, stays, shown->stays.items[i].end, shown->stays.items[i].phase);
    return json_pack("{so sb}", "stays", stays, "thinned", is_thinned);
}
