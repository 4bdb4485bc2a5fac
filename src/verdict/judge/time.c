/*
 * The time of a loop. The core executes while the memory system moves lines, as in the
 * execution-cache-memory model, so the slower of the two sets the pace. All misses of a core pass
 * through the same few buffers, so their times add up. Each is charged to the level that serves it,
 * at a cost that was measured with the data there, and so includes the way through the levels
 * above.
 */
#include "verdict/judge/model.h"

#include <math.h>
#include <string.h>

const char *const judge_bound_names[JUDGE_BOUNDS] = {"ports", "latency", "front-end",
                                                     "L2",    "L3",      "memory"};

enum {
    USUAL_LINE_BYTES = 64,
    USUAL_INSTRUCTIONS_A_CYCLE = 2, /* for code that no model has seen */
    STRING_BYTES_A_CYCLE = 32,      /* that `rep movs` and `rep stos` store in L1 */
    SAME_SET_CYCLES = 10,           /* between two fills of one set of L1, as measured on Zen 4 */
};

static enum prediction_limit largest_limit(const double cycles[PREDICTION_LIMIT_COUNT])
{
    enum prediction_limit most = LIMIT_ISSUE;
    for (enum prediction_limit at = 0; at < PREDICTION_LIMIT_COUNT; at++)
        if (cycles[at] > cycles[most])
            most = at;
    return most;
}

double judge_seconds_of(const struct judge_case *loop, double cycles)
{
    const struct judge_evidence *evidence = loop->evidence;
    double instructions = evidence->core.instructions;
    double each = instructions ? cycles / instructions : 1.0 / USUAL_INSTRUCTIONS_A_CYCLE;
    return each * evidence->instructions / loop->machine->clock;
}

/* While an entry's chain finishes, the scheduler has room for the start of the next entry's. If it
 * holds k iterations, (n + k) / n entries of n are under way at once. A walk along pointers ends
 * when its data say so, which the core cannot foresee. 0 if entries do not overlap. */
static double entries_in_flight(const struct judge_case *loop)
{
    const struct judge_evidence *evidence = loop->evidence;
    const struct judge_core *core = &evidence->core;
    if (evidence->entries <= loop->threads || evidence->has_inner_loops || core->is_chain_a_chase ||
        !core->limited[LIMIT_DEPENDENCIES] || !core->slots || !loop->trips)
        return 0;
    return 1 + core->scheduler * core->runs / core->slots / loop->trips;
}

static void time_core(struct judge_case *loop)
{
    const struct judge_core *core = &loop->evidence->core;
    double cycles = core->cycles, in_flight = entries_in_flight(loop);
    if (in_flight) { /* An entry also waits for its first iteration's critical path. */
        double chains = core->limited[LIMIT_DEPENDENCIES];
        double entries = chains + fmax(0, core->critical_path - core->chain) / loop->trips;
        cycles -= fmax(0, chains - entries / in_flight);
    }
    bool is_chain_hidden = in_flight && cycles < core->unchained;
    loop->limit = largest_limit(is_chain_hidden ? core->unchained_limited : core->limited);
    loop->core_seconds = judge_seconds_of(loop, fmax(cycles, core->unchained));
    loop->unchained_seconds = judge_seconds_of(loop, core->unchained);
}

/* An access that crosses a line is made twice. Only the run can tell how many do. */
static void time_splits(struct judge_case *loop, bool of_stores)
{
    const struct judge_evidence *evidence = loop->evidence;
    double accesses = 0, splits = 0;
    for (size_t at = 0; at < evidence->site_count; at++) {
        if (evidence->sites[at].is_store == of_stores) {
            accesses += evidence->sites[at].accesses;
            splits += evidence->sites[at].misaligned;
        }
    }
    if (!splits || !accesses || !evidence->core.runs)
        return;
    double cycles = of_stores ? evidence->core.store_cycles : evidence->core.load_cycles;
    double seconds = judge_seconds_of(loop, cycles * (1 + splits / accesses));
    loop->unchained_seconds = fmax(loop->unchained_seconds, seconds);
    if (seconds <= 1.01 * loop->core_seconds)
        return;
    loop->core_seconds = seconds;
    loop->limit = LIMIT_PORTS;
    loop->split_share = splits / accesses;
    loop->are_stores_split = of_stores;
}

