/* A trace's bytes, unpacked from whatever holds them, and seen through a window. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { INPUT_WINDOW = 1 << 16 };

struct input {
    const uint8_t *at, *end; /* the reader moves `at` */
    const char *name;
};

/* "-" is standard input. `path` must outlast the input. What is read from the file itself is added
 * to `bytes_read`. */
int input_open(const char *path, uint64_t *bytes_read, struct input **opened, struct error *error);
void input_close(struct input *input);

/* Makes the window hold at least so many bytes, up to INPUT_WINDOW. False if there are not that
 * many left: it then holds the rest. */
bool input_fill(struct input *input, size_t least);
/* Once that was false: fails unless the data had its proper end. */
int input_check_end(const struct input *input, struct error *error);

static inline size_t input_available(const struct input *input)
{
    return input->end - input->at;
}

/* Of `at`, in the unpacked data. */
uint64_t input_offset(const struct input *input);

/* Names the input and that offset before the message. */
void input_format_error(const struct input *input, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define input_error(input, error, ...) (input_format_error(input, error, __VA_ARGS__), -1)
