/* The views of distances between addresses, summed over processes. */
#include "report/working_set/results.h"

static void row_bucket(struct row *row, size_t bucket)
{
    uint64_t least = bucket ? UINT64_C(1) << (bucket - 1) : 0;
    row_count(row, least);
    row_count(row, bucket ? least - 1 + least : 0);
}

static void describe_locality(const struct content *content, size_t kind, struct row *row)
{
    const struct distances *distances = &working_set_of(content)->all_distances[kind];
    row_text(row, page_kind_name(kind));
    row_count(row, distances->references);
    if (!distances->count) {
        for (int i = 0; i < 3; i++)
            row_empty(row);
        return;
    }
    row_real(row, (double)distances->sum / distances->count);
    size_t bucket = 0;
    for (uint64_t left = (distances->count - 1) / 2; left >= distances->histogram[bucket];)
        left -= distances->histogram[bucket++];
    row_bucket(row, bucket);
}

const struct view working_set_locality_view = {
    "working_set_locality",
    "Locality: the distance from one address to the next",
    (const struct view_column[]){{"series", "", SHOW_ID, NULL},
                                 {"references", "references", SHOW_COUNT, NULL},
                                 {"mean_distance", "mean", SHOW_SIZE, NULL},
                                 {"median_from", "median from", SHOW_SIZE, NULL},
                                 {"median_to", "to", SHOW_SIZE, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .row_count = working_set_count_kinds,
    .describe = describe_locality,
    .key = "locality",
    .is_present = working_set_has_process,
};

static size_t count_buckets(const struct content *content)
{
    (void)content;
    return DISTANCE_BUCKETS;
}

static void describe_bucket(const struct content *content, size_t bucket, struct row *row)
{
    const struct distances *distances = working_set_of(content)->all_distances;
    row_bucket(row, bucket);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        row_count(row, distances[kind].histogram[bucket]);
        row_share(row, distances[kind].histogram[bucket], distances[kind].count);
    }
}

static bool stand_bucket(const struct content *content, struct standing *standing)
{
    const struct distances *distances = working_set_of(content)->all_distances;
    return distances[CODE_PAGES].histogram[standing->row] ||
           distances[DATA_PAGES].histogram[standing->row];
}

const struct view working_set_distances_view = {
    "working_set_distances",
    "Locality: distances",
    (const struct view_column[]){{"from", "from", SHOW_SIZE, NULL},
                                 {"to", NULL, SHOW_SIZE, NULL},
                                 {"code", "code", SHOW_COUNT, NULL},
                                 {NULL, "share", SHOW_PERCENT, NULL},
                                 {"data", "data", SHOW_COUNT, NULL},
                                 {NULL, "share", SHOW_PERCENT, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .row_count = count_buckets,
    .describe = describe_bucket,
    .stand = stand_bucket,
    .key = "distances",
    .is_present = working_set_has_process,
};
