/* One job of the compiler becomes three steps: its own command stops at optimised bitcode, the
 * instrumenter rewrites that, and the same command goes on from there with the optimiser off. So
 * every option keeps its meaning, and nothing here needs to know the compiler's many options. */
#include <string.h>

#include "driver/build.h"

enum { INPUT_WORDS = 3 }; /* -x LANGUAGE FILE */

/* An option of the compiler proper. One that ends in '=' or '-' stands for all that begin so. */
struct inner_option {
    const char *name;
    bool has_value;
};

/* What the first step has written, and the last must not write again. */
static const struct inner_option first_step_only[] = {
    {"-v", false},          {"-dependency-file", true}, {"-serialize-diagnostic-file", true},
    {"-opt-record-", true}, {"-ftime-trace=", false},   {NULL, false},
};

/* What clang must know of flang's options, to generate the same code. */
static const struct inner_option code_options[] = {
    {"-triple", true},     {"-emit-obj", false},     {"-S", false},
    {"-emit-llvm", false}, {"-emit-llvm-bc", false}, {"-mrelocation-model", true},
    {"-pic-level", true},  {"-pic-is-pie", false},   {"-target-", true},
    {"-tune-cpu", true},   {"-mcmodel=", false},     {"-mframe-pointer=", false},
    {"-mllvm", true},      {"-O0", false},           {"-O1", false},
    {"-O2", false},        {"-O3", false},           {"-o", true},
    {NULL, false},
};

/* How many words the option at this position takes up, if it is in the list; else 0. */
static size_t listed_words(const struct inner_option *list, const char *word)
{
    for (; list->name; list++) {
        bool is_prefix = strchr("=-", list->name[strlen(list->name) - 1]);
        if (is_prefix ? word_begins(word, list->name) : strcmp(word, list->name) == 0)
            return 1 + list->has_value;
    }
    return 0;
}

static void add_options(struct words *command, const struct job *job,
                        const struct inner_option *list, bool keeps_listed)
{
    size_t end = job->command.list.count - INPUT_WORDS;
    for (size_t at = 2; at < end;) {
        size_t listed = listed_words(list, job->command.list.items[at]);
        size_t next = at + (listed ? listed : 1);
        if ((listed > 0) == keeps_listed)
            words_add_range(command, &job->command, at, next);
        at = next;
    }
}

static bool is_flang(const struct job *job)
{
    return words_find(&job->command, "-fc1") == 1;
}

static int optimize(struct cc_build *build, const struct job *job, const char *output,
                    bool adds_lines, struct error *error)
{
    const struct words *original = &job->command;
    size_t end = original->list.count - INPUT_WORDS, action = job_action(job);
    struct words command = {0};
    for (size_t at = 0; at < end; at++) {
        const char *word = original->list.items[at];
        words_add(&command, at == action              ? "-emit-llvm-bc"
                            : word == job_output(job) ? output
                                                      : word);
    }
    if (adds_lines)
        words_add(&command, "-debug-info-kind=line-tables-only");
    /* The pipeline that prepares for ThinLTO ends just before vectorisation and unrolling. */
    if (build->request->is_before_vectorization)
        words_add(&command, "-flto=thin");
    words_add_range(&command, original, end, original->list.count);
    return cc_step(build, &command, error);
}

int cc_instrument(struct cc_build *build, const char *input, const char *output, bool strips_debug,
                  struct error *error)
{
    const struct cc_request *request = build->request;
    struct words command = {0};
    WORDS_ADD(&command, build->parts.instrumenter, input, "-o", output);
    words_format(&command, "--supervisor=%s", build->parts.sonde);
    words_format(&command, "--stamp=%s",
                 byfl_describe_build(request->is_byfl, &request->byfl).text);
    if (word_begins(output, build->workshop.folder))
        words_add(&command, "--temporary");
    if (strips_debug)
        words_add(&command, "--strip-debug");
    if (request->is_byfl)
        words_add(&command, "--byfl");
    words_add_range(&command, &request->for_instrumenter, 0, request->for_instrumenter.list.count);
    return cc_step(build, &command, error);
}

static void add_generator(const struct cc_build *build, const struct job *job,
                          struct words *command)
{
    WORDS_ADD(command, is_flang(job) ? build->parts.clang : job->command.list.items[0], "-cc1");
    add_options(command, job, is_flang(job) ? code_options : first_step_only, is_flang(job));
    if (!build->request->is_before_vectorization)
        words_add(command, "-disable-llvm-passes");
    WORDS_ADD(command, "-Wno-unknown-warning-option", "-Wno-override-module", "-x", "ir", "-");
}

/* Clang would take older bitcode without a word, and call newer bitcode corrupt. */
static int check_bitcode(struct cc_build *build, const struct job *job, struct error *error)
{
    char *const *input = job->command.list.items + job->command.list.count - INPUT_WORDS;
    if (strcmp(input[1], "ir") != 0 || strcmp(input[2], "-") == 0)
        return 0;
    struct words command = {0};
    WORDS_ADD(&command, build->parts.instrumenter, "--check", input[2]);
    return cc_step(build, &command, error);
}

static int make_instrumented(struct cc_build *build, const struct job *job, const char *optimized,
                             const char *instrumented, struct error *error)
{
    /* Lines are wanted in the profile even if they are not in the object file. */
    bool adds_lines = !words_have_prefix(&job->command, "-debug-info-kind=");
    bool is_ir = strcmp(words_value(&job->command, "-x"), "ir") == 0;
    int status = check_bitcode(build, job, error);
    if (status == 0)
        status = optimize(build, job, optimized, adds_lines, error);
    if (status == 0)
        status = cc_instrument(build, optimized, instrumented, adds_lines && !is_ir, error);
    return status;
}

/* Clang takes as long to load as to compile a small file, so the last step is started first. */
static int generate_through(struct cc_build *build, const struct job *job, const char *optimized,
                            const char *instrumented, struct error *error)
{
    struct words command = {0};
    struct early_step last;
    add_generator(build, job, &command);
    if (workshop_start_early(&build->workshop, &command, &last, error) < 0)
        return cc_outcome(&command, -1, 0, error);
    int status = make_instrumented(build, job, optimized, instrumented, error);
    if (status != 0) {
        workshop_cancel(&last);
        words_free(&command);
        return status;
    }
    if (build->workshop.echo)
        words_put(&command, 0, build->workshop.echo);
    int result = workshop_feed(&build->workshop, &last, instrumented, &status, error);
    return cc_outcome(&command, result, status, error);
}

int cc_generate(struct cc_build *build, const struct job *job, struct error *error)
{
    struct words paths = {0};
    workshop_add_path(&build->workshop, "optimized.bc", &paths);
    workshop_add_path(&build->workshop, "instrumented.bc", &paths);
    int status = paths.failed ? error_no_memory(error)
                              : generate_through(build, job, paths.list.items[0],
                                                 paths.list.items[1], error);
    words_free(&paths);
    return status;
}
