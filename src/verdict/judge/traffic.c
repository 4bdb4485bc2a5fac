/*
 * Which level of the machine serves each miss.
 *
 * L1 and L2 are as --cache modelled them. The last level is not: a virtual machine or a neighbour
 * leaves a program only a part of it, and it is no LRU cache. When a sweep comes back to its data
 * after D bytes, a last level of C < D bytes still holds about C / D of them, where LRU would hold
 * none. So if the machine states C, the misses of L2 are divided anew between L3 and memory. D
 * comes from the reuse distances, or else from the sizes of the loop's objects.
 */
#include "verdict/judge/model.h"

#include <math.h>
#include <string.h>

enum {
    PREFETCHED_STRIDE = 256, /* bytes; prefetchers lose longer strides at the end of each page */
    MOST_OBJECTS = 64,
};

static const double usual_bytes[MACHINE_MEMORY] = {32 << 10, 1 << 20, 32 << 20};

/* Of four modelled levels the last counts as L3. */
static unsigned modelled_index(const struct judge_evidence *evidence, enum machine_level level)
{
    unsigned last = evidence->cache_count - 1;
    return level == MACHINE_L3 || level > last ? last : level;
}

static double modelled_bytes(const struct judge_case *loop, enum machine_level level)
{
    const struct judge_evidence *evidence = loop->evidence;
    return evidence->cache_count ? evidence->cache_bytes[modelled_index(evidence, level)] : 0;
}

double judge_cache_bytes(const struct judge_case *loop, enum machine_level level)
{
    return loop->machine->levels[level].bytes ?: modelled_bytes(loop, level) ?: usual_bytes[level];
}

bool judge_cache_differs(const struct judge_case *loop, enum machine_level level)
{
    double modelled = modelled_bytes(loop, level), actual = judge_cache_bytes(loop, level);
    return modelled && fmax(modelled, actual) > 1.2 * fmin(modelled, actual);
}

/* Between two sizes of the curve, distances are taken to be spread evenly. */
double judge_misses_at(const struct judge_case *loop, const struct judge_site *site, double bytes)
{
    double size = loop->evidence->reuse_line_bytes;
    size_t at = 0;
    for (; at + 1 < site->curve_length && 2 * size <= bytes; at++)
        size *= 2;
    if (at + 1 == site->curve_length || bytes <= size)
        return site->curve[at];
    return site->curve[at] - ((double)site->curve[at] - site->curve[at + 1]) * (bytes / size - 1);
}

/* Distances in other units than the caches' lines say nothing of them. */
bool judge_has_curve(const struct judge_case *loop, const struct judge_site *site)
{
    return site->curve_length && loop->evidence->reuse_line_bytes == loop->line_bytes;
}

static double misses_of(const struct judge_case *loop, const struct judge_site *site,
                        enum machine_level level)
{
    const struct judge_evidence *evidence = loop->evidence;
    if (judge_has_curve(loop, site) && (!evidence->cache_count || judge_cache_differs(loop, level)))
        return judge_misses_at(loop, site, judge_cache_bytes(loop, level));
    return evidence->cache_count ? site->misses[modelled_index(evidence, level)] : 0;
}

enum judge_motion judge_motion_of(const struct judge_case *loop, const struct judge_site *site)
{
    const struct judge_core *core = &loop->evidence->core;
    bool is_chased = !site->is_store && judge_loads_have(&core->chased, site->address);
    switch (site->pattern) {
    case JUDGE_CONSTANT:
    case JUDGE_CONTIGUOUS:
        return MOTION_STREAM;
    case JUDGE_STRIDED:
        if (site->stride_bytes && fabs((double)site->stride_bytes) <= PREFETCHED_STRIDE)
            return MOTION_STREAM;
        return is_chased ? MOTION_CHASE : MOTION_STRIDED;
    case JUDGE_IRREGULAR:
        return is_chased ? MOTION_CHASE : MOTION_IRREGULAR;
    default: /* The code must tell. No walk over adjacent scalars misses on one access in four. */
        if (misses_of(loop, site, MACHINE_L1) * 4 <= site->accesses)
            return MOTION_STREAM;
        if (is_chased)
            return MOTION_CHASE;
        return judge_loads_have(&core->indirect, site->address) ? MOTION_IRREGULAR : MOTION_STREAM;
    }
}

static double swept_misses(const struct judge_case *loop, const struct judge_site *site,
                           double room)
{
    double misses = site->curve[site->curve_length - 1], size = loop->line_bytes;
    double own = loop->footprint / loop->threads;
    for (size_t at = 0; at + 1 < site->curve_length; at++, size *= 2) {
        double distance = own > size && own <= 2 * size ? own : size * M_SQRT2;
        misses += ((double)site->curve[at] - site->curve[at + 1]) * fmax(0, 1 - room / distance);
    }
    return misses;
}

/* The footprint is taken for the distance only where the modelled cache bears it out. */
static double misses_by_footprint(const struct judge_case *loop, const struct judge_site *site,
                                  double asked, double room)
{
    double misses = misses_of(loop, site, MACHINE_L3), hits = asked - misses;
    double modelled = modelled_bytes(loop, MACHINE_L3), kept = fmin(1, room / loop->footprint);
    if (loop->footprint <= modelled)
        return asked - hits * kept;
    if (judge_motion_of(loop, site) >= MOTION_IRREGULAR)
        return asked - fmin(asked, hits * kept * loop->footprint / modelled);
    /* The first pass finds nothing. */
    return misses * (1 - kept * fmax(0, 1 - loop->footprint / (loop->swept_bytes ?: 1)));
}

