/* Adds the run time to the compiler's own command for the linker. */
#include <string.h>
#include <sys/utsname.h>

#include "driver/build.h"

/* Options of the compiler that say which machine and which C library a program is for. */
static void add_target_options(const struct words *arguments, struct words *command)
{
    static const char *const prefixes[] = {"--sysroot=", "--gcc-toolchain=", "--gcc-install-dir="};
    for (size_t at = 0; at < arguments->list.count; at++) {
        const char *word = arguments->list.items[at];
        if (strcmp(word, "--sysroot") == 0 && at + 1 < arguments->list.count)
            WORDS_ADD(command, word, arguments->list.items[at + 1]);
        for (size_t prefix = 0; prefix < LENGTH_OF(prefixes); prefix++)
            if (word_begins(word, prefixes[prefix]))
                words_add(command, word);
    }
}

static bool is_for_this_system(const struct cc_build *build)
{
    struct utsname system;
    uname(&system);
    const char *target = build->jobs.target, *last_part = strrchr(target, '-');
    return word_begins(target, system.machine) && last_part && strcmp(last_part, "-gnu") == 0 &&
           !words_have_prefix(&build->request->arguments, "--sysroot");
}

/* Adds the path of the run time to `runtime`. For another system it is compiled first. */
static int provide_runtime(struct cc_build *build, struct words *runtime, struct error *error)
{
    if (is_for_this_system(build)) {
        words_add(runtime, build->parts.runtime);
        return 0;
    }
    workshop_add_path(&build->workshop, "sonde-runtime.o", runtime);
    struct words command = {0};
    WORDS_ADD(&command, build->parts.clang, "-target", build->jobs.target);
    add_target_options(&build->request->arguments, &command);
    WORDS_ADD(&command, "-c", "-O2", "-fPIC", "-fvisibility=hidden", "-w", "-D_GNU_SOURCE", "-xc");
    WORDS_ADD(&command, "-I", build->parts.runtime_source, "-I", build->parts.headers);
    words_format(&command, "%s/ir/runtime/all.c", build->parts.runtime_source);
    words_add(&command, "-o");
    words_add_range(&command, runtime, 0, runtime->list.count);
    return cc_step(build, &command, error);
}

/* The run time must follow all the user's files, and precede the C library that it needs. */
static size_t runtime_position(const struct words *command)
{
    size_t at = command->list.count;
    while (at > 0 && strcmp(command->list.items[at - 1], "-lc") != 0)
        at--;
    return at > 0 ? at - 1 : command->list.count;
}

int cc_link(struct cc_build *build, const struct job *job, struct error *error)
{
    const struct words *original = &job->command;
    bool is_partial = words_have(original, "-r") || words_have(original, "--relocatable");
    size_t position = runtime_position(original);
    struct words runtime = {0}, command = {0};
    int status = is_partial ? 0 : provide_runtime(build, &runtime, error);
    if (status == 0) {
        words_add_range(&command, original, 0, position);
        words_add_range(&command, &runtime, 0, runtime.list.count);
        words_add_range(&command, original, position, original->list.count);
        status = cc_step(build, &command, error);
    }
    words_free(&runtime);
    return status == 0 && job_output(job) ? cc_check_agreement(job_output(job), error) : status;
}
