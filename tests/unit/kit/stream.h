/* What a test stream is made of. Only the kit itself looks in here. */
#pragma once

#include "kit/kit.h"

#define KIT_PUSH(array, ...) assert_true(array_push(array, __VA_ARGS__))

struct kit_lists {
    ARRAY(uint64_t) addresses;
    ARRAY(uint32_t) shapes, sites, times;
    ARRAY(struct trace_holes) holes;
    ARRAY(struct trace_step) steps;
    ARRAY(struct trace_transfer) transfers;
    ARRAY(struct trace_extra) extras;
    ARRAY(struct trace_notice) notices;
    ARRAY(struct trace_lane) lanes;
};

struct kit_piece {
    enum { PIECE_STRETCH, PIECE_LOOP, PIECE_EVENT } kind;
    union {
        struct trace_stretch stretch;
        struct trace_loop loop;
        struct trace_event event;
    };
    struct kit_lists lists; /* what it points to */
    uint32_t thread;
    uint64_t end_time;
    struct trace_sizes sizes; /* of the code when the piece ended */
    size_t member_count;
};

struct kit_stream {
    ARRAY(struct trace_instruction) instructions;
    ARRAY(struct trace_site) sites;
    ARRAY(struct trace_block) blocks;
    ARRAY(struct trace_work) block_work;
    ARRAY(uint32_t) members, function_instructions;
    ARRAY(uint32_t) site_numbers; /* two for each instruction */
    struct trace_code code;
    uint32_t touch_block;

    ARRAY(struct kit_piece) pieces;
    struct kit_lists open;       /* of the stretch that is being built */
    uint64_t origin, start_time; /* likewise */
    uint64_t time;
    uint32_t thread;

    kit_item_list items;
    size_t listed_pieces;
};
