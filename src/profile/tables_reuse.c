#include "profile/tables_reuse.h"

#include <string.h>

#include "base/varint.h"

const char *const reuse_access_names[] = {"both", "loads", "stores", NULL};

#define ROW struct reuse_setting
FINDING_TABLE(reuse_settings, FINDING_RANGE(line_bytes, 1, REUSE_MOST_LINE_BYTES),
              FINDING_RANGE(accesses, REUSE_BOTH, REUSE_STORES));
#undef ROW

#define ROW struct reuse_thread
FINDING_TABLE(reuse_threads, FINDING_THREAD(thread), FINDING_RANGE(touches, 0, INT64_MAX),
              FINDING(buckets));
#undef ROW

#define ROW struct reuse_phase
FINDING_TABLE(reuse_phases, FINDING_RANGE(phase, -1, INT32_MAX),
              FINDING_RANGE(touches, 0, INT64_MAX), FINDING(buckets));
#undef ROW

#define ROW struct reuse_site
FINDING_TABLE(reuse_sites, FINDING_INSTRUCTION(instruction), FINDING(is_store), FINDING(buckets));
#undef ROW

#define ROW struct reuse_distances
FINDING_TABLE(reuse_distances, FINDING_RANGE(first, 0, INT64_C(1) << 40),
              FINDING_RANGE(step, 1, 1 << 20), FINDING_RANGE(touches, 0, INT64_MAX),
              FINDING(counts));
#undef ROW

const struct table *const reuse_tables[] = {&reuse_settings_table,  &reuse_threads_table,
                                            &reuse_phases_table,    &reuse_sites_table,
                                            &reuse_distances_table, NULL};

struct blob reuse_buckets_encode(const uint64_t buckets[REUSE_BUCKETS],
                                 struct reuse_bucket_bytes *room)
{
    size_t used = REUSE_COLD_BUCKET;
    while (used > 0 && buckets[used - 1] == 0)
        used--;
    uint8_t *at = varint_put(room->bytes, buckets[REUSE_COLD_BUCKET]);
    for (size_t b = 0; b < used; b++)
        at = varint_put(at, buckets[b]);
    return (struct blob){room->bytes, at - room->bytes};
}

bool reuse_buckets_decode(struct blob blob, uint64_t buckets[REUSE_BUCKETS])
{
    memset(buckets, 0, REUSE_BUCKETS * sizeof *buckets);
    if (blob.size == 0)
        return false;
    const uint8_t *at = blob.bytes, *end = at + blob.size;
    uint64_t left = INT64_MAX;
    for (size_t i = 0; i < REUSE_BUCKETS && at < end; i++) {
        uint64_t *bucket = &buckets[i ? i - 1 : REUSE_COLD_BUCKET];
        if (!varint_get(&at, end, bucket) || *bucket > left)
            return false;
        left -= *bucket;
    }
    return at == end;
}

uint64_t reuse_misses(const uint64_t buckets[REUSE_BUCKETS], unsigned line_bits)
{
    uint64_t misses = buckets[REUSE_COLD_BUCKET];
    for (size_t b = line_bits + 1; b < REUSE_COLD_BUCKET; b++)
        misses += buckets[b];
    return misses;
}

uint64_t reuse_bucket_sum(const uint64_t buckets[REUSE_BUCKETS])
{
    return buckets[0] + reuse_misses(buckets, 0);
}
