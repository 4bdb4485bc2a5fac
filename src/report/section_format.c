/* Runs a format that is a section's own, and keeps its files aside until all are written. */
#include <string.h>
#include <sys/stat.h>

#include "base/output_file.h"
#include "report/formats.h"

struct report_files {
    const struct content *content;
    ARRAY(struct output_file *) opened;
};

const struct section_format *section_format_find(const char *name, const struct section **owner)
{
    EACH_SECTION (section) {
        for (const struct section_format *format = (*section)->formats; format && format->name;
             format++) {
            if (strcmp(format->name, name) != 0)
                continue;
            if (owner)
                *owner = *section;
            return format;
        }
    }
    return NULL;
}

int report_check_output(const char *path, const char *profile_path, struct error *error)
{
    struct stat output, profile;
    if (stat(path, &output) == 0 && stat(profile_path, &profile) == 0 &&
        output.st_dev == profile.st_dev && output.st_ino == profile.st_ino)
        return error_set(error, "the report would replace the profile '%s'", profile_path);
    return 0;
}

int report_files_open(struct report_files *files, const char *suffix, FILE **out,
                      struct error *error)
{
    char *path;
    struct output_file **file = array_extend(&files->opened, 1);
    if (!file || asprintf(&path, "%s%s", files->content->options->prefix, suffix) < 0)
        return error_no_memory(error);
    bool failed = report_check_output(path, files->content->path, error) ||
                  output_file_open(path, file, error);
    free(path);
    if (failed)
        return -1;
    *out = output_file_stream(*file);
    return 0;
}

int section_format_write(const struct content *content, FILE *out, FILE *aside, struct error *error)
{
    const struct section *section = NULL;
    const struct section_format *format =
        section_format_find(content->options->format_name, &section);
    if (section_require(content, section, error))
        return -1;
    struct report_files files = {.content = content};
    int result = format->write(content, content->options->prefix ? NULL : out, &files, error);
    ARRAY_EACH (file, &files.opened) {
        if (result == 0)
            result = output_file_commit(*file, error);
        output_file_close(*file);
    }
    array_free(&files.opened);
    if (result == 0 && profile_is_ir(content->profile))
        fputs("sonde: note: The profile is of LLVM IR, and of the instrumented code only.\n",
              aside);
    if (result == 0)
        content_put_warnings(content, aside);
    return result;
}
