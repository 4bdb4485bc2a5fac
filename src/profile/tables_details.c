#include "profile/tables_details.h"

#define DETAILS_TABLE(...) FINDING_TABLE_SINCE(3, __VA_ARGS__)

#define ROW struct code_piece_row
DETAILS_TABLE(path_pieces, FINDING(owner), FINDING_INSTRUCTION(instruction), FINDING(length),
              FINDING(amount), FINDING(taken));
DETAILS_TABLE(tag_pieces, FINDING(owner), FINDING_INSTRUCTION(instruction), FINDING(length),
              FINDING(amount), FINDING(taken));
#undef ROW

#define ROW struct path_footprint_row
DETAILS_TABLE(path_footprints, FINDING(path), FINDING(unique_bytes));
#undef ROW

#define ROW struct block_series_row
DETAILS_TABLE(block_series, FINDING_RANGE(merge, 1, INT64_MAX), FINDING_RANGE(blocks, 0, INT64_MAX),
              FINDING_RANGE(kept_blocks, 0, INT64_MAX), FINDING(series));
#undef ROW

#define ROW struct block_piece_row
DETAILS_TABLE(block_pieces, FINDING_INSTRUCTION(instruction), FINDING(length));
#undef ROW

#define ROW struct block_tag_row
DETAILS_TABLE(block_tags, FINDING(name));
#undef ROW

#define ROW struct tag_distance_row
DETAILS_TABLE(tag_distances, FINDING(tag), FINDING_RANGE(distance, -1, UINT32_MAX),
              FINDING_RANGE(touches, 1, INT64_MAX));
#undef ROW

#define ROW struct footprint_site_row
DETAILS_TABLE(footprint_sites, FINDING_INSTRUCTION(instruction), FINDING(is_store),
              FINDING(unique_bytes));
#undef ROW

#define ROW struct footprint_target_row
DETAILS_TABLE(footprint_targets, FINDING(single_bytes), FINDING(multiple_bytes));
#undef ROW

#define ROW struct word_stride_row
#define BIN(suffix, n)                                                                             \
    {                                                                                              \
        .name = "strides_" #suffix, .type = COLUMN_INT64, .offset = offsetof(ROW, bins[n])         \
    }
DETAILS_TABLE(word_strides, FINDING_INSTRUCTION(instruction), FINDING(is_store),
              FINDING(is_constant_address), FINDING_RANGE(word_bytes, 1, INT64_MAX),
              FINDING(accesses), BIN(0, 0), BIN(1, 1), BIN(2, 2), BIN(4, 3), BIN(8, 4), BIN(16, 5),
              BIN(32, 6), BIN(64, 7), BIN(other, 8), FINDING(backward), FINDING_OPTIONAL_TEXT(text),
              FINDING_OPTIONAL_TEXT(variable));
#undef ROW

#define ROW struct object_record_row
DETAILS_TABLE(object_records, FINDING_RANGE(kind, OBJECT_NONE, OBJECT_KINDS - 1),
              FINDING_OPTIONAL_INSTRUCTION(instruction), FINDING_OPTIONAL_TEXT(origin),
              FINDING_OPTIONAL_TEXT(tag), FINDING_OPTIONAL_TEXT(symbol),
              FINDING_OPTIONAL_TEXT(variable), FINDING_OPTIONAL_TEXT(file), FINDING(line),
              FINDING(allocations), FINDING(bytes_allocated), FINDING(peak_live_bytes),
              FINDING(first_allocation), FINDING(first_access), FINDING(last_access),
              FINDING(last_release), FINDING(bytes_loaded), FINDING(bytes_stored), FINDING(loads),
              FINDING(stores));
#undef ROW

#define ROW struct cache_depth_row
DETAILS_TABLE(cache_deep_hits, FINDING_RANGE(set_bits, 0, CACHE_MOST_SET_BITS - 1),
              FINDING_RANGE(depth, CACHE_MOST_WAYS + 1, UINT32_MAX), FINDING(private_hits),
              FINDING(shared_hits), FINDING(remote_hits));
#undef ROW

#define ROW struct cache_sweep_row
DETAILS_TABLE(cache_deep_sweeps, FINDING(accesses));
#undef ROW

const struct table *const details_tables[] = {
    &path_pieces_table,     &tag_pieces_table,
    &path_footprints_table, &block_series_table,
    &block_pieces_table,    &block_tags_table,
    &footprint_sites_table, &footprint_targets_table,
    &word_strides_table,    &object_records_table,
    &cache_deep_hits_table, &cache_deep_sweeps_table,
    &tag_distances_table,   NULL,
};
