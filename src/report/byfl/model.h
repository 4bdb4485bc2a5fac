/* All that Byfl's text and tables say, worked out before either is written. */
#pragma once

#include "byfl/options.h"
#include "profile/tables_details.h"
#include "profile/tables_footprint.h"
#include "report/byfl/code_index.h"
#include "report/reuse/histogram.h"
#include "report/section.h"

/* The program, or one of its tags. */
struct byfl_scope {
    char *tag; /* NULL for the program */
    struct byfl_work work;
    struct histogram histogram; /* of a tag */
    uint64_t cold;
    histogram_entries distances; /* in bytes */
    bool has_median;             /* if not, it is infinite */
    uint64_t median, deviation;
};

/* A function, or a call stack. */
struct byfl_part {
    int32_t function; /* or PROFILE_NONE */
    int32_t caller;   /* among the parts, or PROFILE_NONE */
    const char *symbol, *name;
    struct byfl_work work;
    uint64_t invocations, unique_bytes;
};

struct byfl_callee {
    const char *symbol;
    int32_t function; /* or PROFILE_NONE */
    bool is_instrumented, is_invoke;
    uint64_t count;
};

/* The hottest `bytes`, and the accesses of a byte that they take. */
struct byfl_cover {
    uint64_t bytes, accesses;
};

struct byfl_model {
    const struct content *content;
    const struct profile *profile;
    struct code_index index;
    bool is_byfl_mode, has_rows; /* of executed blocks */
    unsigned flags;              /* enum byfl_flag: what is wanted, and can be told */
    bool is_unknown[CLASSIC_COUNT], is_unknown_by_part[CLASSIC_COUNT];

    struct byfl_scope program;
    ARRAY(struct byfl_scope) tags; /* by name */
    ARRAY(struct byfl_part) parts;
    ARRAY(int32_t) part_order; /* those that did anything, by name */
    bool has_part_bytes;
    ARRAY(struct byfl_callee) callees;
    struct intern instrumented; /* the symbols of those that are */
    struct ir_counts ir;

    ARRAY(struct byfl_cover) covers; /* after each group of bytes with equal counts */
    struct byfl_cover footprint;
    bool has_targets, has_data_tags;
    struct footprint_target_row targets;
    ARRAY(struct byfl_stride) strides;
    ARRAY(struct object_record_row) records;
    ARRAY(struct cache_depth_row) depths;
    profile_strings strings, warnings;
};

struct byfl_stride {
    struct word_stride_row row;
    uint64_t unique_bytes;
};

/* The parts of the content that the model needs. */
#define BYFL_NEEDS (NEEDS(BY_FUNCTION) | NEEDS(BY_OPCODE) | NEEDS_FEEDS)

/* `model` starts as all zeros, and must be freed even after a failure. May add notes. */
int byfl_model_make(struct byfl_model *model, const struct content *content, struct error *error);
void byfl_model_free(struct byfl_model *model);

/* The calls of code that is not instrumented, whose returns therefore went uncounted. */
uint64_t byfl_inferred_returns(const struct byfl_model *model, const struct byfl_scope *scope);
/* The bytes at the first group that reaches half of all accesses. */
uint64_t byfl_half_bytes(const struct byfl_model *model);
/* The next point after `from`, or from the start for NULL, at which coverage has risen by more than
 * one part in `steps`, or is complete. NULL after the last. */
const struct byfl_cover *byfl_next_cover(const struct byfl_model *model,
                                         const struct byfl_cover *from, unsigned steps);

/* Replaces a text by a copy that lasts as long as the model. False if memory ran out. */
bool byfl_model_keep(struct byfl_model *model, const char **text);

/* model_parts.c */
int byfl_load_parts(struct byfl_model *model, struct error *error);
int byfl_load_callees(struct byfl_model *model, struct error *error);
/* model_tags.c */
int byfl_load_tags(struct byfl_model *model, struct error *error);
/* model_memory.c */
int byfl_load_footprint(struct byfl_model *model, struct error *error);
int byfl_load_reuse(struct byfl_model *model, struct error *error);
int byfl_load_depths(struct byfl_model *model, struct error *error);
/* model_strides.c */
int byfl_load_strides(struct byfl_model *model, struct error *error);
/* model_records.c */
int byfl_load_records(struct byfl_model *model, struct error *error);