/* The core's model has only the start of a string instruction, since its length is in the data. */
static void time_strings(struct judge_case *loop)
{
    const struct judge_evidence *evidence = loop->evidence;
    double cycles = (double)evidence->string_bytes / STRING_BYTES_A_CYCLE + evidence->string_steps;
    loop->string_seconds = cycles / loop->machine->clock;
    loop->core_seconds += loop->string_seconds;
    loop->unchained_seconds += loop->string_seconds;
    if (judge_is_string_bound(loop))
        loop->limit = LIMIT_PORTS;
}

static double seconds_a_byte(const struct judge_case *loop, enum machine_level level,
                             bool is_reading)
{
    const struct machine_store *store = &loop->machine->levels[level];
    struct machine_rate rate = store->bandwidth;
    if (is_reading)
        rate = (struct machine_rate){rate.one * store->read_share.one,
                                     rate.all * store->read_share.all};
    return loop->threads / machine_rate_of(loop->machine, rate, loop->threads);
}

/* The wait for a miss to a level, shared with the others that the out-of-order window holds.
 * Strided misses come in bursts, as dense as those of L1, and so do irregular ones while a cache
 * fills. */
static double shared_latency(const struct judge_case *loop, enum judge_motion motion,
                             enum machine_level level)
{
    const struct judge_core *core = &loop->evidence->core;
    const double *lines = loop->lines[motion];
    if (!core->window || !core->slots || !lines[level])
        return 0;
    double windows = core->slots / core->instructions * loop->evidence->instructions / core->window;
    double in_bursts = motion == MOTION_STRIDED
                           ? 1
                           : fmin(1, loop->scattered_footprint / loop->line_bytes / lines[level]);
    return machine_between(loop->machine, loop->machine->levels[level].latency, loop->threads) *
           (in_bursts * fmin(1, windows / lines[MACHINE_L2]) +
            (1 - in_bursts) * fmin(1, windows / lines[level]));
}

/* L1 is indexed within a page, so a stride with a large power of two in it meets few sets. */
static double same_set_seconds(const struct judge_case *loop)
{
    double sets = 0, lines[MACHINE_LEVELS];
    for (size_t at = 0; at < loop->evidence->site_count; at++) {
        const struct judge_site *site = &loop->evidence->sites[at];
        judge_lines_of(loop, site, lines);
        if (judge_motion_of(loop, site) != MOTION_STRIDED || !lines[MACHINE_L2])
            continue;
        uint64_t stride = site->stride_bytes ? (uint64_t)site->stride_bytes | JUDGE_PAGE_BYTES : 1;
        sets += JUDGE_PAGE_BYTES >> __builtin_ctzll(stride);
    }
    return sets ? SAME_SET_CYCLES / sets / loop->machine->clock : 0;
}

static void price_lines(struct judge_case *loop, enum machine_level level)
{
    const struct machine *machine = loop->machine;
    const struct machine_store *store = &machine->levels[level];
    double latency = machine_between(machine, store->latency, loop->threads);
    double streamed = loop->line_bytes * seconds_a_byte(loop, level, true);
    double random = fmax(streamed, machine_between(machine, store->random_line, loop->threads));

    /* The core's time has the latency of L1 already. */
    double wait = fmax(0, latency - machine->levels[MACHINE_L1].latency.one);
    loop->line_seconds[MOTION_STREAM][level] = streamed;
    for (enum judge_motion motion = MOTION_STRIDED; motion <= MOTION_IRREGULAR; motion++)
        loop->line_seconds[motion][level] = fmax(random, shared_latency(loop, motion, level));
    loop->line_seconds[MOTION_STRIDED][level] =
        fmax(loop->line_seconds[MOTION_STRIDED][level], same_set_seconds(loop));
    loop->line_seconds[MOTION_CHASE][level] =
        fmax(random, wait / fmax(1, loop->evidence->core.chases));
}

