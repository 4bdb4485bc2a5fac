#include "calibrate/figures.h"

#include "base/array.h"

#include <math.h>

void calibrate_best_add(struct calibrate_best *best, double rate)
{
    best->second = fmax(best->second, fmin(rate, best->first));
    best->first = fmax(best->first, rate);
}

bool calibrate_best_is_lone(const struct calibrate_best *best)
{
    return best->second < 0.85 * best->first;
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double calibrate_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* A sweep of S bytes finds C / S of them in a cache of C, and its time shows that share. Only those
 * that are well between the two speeds say much of C. */
static double estimate(const struct calibrate_sweep *sweeps, size_t count, double memory_time)
{
    double sizes[CALIBRATE_MOST_SWEEPS], cache_time = 1 / sweeps[0].rate, held = sweeps[0].bytes;
    size_t found = 0;
    for (size_t at = 1; at + 1 < count; at++) {
        double hits = (memory_time - 1 / sweeps[at].rate) / (memory_time - cache_time);
        if (hits >= 0.85)
            held = sweeps[at].bytes;
        else if (hits > 0.15)
            sizes[found++] = hits * sweeps[at].bytes;
    }
    return found ? calibrate_median(sizes, found) : held;
}

struct calibrate_sweep calibrate_usable_cache(const struct calibrate_sweep *sweeps, size_t count,
                                              double reported_bytes)
{
    enum { REFINEMENTS = 8 };
    const struct calibrate_sweep *last = &sweeps[count - 1];
    double cache_time = 1 / sweeps[0].rate, memory_time = 1 / last->rate, bytes = reported_bytes;
    if (memory_time < 1.15 * cache_time) /* too alike to tell apart */
        return (struct calibrate_sweep){bytes, last->rate};
    /* Even the last sweep has some hits, so the two results depend on each other. */
    for (int turn = 0; turn < REFINEMENTS; turn++) {
        bytes = fmin(reported_bytes, estimate(sweeps, count, memory_time));
        double hits = fmin(bytes / last->bytes, 0.25);
        memory_time = (1 / last->rate - hits * cache_time) / (1 - hits);
    }
    return (struct calibrate_sweep){bytes, 1 / memory_time};
}
