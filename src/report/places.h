/* Where the instructions are that findings refer to, and sums over them. An `instruction` is a row
 * of the profile's `instructions`, or PROFILE_NONE. */
#pragma once

#include "report/view.h"

struct code_place {
    int32_t function;          /* the profile's, or PROFILE_NONE */
    const char *function_name; /* "(unknown)" without a function */
    const char *module;        /* or NULL */
    uint64_t address;          /* in the module */
    const char *file;          /* or NULL */
    int32_t line;              /* or 0 */
    const char *inlined;       /* the inlined function that the line is in, or NULL */
};

struct code_place place_of(const struct content *content, int32_t instruction);

/* Code in an inlined part of the C++ library goes by the line that uses it. NULL for no location.
 */
const struct profile_location *place_naming_location(const struct profile *profile, int32_t first);

/* clang-format off */
#define FUNCTION_COLUMNS                                                                           \
    {"function", "function", SHOW_NAME, NULL},                                                     \
    {"module", "module", SHOW_MODULE, NULL}
#define LINE_COLUMNS                                                                               \
    {NULL, "line", SHOW_FILE, NULL},                                                               \
    {"function", "function", SHOW_NAME, NULL},                                                     \
    {"file", NULL, SHOW_PATH, NULL},                                                               \
    {"line", NULL, SHOW_ID, NULL},                                                                 \
    {"module", NULL, SHOW_MODULE, NULL}
#define INSTRUCTION_COLUMNS                                                                        \
    LINE_COLUMNS,                                                                                  \
    {"address", "address", SHOW_WORD, NULL}
/* clang-format on */

/* Each fills in the columns of its name. */
void row_function(struct row *row, const struct content *content, int32_t instruction);
void row_line(struct row *row, const struct content *content, int32_t instruction);
void row_instruction(struct row *row, const struct content *content, int32_t instruction);

enum place_grain { PER_FUNCTION, PER_LINE, PER_INSTRUCTION };

/* Adds up `width` numbers for each function, line of a function, or instruction. Set the first two
 * fields; the rest starts as zeros. Rows are numbered as they first come. */
struct place_sums {
    enum place_grain grain;
    size_t width;
    ARRAY(int32_t) instructions; /* one of each row's, for row_function() and the others */
    ARRAY(uint64_t) values;
    struct intern keys;
};

/* Does nothing if --function or --module leave the instruction out. Fails on overflow. */
int place_sums_add(struct place_sums *sums, const struct content *content, int32_t instruction,
                   const uint64_t *values, struct error *error);
/* With PER_FUNCTION: the values of one of the profile's functions, or NULL. */
const uint64_t *place_sums_of_function(const struct place_sums *sums, int32_t function);
/* For a view's `stand`: ranks the row by one of its values, and then by its function's name. */
bool place_sums_stand(const struct place_sums *sums, const struct content *content, size_t value,
                      struct standing *standing);
void place_sums_free(struct place_sums *sums);

static inline const uint64_t *place_sums_row(const struct place_sums *sums, size_t row)
{
    return &sums->values.items[row * sums->width];
}