double judge_served(const double lines[MACHINE_LEVELS], enum machine_level level)
{
    return fmax(0, lines[level] - (level == MACHINE_MEMORY ? 0 : lines[level + 1]));
}

/* A write-back costs what reading a line and writing it back takes more than reading it. */
static double writing_seconds(const struct judge_case *loop, enum machine_level level)
{
    double reading = seconds_a_byte(loop, level, true);
    double writing = fmax(0, 2 * seconds_a_byte(loop, level, false) - reading);
    return judge_served(loop->written, level) * loop->line_bytes * writing +
           (level == MACHINE_MEMORY ? loop->non_temporal_bytes * reading : 0);
}

static void time_data(struct judge_case *loop)
{
    for (enum machine_level level = MACHINE_L2; level < MACHINE_LEVELS; level++) {
        price_lines(loop, level);
        loop->level_seconds[level] = writing_seconds(loop, level);
        for (enum judge_motion motion = 0; motion < JUDGE_MOTIONS; motion++) {
            double lines = judge_served(loop->lines[motion], level);
            if (motion == MOTION_STREAM && level == MACHINE_L2)
                lines += loop->crowded_lines;
            double seconds = lines * loop->line_seconds[motion][level];
            loop->motion_seconds[motion] += seconds;
            loop->level_seconds[level] += seconds;
        }
        loop->data_seconds += loop->level_seconds[level];
    }
}

/* Queues are finite, so two equally slow sides stall each other now and then: by 26% here. */
static double overlapped(double a, double b)
{
    return cbrt(a * a * a + b * b * b);
}

/* The chain of an entry cannot end before its slowest irregular load. */
static double entry_waits(const struct judge_case *loop)
{
    const struct machine_store *levels = loop->machine->levels;
    double in_flight = entries_in_flight(loop), seconds = 0;
    for (enum machine_level level = MACHINE_L2; in_flight && level < MACHINE_LEVELS; level++) {
        double entries = fmin(loop->evidence->entries, loop->lines[MOTION_IRREGULAR][level]);
        seconds += entries * fmax(0, levels[level].latency.one - levels[level - 1].latency.one) /
                   in_flight;
    }
    return loop->limit == LIMIT_DEPENDENCIES ? seconds : 0;
}

/* A stencil walks along rows of a page or more, and reads each several times. The prefetchers then
 * follow rows that are in the caches already, and get less far ahead in the one that is not. */
static double exposed_stream_seconds(const struct judge_case *loop)
{
    const struct judge_evidence *evidence = loop->evidence;
    const double *lines = loop->lines[MOTION_STREAM];
    double bytes = lines[MACHINE_L3] * loop->line_bytes, loaded = 0;
    double row = evidence->entries ? bytes / evidence->entries : 0;
    if (row < JUDGE_PAGE_BYTES || row > judge_cache_bytes(loop, MACHINE_L2) ||
        bytes < 0.9 * loop->swept_bytes)
        return 0;
    for (size_t at = 0; at < evidence->site_count; at++) {
        double asked[MACHINE_LEVELS];
        judge_lines_of(loop, &evidence->sites[at], asked);
        loaded += evidence->sites[at].is_store ? 0 : asked[MACHINE_L3] * loop->line_bytes;
    }
    bool rereads = loaded >= bytes / 4 && evidence->bytes_loaded >= 2.5 * loaded;
    return rereads ? lines[MACHINE_MEMORY] * loop->line_seconds[MOTION_STREAM][MACHINE_MEMORY] : 0;
}

