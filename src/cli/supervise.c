/* sonde supervise FD: what a program built by `sonde cc` starts (stream/ir_link.h). It is no
 * command for people, who speak to it through the environment. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "cli/cli.h"
#include "cli/run.h"
#include "cli/supervise_byfl.h"
#include "driver/words.h"
#include "supervise/instrumented.h"
#include "supervise/kin.h"

enum { CHUNK_BYTES = 1 << 16, CLAIM_COUNT = 3 };

struct supervision {
    int socket;
    int32_t pid;
    struct unit first;
    struct words command, arguments; /* the latter are as for `sonde run` */
    struct words recorded;
    struct run run;
    struct byfl_run byfl;
    bool is_byfl, keeps_profile;
    int claims[CLAIM_COUNT];
    struct supervise_result result;
    struct instrumented instrumented;
};

static int unpack_greeting(struct supervision *supervision, const char *bytes, size_t size,
                           struct error *error)
{
    struct ir_greeting greeting = {0};
    memcpy(&greeting, bytes, size < sizeof greeting ? size : sizeof greeting);
    if (greeting.version != IR_LINK_VERSION || size < sizeof greeting ||
        greeting.unit_bytes > size - sizeof greeting)
        return error_set(error, "it was linked by another version of Sonde; link it again, or set "
                                "SONDE_SUPERVISOR to that version's sonde");
    supervision->pid = greeting.pid;
    const char *unit = bytes + sizeof greeting;
    for (const char *at = unit + greeting.unit_bytes; at < bytes + size; at += strlen(at) + 1)
        words_add(&supervision->command, at);
    if (!supervision->command.list.count)
        words_add(&supervision->command, "program");
    if (supervision->command.failed || !array_push(&supervision->command.list, NULL))
        return error_no_memory(error);
    return unit_read(&supervision->first, 0, unit, greeting.unit_bytes, error);
}

static int read_greeting(struct supervision *supervision, struct error *error)
{
    ARRAY(char) bytes = {0};
    ssize_t size = 1;
    for (char *room; size > 0 && (room = array_extend(&bytes, CHUNK_BYTES));) {
        size = read(supervision->socket, room, CHUNK_BYTES);
        bytes.count -= CHUNK_BYTES - (size > 0 ? size : 0);
    }
    int result = size == 0 ? unpack_greeting(supervision, bytes.items, bytes.count, error)
                           : error_system(error, errno, "its greeting cannot be read");
    array_free(&bytes);
    return result;
}

static void send_welcome(struct supervision *supervision, struct ir_welcome welcome)
{
    channel_send(supervision->socket, &welcome, sizeof welcome, -1);
    close(supervision->socket);
}

/* The user's words come last, so that they prevail. */
static int gather_words(struct supervision *supervision, struct error *error)
{
    const char *options = getenv("SONDE_OPTIONS");
    words_add(&supervision->arguments, "run");
    if (supervision->is_byfl &&
        byfl_run_words(&supervision->first, &supervision->recorded, &supervision->arguments, error))
        return -1;
    words_split(&supervision->arguments, options ? options : "", false);
    words_split(&supervision->recorded, options ? options : "", false);
    if (supervision->arguments.failed || supervision->recorded.failed ||
        !array_push(&supervision->arguments.list, NULL))
        return error_no_memory(error);
    return 0;
}

static bool take_options(struct supervision *supervision)
{
    struct run *run = &supervision->run;
    char **words = supervision->arguments.list.items;
    int count = (int)supervision->arguments.list.count - 1;
    const char *output = getenv("SONDE_OUTPUT");
    run->output.pattern = output && *output ? output : NULL;
    run->output.program = supervision->command.list.items[0];
    run->options.command = supervision->command.list.items;
    run->options.recorded_options = supervision->recorded.list.items;
    run->options.recorded_option_count = supervision->recorded.list.count;
    cli_set_subject("SONDE_OPTIONS: ");
    bool is_taken = run_take_options(run, count, words) == RUN_GOES_ON;
    if (is_taken && optind < count)
        cli_usage_error(IR_FAILED, "run", "'%s' is not an option", words[optind]);
    cli_set_subject("");
    return is_taken && optind >= count;
}

