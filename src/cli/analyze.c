/* sonde analyze: from a trace to a profile, with its messages. */
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/analyze_options.h"
#include "cli/cli.h"
#include "cli/progress.h"
#include "cli/run_job.h"
#include "profile/writer.h"
#include "report/report.h"

struct analyze {
    struct analyze_options options;
    struct profile_run run;
    struct progress progress;
    struct feed *feed;
    struct import_result result;
    struct error error, damage;
};

static unsigned allowed_cpus(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

/* A folder has a file open for each thread that is alive. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* The machine is left empty, since the one that made the trace is unknown. */
static bool describe_run(struct profile_run *run, int argc, char **argv)
{
    run->rank = job_from_environment(getppid()).rank;
    run->started = time(NULL);
    if (!(run->directory = getcwd(NULL, 0)))
        run->directory = strdup("");
    run->sonde_version = strdup(SONDE_VERSION);
    run->host_name = strdup("");
    run->cpu_model = strdup("");
    for (int i = 1; i < argc - 1; i++)
        if (!profile_strings_add(&run->options, "%s", argv[i]))
            return false;
    return run->directory && run->sonde_version && run->host_name && run->cpu_model &&
           profile_strings_add(&run->command, "%s", argv[argc - 1]);
}

static void show_progress(void *progress, const struct import_progress *reached)
{
    char share[32] = "";
    if (reached->bytes >= reached->bytes_read)
        snprintf(share, sizeof share, "%.0f%% of the trace, ",
                 100.0 * (double)reached->bytes_read / (double)reached->bytes);
    progress_show(progress, "%s%.0f million records in %.0f s", share,
                  (double)reached->records / 1e6, progress_seconds(progress));
}

static int prepare(struct analyze *analyze)
{
    struct analyze_options *options = &analyze->options;
    struct feed_setup setup = {
        .choice = &options->choice, .scope = &options->scope, .workers = allowed_cpus()};
    if (profile_check_writable(options->output, &analyze->error) ||
        feed_create(&setup, &analyze->feed, &analyze->error))
        return -1;
    ARRAY_EACH (binary, &options->binaries)
        if (feed_add_binary(analyze->feed, binary->path, binary->load_address, &analyze->error))
            return -1;
    return 0;
}

static int read_trace(struct analyze *analyze)
{
    struct import_options *import = &analyze->options.import;
    if (!analyze->options.is_quiet) {
        import->on_progress = show_progress;
        import->progress_context = &analyze->progress;
    }
    int result = import_trace(import, analyze->feed, &analyze->result, &analyze->damage);
    progress_erase(&analyze->progress);
    if (!result)
        return 0;
    bool has_remedy = analyze->result.has_records && !import->keeps_partial;
    return error_set(&analyze->error, "%s%s", analyze->damage.message,
                     has_remedy ? "; --keep-partial analyses what comes before" : "");
}

static bool can_read_again(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && strncmp(path, "/dev/", strlen("/dev/")) != 0 &&
           stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

/* The analyses need symbols as they go, so a load address that is found afterwards means a second
 * reading. */
static int read_again_if_located(struct analyze *analyze)
{
    struct analyze_options *options = &analyze->options;
    bool has_found = false;
    for (size_t i = 0; i < options->binaries.count && can_read_again(options->import.path); i++) {
        struct binary_option *binary = &options->binaries.items[i];
        uint64_t address;
        if (!feed_find_load_address(analyze->feed, i, &address))
            continue;
        has_found = true;
        binary->load_address = address;
        if (!options->is_quiet)
            cli_message("%s was loaded at 0x%" PRIx64
                        "; --load-address would spare a second reading",
                        binary->path, address);
    }
    if (!has_found)
        return 0;
    feed_destroy(analyze->feed);
    analyze->feed = NULL;
    return prepare(analyze) || read_trace(analyze);
}

static int write_profile(struct analyze *analyze)
{
    const struct analyze_options *options = &analyze->options;
    analyze->run.wall_seconds = progress_seconds(&analyze->progress);
    return feed_finish(analyze->feed, options->output, &analyze->run,
                       options->binaries.count ? options->binaries.items[0].path
                                               : options->import.path,
                       &analyze->error);
}

/* The summary has these among its notes. They matter too much to go with it. */
static void warn(const struct analyze *analyze)
{
    profile_strings doubts = {0};
    if (analyze->result.is_partial)
        cli_message("%s; the part before was analysed", analyze->damage.message);
    feed_doubt_binaries(analyze->feed, &doubts);
    ARRAY_EACH (doubt, &doubts)
        cli_message("%s", *doubt);
    profile_strings_free(&doubts);
}

static int summarise(struct analyze *analyze)
{
    struct stat status;
    /* What went into a pipe or a device cannot be read back. */
    if (analyze->options.is_quiet || stat(analyze->options.output, &status) != 0 ||
        !S_ISREG(status.st_mode)) {
        warn(analyze);
        return 0;
    }
    feed_reset(analyze->feed); /* to make room */
    return report_summary(analyze->options.output, stderr, &analyze->error);
}

static int analyze_trace(struct analyze *analyze, int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN);
    raise_descriptor_limit();
    analyze->progress = progress_start();
    if (!describe_run(&analyze->run, argc, argv))
        return error_no_memory(&analyze->error);
    return prepare(analyze) || read_trace(analyze) || read_again_if_located(analyze) ||
           write_profile(analyze) || summarise(analyze);
}

int analyze_command(int argc, char **argv)
{
    struct analyze analyze = {0};
    int status = analyze_options_parse(&analyze.options, argc, argv);
    if (status == ANALYZE_GO_ON)
        status = analyze_trace(&analyze, argc, argv) ? cli_fail(CLI_BAD_INPUT, &analyze.error) : 0;
    feed_destroy(analyze.feed);
    profile_run_free(&analyze.run);
    analyze_options_free(&analyze.options);
    return status;
}
