#include "profile/tables_cache.h"

#define ROW struct cache_model_row
FINDING_TABLE(cache_models, FINDING_RANGE(source, CACHE_OF_HOST, CACHE_BY_DEFAULT),
              FINDING_RANGE(line_bytes, 1, CACHE_MOST_LINE_BYTES),
              FINDING_RANGE(share, 1, INT32_MAX));
#undef ROW

#define ROW struct cache_level_row
FINDING_TABLE(cache_levels, FINDING_RANGE(level, 1, CACHE_MOST_LEVELS),
              FINDING_RANGE(sets, 1, INT32_MAX), FINDING_RANGE(ways, 1, CACHE_MOST_WAYS),
              FINDING(is_shared));
#undef ROW

#define ROW struct cache_site_row
#define AT_LEVEL(field, n)                                                                         \
    {                                                                                              \
        .name = "l" #n "_" #field, .type = COLUMN_INT64,                                           \
        .offset = offsetof(ROW, field) + ((n)-1) * sizeof(uint64_t)                                \
    }
#define AT_EACH_LEVEL(field)                                                                       \
    AT_LEVEL(field, 1), AT_LEVEL(field, 2), AT_LEVEL(field, 3), AT_LEVEL(field, 4)
FINDING_TABLE(cache_sites, FINDING_INSTRUCTION(instruction), FINDING(is_store), FINDING(operations),
              FINDING(misaligned), FINDING(non_temporal), FINDING(non_temporal_bytes),
              FINDING(accesses), AT_EACH_LEVEL(misses), AT_EACH_LEVEL(write_backs),
              AT_EACH_LEVEL(remote_hits));
#undef ROW

#define ROW struct cache_phase_row
FINDING_TABLE(cache_phases, FINDING_RANGE(phase, -1, CACHE_MOST_PHASES - 1),
              FINDING_RANGE(level, 1, CACHE_MOST_LEVELS), FINDING(accesses), FINDING(misses),
              FINDING(write_backs));
#undef ROW

#define ROW struct cache_sweep_row
FINDING_TABLE(cache_sweeps, FINDING_RANGE(set_bits, 1, CACHE_MOST_SET_BITS),
              FINDING_RANGE(ways, 1, CACHE_MOST_WAYS), FINDING(accesses), FINDING(private_cold),
              FINDING(shared_cold));
#undef ROW

#define ROW struct cache_depth_row
FINDING_TABLE(cache_depths, FINDING_RANGE(set_bits, 0, CACHE_MOST_SET_BITS - 1),
              FINDING_RANGE(depth, 1, CACHE_MOST_WAYS), FINDING(private_hits), FINDING(shared_hits),
              FINDING(remote_hits));
#undef ROW

const struct table *const cache_tables[] = {
    &cache_models_table,
    &cache_levels_table,
    &cache_sites_table,
    &cache_phases_table,
    &cache_sweeps_table,
    &cache_depths_table,
    NULL,
};