static int claim(char path[PATH_MAX], int32_t pid)
{
    bool was_taken = false;
    int fd = path[0] ? kin_claim(path, pid, &was_taken) : -1;
    if (was_taken)
        cli_message("another run has the same output, so this one writes to %s", path);
    return fd;
}

static bool is_the_program(const char *path, int32_t pid)
{
    char link[32];
    struct stat output, program;
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    return stat(path, &output) == 0 && stat(link, &program) == 0 &&
           output.st_dev == program.st_dev && output.st_ino == program.st_ino;
}

/* Byfl's users get a profile only if they name one. */
static int name_outputs(struct supervision *supervision, struct error *error)
{
    char *profile = supervision->result.profile_path;
    struct byfl_run *byfl = &supervision->byfl;
    supervision->keeps_profile = !supervision->is_byfl || supervision->run.output.pattern;
    if (supervision->keeps_profile &&
        !output_name_expand(&supervision->run.output, supervision->pid, profile))
        return error_set(error, "SONDE_OUTPUT takes a path in which %% is followed by p, r or %%");
    if (supervision->is_byfl &&
        byfl_run_name(byfl, supervision->run.output.program, supervision->pid, error))
        return -1;
    char *paths[CLAIM_COUNT] = {profile, byfl->tables_path, byfl->text_path};
    for (size_t i = 0; i < CLAIM_COUNT; i++)
        if (is_the_program(paths[i], supervision->pid))
            return error_set(error, "the output would overwrite the program %s", paths[i]);
    return 0;
}

/* A reader sees the end of a pipe only when every writer has closed it. */
static void close_inherited(const struct supervision *supervision)
{
    const char *paths[] = {supervision->result.profile_path, supervision->byfl.tables_path,
                           supervision->byfl.text_path};
    for (size_t i = 0; i < LENGTH_OF(paths); i++)
        if (session_may_name_descriptor(paths[i]) && strcmp(paths[i], "/dev/null") != 0)
            return;
    for (int fd = STDERR_FILENO + 1; fd < supervision->socket; fd++)
        close(fd);
    descriptors_close_from(supervision->socket + 1);
    root_drop_stream(STDIN_FILENO);
    if (!supervision->is_byfl)
        root_drop_stream(STDOUT_FILENO);
}

static int prepare_outputs(struct supervision *supervision, struct error *error)
{
    struct byfl_run *byfl = &supervision->byfl;
    if (name_outputs(supervision, error))
        return -1;
    close_inherited(supervision);
    char *paths[CLAIM_COUNT] = {supervision->result.profile_path, byfl->tables_path,
                                byfl->text_path};
    for (size_t i = 0; i < CLAIM_COUNT; i++)
        supervision->claims[i] = claim(paths[i], supervision->pid);
    if (!supervision->is_byfl)
        return 0;
    return byfl_run_check(byfl, error) ||
                   (!supervision->keeps_profile &&
                    byfl_run_name_scratch(byfl, supervision->result.profile_path, error))
               ? -1
               : 0;
}

static void release_claims(struct supervision *supervision)
{
    for (size_t i = 0; i < CLAIM_COUNT; i++) {
        if (supervision->claims[i] >= 0)
            close(supervision->claims[i]);
        supervision->claims[i] = -1;
    }
}

