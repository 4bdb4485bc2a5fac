#include "verdict/machine/fields.h"

#include <stddef.h>

/* The bounds are far from any real machine. They catch a wrong unit, and keep predictions finite.
 */
static const struct machine_quantity frequency = {
    "3.2 GHz", 1e6, 1e12, {{"GHz", 1e9}, {"MHz", 1e6}, {"Hz", 1}}};
static const struct machine_quantity count = {"16", 1, 1e6, {{"", 1}}};
static const struct machine_quantity flop_rate = {"50 GFLOP/s",
                                                  1e6,
                                                  1e18,
                                                  {{"GFLOP/s", 1e9},
                                                   {"MFLOP/s", 1e6},
                                                   {"TFLOP/s", 1e12},
                                                   {"GFLOPS", 1e9},
                                                   {"MFLOPS", 1e6},
                                                   {"TFLOPS", 1e12},
                                                   {"GFLOPS/s", 1e9},
                                                   {"GF/s", 1e9}}};
static const struct machine_quantity byte_rate = {"20 GB/s",
                                                  1e6,
                                                  1e18,
                                                  {{"GB/s", 1e9},
                                                   {"MB/s", 1e6},
                                                   {"TB/s", 1e12},
                                                   {"GiB/s", 0x1p30},
                                                   {"MiB/s", 0x1p20},
                                                   {"TiB/s", 0x1p40}}};
static const struct machine_quantity share = {"70%", 0.01, 1, {{"%", 0.01}}};
static const struct machine_quantity duration = {
    "4.5 ns", 1e-12, 1e-3, {{"ns", 1e-9}, {"ps", 1e-12}, {"us", 1e-6}, {"µs", 1e-6}}};
/* As for --cache-levels, a cache's "MB" are binary. */
static const struct machine_quantity size = {"32 KiB",
                                             1024,
                                             0x1p40,
                                             {{"KiB", 0x1p10},
                                              {"MiB", 0x1p20},
                                              {"GiB", 0x1p30},
                                              {"KB", 0x1p10},
                                              {"MB", 0x1p20},
                                              {"GB", 0x1p30},
                                              {"K", 0x1p10},
                                              {"M", 0x1p20},
                                              {"G", 0x1p30},
                                              {"B", 1}}};

#define TOP(member) offsetof(struct machine, member)
#define LEVEL(member) offsetof(struct machine_store, member)

const struct machine_field machine_fields[] = {
    {"clock", &frequency, TOP(clock), false, NULL},
    {"threads", &count, TOP(threads), false, "that the second figure of a pair is for"},
    {"flops", &flop_rate, TOP(flops), true, "the peak in double precision"},
    {0},
};

const struct machine_field machine_level_fields[] = {
    {"size", &size, LEVEL(bytes), false, "that a program can use"},
    {"shared_by", &count, LEVEL(shared_by), false, "threads that share that size"},
    {"bandwidth", &byte_rate, LEVEL(bandwidth), true, "reads and writes together"},
    {"read_share", &share, LEVEL(read_share), true, "the part of that which reads reach alone"},
    {"latency", &duration, LEVEL(latency), true, "of a load that waits for the one before"},
    {"random_line", &duration, LEVEL(random_line), true,
     "for each of many independent random loads"},
    {0},
};
