/* Watches the first process of an instrumented run, which is not the supervisor's child. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct root {
    int32_t pid;
    uint64_t start;
    int ended_fd; /* readable once it has ended; -1 on old kernels */
    double next_look;
    bool has_lost_stream[3]; /* at the last look */
};

void root_open(struct root *root, int32_t pid);
void root_close(struct root *root);

/* To be called often. Returns whether it has ended. Also lets go of a pipe on standard output or
 * error that the process no longer has there, so that the reader sees the end. */
bool root_look(struct root *root);
/* After its end. False if the kernel does not tell. */
bool root_wait_status(const struct root *root, int *wait_status);

/* Makes a standard stream /dev/null. */
void root_drop_stream(int fd);