static double memory_lines(const struct judge_case *loop, const struct judge_site *site,
                           double asked)
{
    const struct machine_store *last = &loop->machine->levels[MACHINE_L3];
    double room = last->bytes / fmin(loop->threads, last->shared_by ?: INFINITY);
    if (!room)
        return misses_of(loop, site, MACHINE_L3);
    if (judge_has_curve(loop, site))
        return judge_motion_of(loop, site) >= MOTION_IRREGULAR ? judge_misses_at(loop, site, room)
                                                               : swept_misses(loop, site, room);
    if (loop->footprint && loop->evidence->cache_count > MACHINE_L3)
        return misses_by_footprint(loop, site, asked, room * loop->threads);
    return misses_of(loop, site, MACHINE_L3);
}

void judge_lines_of(const struct judge_case *loop, const struct judge_site *site,
                    double lines[MACHINE_LEVELS])
{
    lines[MACHINE_L1] = 0;
    lines[MACHINE_L2] = misses_of(loop, site, MACHINE_L1);
    lines[MACHINE_L3] = fmin(lines[MACHINE_L2], misses_of(loop, site, MACHINE_L2));
    lines[MACHINE_MEMORY] =
        fmax(0, fmin(lines[MACHINE_L3], memory_lines(loop, site, lines[MACHINE_L3])));
}

static bool is_same_object(const struct judge_site *a, const struct judge_site *b)
{
    return a->object_id == b->object_id && strcmp(a->object, b->object) == 0;
}

/* The objects in which it misses L2 more than rarely. */
static void find_footprint(struct judge_case *loop)
{
    const struct judge_evidence *evidence = loop->evidence;
    const struct judge_site *seen[MOST_OBJECTS];
    size_t count = 0;
    for (size_t at = 0; at < evidence->site_count && count < MOST_OBJECTS; at++) {
        const struct judge_site *site = seen[count] = &evidence->sites[at];
        if (!site->object ||
            misses_of(loop, site, MACHINE_L2) * loop->line_bytes * 1000 <= loop->swept_bytes)
            continue;
        size_t first = 0;
        while (!is_same_object(seen[first], site))
            first++;
        if (first == count) {
            loop->footprint += site->object_bytes;
            loop->is_footprint_loose |= site->object_blocks > 1;
            if (judge_motion_of(loop, site) != MOTION_STREAM)
                loop->scattered_footprint += site->object_bytes;
            count++;
        }
    }
    loop->footprint = fmin(loop->footprint, loop->swept_bytes);
}

/* Lines that are prefetched wait in L1, and take about one way in eight from those in use. */
static void count_crowded_lines(struct judge_case *loop)
{
    const double *streamed = loop->lines[MOTION_STREAM];
    double room = judge_cache_bytes(loop, MACHINE_L1) * 7 / 8;
    if (streamed[MACHINE_L3] <= streamed[MACHINE_L2] / 2)
        return;
    for (size_t at = 0; at < loop->evidence->site_count; at++) {
        const struct judge_site *site = &loop->evidence->sites[at];
        if (judge_has_curve(loop, site) && judge_motion_of(loop, site) == MOTION_STREAM)
            loop->crowded_lines +=
                fmax(0, judge_misses_at(loop, site, room) - misses_of(loop, site, MACHINE_L1));
    }
}

/* Write-backs change with the misses, as a line is written back once for each stay. */
static void count_write_backs(struct judge_case *loop, enum machine_level level)
{
    const struct judge_evidence *evidence = loop->evidence;
    if (!evidence->cache_count)
        return;
    double lines = 0, modelled = 0, written = 0;
    bool is_divided_anew = level == MACHINE_MEMORY && loop->machine->levels[MACHINE_L3].bytes;
    unsigned index = modelled_index(evidence, level - 1 - is_divided_anew);
    for (size_t at = 0; at < evidence->site_count; at++) {
        modelled += evidence->sites[at].misses[index];
        written += evidence->sites[at].write_backs[index];
    }
    for (enum judge_motion motion = 0; motion < JUDGE_MOTIONS; motion++)
        lines += loop->lines[motion][level];
    loop->written[level] = modelled ? written * lines / modelled : written;
}

void judge_count_traffic(struct judge_case *loop)
{
    const struct judge_evidence *evidence = loop->evidence;
    for (size_t at = 0; at < evidence->site_count; at++)
        loop->swept_bytes += misses_of(loop, &evidence->sites[at], MACHINE_L2) * loop->line_bytes;
    find_footprint(loop);
    for (size_t at = 0; at < evidence->site_count; at++) {
        const struct judge_site *site = &evidence->sites[at];
        double lines[MACHINE_LEVELS], *sums = loop->lines[judge_motion_of(loop, site)];
        judge_lines_of(loop, site, lines);
        for (enum machine_level level = MACHINE_L2; level < MACHINE_LEVELS; level++) {
            sums[level] += lines[level];
            loop->written[level] += site->is_store ? lines[level] : 0; /* if --cache cannot tell */
        }
        loop->non_temporal_bytes += site->non_temporal_bytes;
    }
    for (enum machine_level level = MACHINE_L2; level < MACHINE_LEVELS; level++)
        count_write_backs(loop, level);
    count_crowded_lines(loop);
}