static int conclude(struct supervision *supervision, struct error *error)
{
    const char *profile = supervision->result.profile_path;
    int result = instrumented_serve(&supervision->instrumented, error);
    if (supervision->instrumented.waiting_fd < 0)
        release_claims(supervision); /* the program may be started again at any moment */
    if (result || supervision->instrumented.is_refused)
        return result;
    if (instrumented_store(&supervision->instrumented, error) ||
        (supervision->is_byfl && byfl_run_write(&supervision->byfl, profile, error)))
        return -1;
    if (supervision->keeps_profile && !supervision->run.is_quiet)
        run_print_summary(profile);
    return 0;
}

static int refuse(struct supervision *supervision, const struct error *error_or_null)
{
    int status = supervision->is_byfl ? IR_FAILED_IN_BYFL_MODE : IR_FAILED;
    if (error_or_null)
        cli_fail(status, error_or_null);
    byfl_run_close(&supervision->byfl);
    send_welcome(supervision, (struct ir_welcome){.verdict = IR_EXITS, .value = status});
    return status;
}

static int lead_run(struct supervision *supervision)
{
    struct instrumented *instrumented = &supervision->instrumented;
    struct error error;
    if (prepare_outputs(supervision, &error))
        return refuse(supervision, &error);
    run_warn_of_shared_output(&supervision->run);
    *instrumented = (struct instrumented){
        .session = {.options = &supervision->run.options, .result = &supervision->result},
        .first = &supervision->first};
    if (instrumented_open(instrumented, supervision->pid, &error) ||
        (supervision->is_byfl && byfl_run_start(&supervision->byfl, &supervision->first, &error))) {
        instrumented_close(instrumented);
        return refuse(supervision, &error);
    }
    send_welcome(supervision, instrumented->welcome);
    int result = conclude(supervision, &error);
    release_claims(supervision);
    byfl_run_close(&supervision->byfl);
    if (result && instrumented->waiting_fd < 0)
        cli_fail(IR_FAILED, &error);
    root_drop_stream(STDOUT_FILENO);
    root_drop_stream(STDERR_FILENO);
    instrumented_release(instrumented, result ? &error : NULL);
    instrumented_close(instrumented);
    return result ? IR_FAILED : 0;
}

static int supervise_program(struct supervision *supervision)
{
    struct error cause, error;
    struct ir_welcome welcome = {.verdict = IR_RUNS_UNCOUNTED};
    if (read_greeting(supervision, &cause)) {
        const struct words *command = &supervision->command;
        error_format(&error, 0, "cannot count %s: %s",
                     command->list.count ? command->list.items[0] : "the program", cause.message);
        return refuse(supervision, &error);
    }
    struct kin_process program = {0};
    kin_describe(supervision->pid, &program);
    supervision->run.output.job = job_from_environment(program.parent);
    supervision->is_byfl = supervision->first.description->flags & IR_UNIT_IS_BYFL;
    if (supervision->is_byfl ||
        !kin_join(supervision->pid, supervision->run.output.job.rank, &welcome)) {
        if (gather_words(supervision, &error))
            return refuse(supervision, &error);
        if (!take_options(supervision))
            return refuse(supervision, NULL);
        if (!supervision->run.runs_natively)
            return lead_run(supervision);
    }
    send_welcome(supervision, welcome);
    return 0;
}

int supervise_command(int argc, char **argv)
{
    uint64_t fd;
    struct stat status;
    if (argc != 2 || !cli_parse_number(argv[1], STDERR_FILENO + 1, INT_MAX - 1, &fd) ||
        fstat((int)fd, &status) || !S_ISSOCK(status.st_mode))
        return cli_usage_error(CLI_BAD_USAGE, NULL, "only programs built by sonde cc use '%s'",
                               argv[0]);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            root_drop_stream(stream);
    static struct supervision supervision;
    supervision.socket = (int)fd;
    run_begin(&supervision.run);
    supervision.run.is_instrumented = true;
    int result = supervise_program(&supervision);
    run_free(&supervision.run);
    unit_free(&supervision.first);
    words_free(&supervision.command);
    words_free(&supervision.arguments);
    words_free(&supervision.recorded);
    return result;
}
