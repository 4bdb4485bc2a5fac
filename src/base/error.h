/* How library code fails: it fills in the caller's error and returns -1. */
#pragma once

struct error {
    char message[1024]; /* one line that names the action, the object and the cause */
};

void error_format(struct error *error, int cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each of these is -1, so that `return error_set(...)` reads as one step. */
#define error_set(error, ...) (error_format(error, 0, __VA_ARGS__), -1)
/* Adds ": " and the text of the errno value `cause`. */
#define error_system(error, cause, ...) (error_format(error, cause, __VA_ARGS__), -1)
#define error_no_memory(error) error_set(error, "out of memory")
