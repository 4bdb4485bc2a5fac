/* The loops that are timed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CALIBRATE_LINE = 64, CALIBRATE_GRAIN = 1024 /* bytes; buffers are multiples of it */ };

/* Those for one width of vector. */
struct calibrate_kernels {
    /* Returns the flops that it did, in double precision. */
    double (*compute)(size_t rounds);
    void (*read)(char *bytes, size_t size);
    void (*update)(char *bytes, size_t size); /* writes back what it reads */
};

/* The widths that this processor runs, the widest first. Returns how many. */
size_t calibrate_kernels_here(const struct calibrate_kernels **kernels);

/* Runs a chain of additions, and returns its cycles. */
double calibrate_add_chain(size_t rounds);

/* Links all lines of a buffer, whose size is a power of two, into one cycle in a scrambled order.
 */
void calibrate_link(char *bytes, size_t size);
void *calibrate_chase(void *line, size_t loads);

/* Loads from scrambled lines of such a buffer: those from number `first` on of a fixed order. */
void calibrate_scatter(char *bytes, size_t size, uint64_t first, size_t loads);