void judge_weigh(const struct machine *machine, const struct judge_evidence *evidence,
                 struct judge_case *loop)
{
    *loop = (struct judge_case){
        .machine = machine,
        .evidence = evidence,
        .threads = fmin(fmax(1, evidence->threads), machine->threads),
        .line_bytes = evidence->cache_count ? evidence->line_bytes : USUAL_LINE_BYTES,
        .trips = evidence->entries ? (double)evidence->iterations / evidence->entries : 0,
    };
    time_core(loop);
    time_splits(loop, false);
    time_splits(loop, true);
    time_strings(loop);
    judge_count_traffic(loop);
    time_data(loop);
    double waits = loop->motion_seconds[MOTION_CHASE]; /* which lengthen the chain */
    double chain =
        waits ? fmin(judge_seconds_of(loop, evidence->core.chain), loop->core_seconds) : 0;
    double exposed = exposed_stream_seconds(loop);
    loop->seconds =
        exposed + overlapped(fmax(loop->core_seconds + entry_waits(loop), chain + waits),
                             fmax(0, loop->data_seconds - waits - exposed));
}

static enum judge_bound bound_of(const struct judge_case *loop)
{
    if (loop->data_seconds <= loop->core_seconds) {
        enum judge_bound bound = JUDGE_PORTS;
        while (strcmp(judge_bound_names[bound], prediction_limit_texts[loop->limit].bound) != 0)
            bound++;
        return bound;
    }
    enum machine_level most = MACHINE_L2;
    for (enum machine_level level = MACHINE_L3; level < MACHINE_LEVELS; level++)
        if (loop->level_seconds[level] > loop->level_seconds[most])
            most = level;
    return JUDGE_L2 + (most - MACHINE_L2);
}

static double bytes_at(const struct judge_case *loop, enum machine_level level)
{
    if (level == MACHINE_L1)
        return (double)loop->evidence->bytes_loaded + loop->evidence->bytes_stored;
    double lines = loop->written[level];
    for (enum judge_motion motion = 0; motion < JUDGE_MOTIONS; motion++)
        lines += loop->lines[motion][level];
    return lines * loop->line_bytes + loop->non_temporal_bytes;
}

static void place_on_roofline(const struct judge_case *loop, struct judge_verdict *verdict)
{
    const struct machine *machine = loop->machine;
    double flops = loop->evidence->flops, as_doubles = flops - loop->evidence->single_flops / 2.0;
    verdict->roof_level = -1;
    if (flops && verdict->seconds) {
        verdict->flop_rate = flops / verdict->seconds;
        verdict->roof =
            machine_rate_of(machine, machine->flops, loop->threads) * flops / as_doubles;
    }
    for (enum machine_level level = 0; level < MACHINE_LEVELS; level++) {
        if (!(verdict->bytes[level] = bytes_at(loop, level)))
            continue;
        verdict->intensity[level] = flops / verdict->bytes[level];
        double roof = verdict->intensity[level] *
                      machine_rate_of(machine, machine->levels[level].bandwidth, loop->threads);
        if (roof < verdict->roof) {
            verdict->roof = roof;
            verdict->roof_level = level;
        }
    }
}

void judge_loop(const struct machine *machine, const struct judge_evidence *evidence,
                struct judge_verdict *verdict)
{
    struct judge_case loop;
    judge_weigh(machine, evidence, &loop);
    *verdict = (struct judge_verdict){
        .bound = bound_of(&loop),
        .knows_bound = evidence->core.runs || judge_is_string_bound(&loop) ||
                       loop.data_seconds > 10 * loop.core_seconds,
        .knows_traffic = evidence->cache_count || evidence->reuse_line_bytes == loop.line_bytes,
        .seconds = loop.seconds / loop.threads,
        .thread_seconds = loop.seconds,
        .cycles_per_iteration =
            evidence->iterations ? loop.seconds * machine->clock / evidence->iterations : 0,
        .core_seconds = loop.core_seconds / loop.threads,
    };
    for (enum machine_level level = 0; level < MACHINE_LEVELS; level++)
        verdict->level_seconds[level] = loop.level_seconds[level] / loop.threads;
    place_on_roofline(&loop, verdict);
}
