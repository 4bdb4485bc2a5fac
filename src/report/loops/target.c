/* The machine and the core for which loops are judged. */
#include <fnmatch.h>
#include <string.h>

#include "report/loops/private.h"
#include "throughput/model/host.h"

/* A profile has only the name of its processor. The first pattern that fits counts. */
static const struct {
    const char *pattern, *arch;
} known_names[] = {
    {"AMD EPYC 7[0-9]?1*", "ZEN1"},
    {"AMD EPYC 7??2*", "ZEN2"},
    {"AMD EPYC 7??3*", "ZEN3"},
    {"AMD EPYC [489]??4*", "ZEN4"},
    {"AMD EPYC [49]??5*", "ZEN5"},
    {"*Xeon(R) CPU E[357]-* v2*", "IVB"},
    {"*Xeon(R) CPU E[357]-* v3*", "HSW"},
    {"*Xeon(R) CPU E[357]-* v4*", "BDW"},
    {"*Xeon(R) [BGPS]* [3-9]1[0-9][0-9]*", "SKX"},
    {"*Xeon(R) [BGPS]* [3-9]2[0-9][0-9]*", "CSX"},
    {"*Xeon(R) [BGPS]* [3-9]3[0-9][0-9]*", "ICX"},
    {"*Xeon(R) [BCGPS]* [3-9][45][0-9][0-9]*", "SPR"},
};

static const char *arch_of_name(const char *cpu)
{
    for (size_t i = 0; i < LENGTH_OF(known_names); i++)
        if (fnmatch(known_names[i].pattern, cpu, FNM_CASEFOLD) == 0)
            return known_names[i].arch;
    return NULL;
}

/* The first that the filters let through and that ran a program; or NULL. */
static const struct profile_run *find_live_run(const struct content *content)
{
    const struct profile *profile = content->profile;
    ARRAY_EACH (process, &profile->processes)
        if (content->tally.selection.processes[process - profile->processes.items] &&
            !content_is_traced(content, process->run))
            return &profile->runs.items[process->run];
    return NULL;
}

#define SAY(...) snprintf(loops->arch_source, sizeof loops->arch_source, __VA_ARGS__)

static int open_given_arch(const char *name, struct shown_loops *loops, struct error *error)
{
    if (uarch_open(name, &loops->uarch, error))
        return -1;
    SAY("from --arch");
    return 0;
}

static int open_arch_of_run(const struct profile_run *run, struct shown_loops *loops,
                            struct error *error)
{
    char own[MACHINE_TEXT_SIZE];
    host_processor_name(own, sizeof own);
    bool is_here = run && *own && strcmp(run->cpu_model, own) == 0;
    const char *named = run && !is_here ? arch_of_name(run->cpu_model) : NULL;
    if (named ? uarch_open(named, &loops->uarch, error)
              : uarch_open_default(UARCH_X86, &loops->uarch, error))
        return -1;
    if (*loops->uarch->host_note && is_here)
        SAY("%s", loops->uarch->host_note);
    else if (is_here || named)
        SAY("the profile's host");
    else
        SAY("assumed, as %s; --arch chooses another",
            run ? "the core of the profile's host is not known" : "a trace does not name its core");
    return 0;
}

static int open_arch(const struct content *content, const struct profile_run *run,
                     struct shown_loops *loops, struct error *error)
{
    const char *given = content->options->arch, *filed = loops->machine.arch;
    if (given && open_given_arch(given, loops, error))
        return -1;
    if (!given && *filed) {
        if (uarch_open(filed, &loops->uarch, error))
            return -1;
        SAY("from the machine file");
    }
    if (profile_is_ir(content->profile)) {
        uarch_free(loops->uarch);
        loops->uarch = NULL;
        return 0;
    }
    if (loops->uarch && loops->uarch->isa != UARCH_X86)
        return error_set(error,
                         "%s is an AArch64 core (%s), but '%s' holds x86-64 code; 'sonde loop' can "
                         "judge a loop that was compiled for AArch64",
                         loops->uarch->name, loops->arch_source, content->path);
    return loops->uarch ? 0 : open_arch_of_run(run, loops, error);
}

/* Ranks on several hosts have the cores and the memory of them all. */
static bool spread_over_hosts(const struct content *content, struct shown_loops *loops)
{
    const struct profile *profile = content->profile;
    struct intern names = {0};
    bool counted = true;
    ARRAY_EACH (process, &profile->processes) {
        const struct profile_run *run = &profile->runs.items[process->run];
        if (run->rank != PROFILE_NONE &&
            content->tally.selection.processes[process - profile->processes.items])
            counted = counted && intern_add(&names, run->host_name, strlen(run->host_name)) >= 0;
    }
    loops->host_count = intern_count(&names) ?: 1;
    intern_free(&names);
    double hosts = (double)loops->host_count;
    loops->machine.threads *= hosts;
    loops->machine.flops.all *= hosts;
    for (enum machine_level level = 0; level < MACHINE_LEVELS; level++)
        loops->machine.levels[level].bandwidth.all *= hosts;
    return counted;
}

int loops_choose_target(const struct content *content, struct shown_loops *loops,
                        struct error *error)
{
    const struct profile_run *run = find_live_run(content);
    if (machine_choose(content->options->machine, run ? run->cpu_model : "", &loops->machine,
                       error) ||
        open_arch(content, run, loops, error))
        return -1;
    machine_describe(&loops->machine, loops->machine_text, sizeof loops->machine_text);
    return spread_over_hosts(content, loops) ? 0 : error_no_memory(error);
}

/* clang-format off */
static const struct view_column prediction_columns[] = {
    KEY("machine", WORD), KEY("machine_file", PATH), KEY("hosts", PLAIN), KEY("clock_hz", REAL),
    KEY("arch", WORD), KEY("arch_source", WORD),
    KEY("predicted_seconds", SECONDS), KEY("outside_loops_share", PERCENT), KEY("assumption", WORD),
    KEY("estimate", FLAG), KEY("slice", FLAG), KEY("cut_short", FLAG), KEY("approximate", FLAG),
    {0},
};
/* clang-format on */

static void describe_prediction(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    const struct shown_loops *loops = content->loops;
    struct marks marks;
    sections_mark(content, &view_loops, &marks);
    row_text(row, loops->machine_text);
    row_text(row, *loops->machine.path ? loops->machine.path : NULL);
    row_count(row, loops->host_count);
    row_real(row, loops->machine.clock);
    row_text(row, loops->uarch->name);
    row_text(row, loops->arch_source);
    row_real(row, loops->seconds);
    row_real(row, loops->outside_share);
    row_text(row, shown_loops_assumption(loops));
    row_count(row, marks.is_estimate);
    row_count(row, marks.is_slice);
    row_count(row, marks.is_cut_short);
    row_count(row, marks.is_approximate);
}

static bool put_prediction(const struct content *content, size_t top, FILE *out)
{
    (void)top;
    return loops_put_target(content, out);
}

const struct view view_prediction = {
    .name = "prediction",
    .title = "Prediction",
    .columns = prediction_columns,
    .needs = NEEDS_LOOPS,
    .layout = LAYOUT_OBJECT,
    .describe = describe_prediction,
    .is_present = loops_are_judged,
    .put_text = put_prediction,
};
