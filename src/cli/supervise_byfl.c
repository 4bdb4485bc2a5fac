#include "cli/supervise_byfl.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/output_file.h"
#include "byfl/options.h"
#include "report/byfl/byfl.h"

#define SCRATCH_PROFILE "%s/run.sonde"

int byfl_run_words(const struct unit *first, struct words *recorded, struct words *analyses,
                   struct error *error)
{
    struct byfl_options options = BYFL_DEFAULT_OPTIONS;
    words_add(recorded, BYFL_MODE_WORD);
    UNIT_EACH (word, first, IR_UNIT_OPTIONS, uint32_t) {
        words_add(recorded, unit_text(first, *word));
        if (byfl_options_take(&options, unit_text(first, *word), error))
            return -1;
    }
    struct byfl_text text = byfl_options_analyses(&options);
    words_split(analyses, text.text, false);
    return 0;
}

/* wordexp() would give the supervisor's id for $$. */
static char *with_process_id(const char *text, int32_t pid)
{
    char *copy = NULL, quote = 0;
    size_t size;
    FILE *out = open_memstream(&copy, &size);
    for (const char *at = text; out && *at; at++) {
        if (quote != '\'' && at[0] == '$' && at[1] == '$') {
            fprintf(out, "$((%d))", pid); /* bare digits could lengthen a name before them */
            at++;
            continue;
        }
        if (quote != '\'' && at[0] == '\\' && at[1])
            fputc(*at++, out);
        else if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? 0 : *at);
        fputc(*at, out);
    }
    return out && fclose(out) == 0 ? copy : NULL;
}

static const char *expansion_trouble(int code)
{
    return code == WRDE_CMDSUB    ? "commands are never run"
           : code == WRDE_BADCHAR ? "put | & ; < > ( ) { } and line ends in quotes"
           : code == WRDE_NOSPACE ? "it is too long"
                                  : "it has a syntax error";
}

/* As a shell would, with a blank between the words. */
static int expand(const char *name, const char *value, int32_t pid, char text[PATH_MAX],
                  struct error *error)
{
    char *pattern = with_process_id(value, pid);
    wordexp_t words = {0};
    int code = pattern ? wordexp(pattern, &words, WRDE_NOCMD) : WRDE_NOSPACE;
    size_t length = 0;
    text[0] = '\0';
    for (size_t i = 0; !code && i < words.we_wordc && length < PATH_MAX; i++)
        length +=
            snprintf(text + length, PATH_MAX - length, "%s%s", i ? " " : "", words.we_wordv[i]);
    if (!code)
        wordfree(&words);
    free(pattern);
    code = length >= PATH_MAX ? WRDE_NOSPACE : code;
    return code ? error_set(error, "cannot expand %s=%s: %s", name, value, expansion_trouble(code))
                : 0;
}

int byfl_run_name(struct byfl_run *run, const char *program, int32_t pid, struct error *error)
{
    const char *tables = getenv("BF_BINOUT"), *prefix = getenv("BF_PREFIX");
    snprintf(run->tables_path, PATH_MAX, "%s.byfl", program);
    if ((tables && expand("BF_BINOUT", tables, pid, run->tables_path, error)) ||
        (prefix && expand("BF_PREFIX", prefix, pid, run->prefix, error)))
        return -1;
    if (word_begins(run->prefix, "/") || word_begins(run->prefix, "./")) {
        memcpy(run->text_path, run->prefix, PATH_MAX);
        run->prefix[0] = '\0';
    }
    return 0;
}

int byfl_run_check(const struct byfl_run *run, struct error *error)
{
    return (run->tables_path[0] && output_file_check(run->tables_path, error)) ||
                   (run->text_path[0] && output_file_check(run->text_path, error))
               ? -1
               : 0;
}

int byfl_run_name_scratch(struct byfl_run *run, char profile_path[PATH_MAX], struct error *error)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : P_tmpdir;
    snprintf(run->scratch_folder, sizeof run->scratch_folder, "%s/sonde-XXXXXX", folder);
    if (!mkdtemp(run->scratch_folder)) {
        run->scratch_folder[0] = '\0';
        return error_system(error, errno, "cannot create a folder in %s", folder);
    }
    snprintf(profile_path, PATH_MAX, SCRATCH_PROFILE, run->scratch_folder);
    return 0;
}

int byfl_run_start(struct byfl_run *run, const struct unit *first, struct error *error)
{
    if (!(run->options = unit_options(first)))
        return error_no_memory(error);
    if (!run->text_path[0])
        byfl_report_put_start(run->options, stdout);
    fflush(stdout);
    return 0;
}

/* A reader of standard output that has gone away is no failure. */
static int write_outputs(const struct byfl_run *run, const char *profile_path,
                         struct output_file *text, struct output_file *tables, struct error *error)
{
    struct byfl_outputs outputs = {.text = text ? output_file_stream(text) : stdout,
                                   .prefix = run->prefix,
                                   .tables = tables ? output_file_stream(tables) : NULL,
                                   .tables_name = tables ? run->tables_path : NULL,
                                   .cache_folder = "."};
    if (text)
        byfl_report_put_start(run->options, outputs.text);
    if (byfl_report_write(profile_path, &outputs, error))
        return -1;
    int cause = fflush(stdout) && errno != EPIPE ? errno : 0;
    if ((tables && output_file_commit(tables, error)) || (text && output_file_commit(text, error)))
        return -1;
    return cause ? error_system(error, cause, "cannot write to standard output") : 0;
}

int byfl_run_write(const struct byfl_run *run, const char *profile_path, struct error *error)
{
    struct output_file *text = NULL, *tables = NULL;
    bool has_failed =
        (run->text_path[0] && output_file_open(run->text_path, &text, error)) ||
        (run->tables_path[0] && output_file_open_streamed(run->tables_path, &tables, error)) ||
        write_outputs(run, profile_path, text, tables, error);
    output_file_close(text);
    output_file_close(tables);
    return has_failed ? -1 : 0;
}

void byfl_run_close(struct byfl_run *run)
{
    char path[PATH_MAX];
    if (run->scratch_folder[0]) {
        snprintf(path, sizeof path, SCRATCH_PROFILE, run->scratch_folder);
        unlink(path);
        rmdir(run->scratch_folder);
    }
    free(run->options);
}
