/* The call stacks of a section's series process (profile/stack_table.h), as people read them: a
 * function that was inlined is a frame of its own. */
#pragma once

#include "report/section.h"

struct shown_frame {
    const char *function;
    const char *module, *file; /* or NULL */
    int32_t line;              /* or 0 */
    bool is_inlined;           /* into the next frame */
};

typedef ARRAY(struct shown_frame) shown_frames;

struct shown_stack {
    size_t first, count; /* in `frames`, the innermost first */
    bool is_partial;     /* outer frames are missing */
};

/* All zeros is empty. */
struct stacks {
    ARRAY(struct shown_stack) stacks; /* by number */
    shown_frames frames;
};

/* For a section's `load`. The section checks its own stack numbers against `stacks.count`. */
int stacks_load(struct stacks *stacks, const struct content *content, const struct section *section,
                const struct table *table, struct error *error);
void stacks_free(struct stacks *stacks);

/* Adds the frames of one of the profile's instructions. False if memory ran out. */
bool shown_frames_add(shown_frames *frames, const struct content *content, int32_t instruction);

/* The fields of a SHOW_LIST column of frames: {function, file, line, module, inlined}. */
extern const struct view_column shown_frame_fields[];
void row_frames(struct row *row, const struct shown_frame *frames, size_t count);
/* The whole list. It is empty for a negative number. */
void row_stack(struct row *row, const struct stacks *stacks, int64_t number);

/* A line for each of the first `most` frames, indented by four. False if memory ran out. */
bool stacks_put_text(const struct stacks *stacks, const struct content *content, size_t number,
                     size_t most, FILE *out);
