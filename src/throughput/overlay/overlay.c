#include "throughput/overlay/overlay.h"

#include "base/output_file.h"
#include "throughput/overlay/user_text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

const char *const overlay_field_names[OVERLAY_FIELDS] = {"latency", "throughput"};

void overlay_locate(struct overlay *overlay, const char *model_name, bool is_users_model)
{
    const char *data = secure_getenv("XDG_DATA_HOME"), *home = secure_getenv("HOME");
    bool has_data = data && *data == '/'; /* the XDG specification ignores a relative one */
    char name[UARCH_NAME_SIZE] = "";
    for (size_t at = 0; model_name[at] && at < sizeof name - 1; at++) {
        unsigned char letter = (unsigned char)model_name[at];
        name[at] = (char)(isalnum(letter) ? tolower(letter) : '_');
    }
    if ((!has_data && (!home || !*home)) ||
        snprintf(overlay->path, sizeof overlay->path, "%s%s/sonde/overlays/%s%s.txt",
                 has_data ? data : home, has_data ? "" : "/.local/share",
                 is_users_model ? "model-" : "", name) >= (int)sizeof overlay->path)
        *overlay->path = '\0';
}

struct overlay_values *overlay_entry(struct overlay *overlay, const struct shape *pattern,
                                     struct error *error)
{
    int32_t number = shape_index_add(&overlay->index, pattern);
    if (number >= OVERLAY_MAX_FORMS)
        error_format(error, 0, "an overlay holds at most %d forms", OVERLAY_MAX_FORMS);
    else if (number < 0 || ((size_t)number == overlay->values.count &&
                            !array_push(&overlay->values, (struct overlay_values){{-1, -1}})))
        error_format(error, 0, "out of memory");
    else
        return &overlay->values.items[number];
    return NULL;
}

static int read_entry(struct overlay *overlay, char *line, struct error *error)
{
    struct shape pattern;
    size_t before = overlay->values.count;
    const char *name = strtok_r(line, " \t", &line);
    if (shape_parse_name(overlay->isa, name, &pattern, error))
        return -1;
    struct overlay_values *values = overlay_entry(overlay, &pattern, error);
    if (!values)
        return -1;
    if (overlay->values.count == before)
        return error_set(error, "%s is listed twice", name);
    for (size_t field = 0; field < OVERLAY_FIELDS; field++) {
        const char *word = strtok_r(NULL, " \t", &line);
        if (!word || (strcmp(word, "-") != 0 && !user_text_cycles(word, &values->of[field])))
            return error_set(error, "the %s of %s must be - or a number from 0 to %d",
                             overlay_field_names[field], name, USER_MAX_CYCLES);
    }
    if (strtok_r(NULL, " \t", &line))
        return error_set(error, "a line has only a form, its latency and its throughput");
    return 0;
}

int overlay_read(struct overlay *overlay, struct error *error)
{
    struct user_text text;
    overlay_clear(overlay);
    if (access(overlay->path, F_OK))
        return 0;
    int result = user_text_read(overlay->path, &text, error);
    for (char *line; !result && (line = user_text_line(&text));)
        if (read_entry(overlay, line, error))
            result = user_text_blame(text.name, text.line, error);
    array_free(&text.bytes);
    return result;
}

int overlay_lock(const struct overlay *overlay, struct error *error)
{
    char folder[PATH_MAX];
    const char *slash = strrchr(overlay->path, '/');
    if (!slash)
        return error_set(error, "there is no data directory: set XDG_DATA_HOME or HOME");
    *(char *)mempcpy(folder, overlay->path, (size_t)(slash - overlay->path)) = '\0';
    if (user_make_folder(folder, 0700, error))
        return -1;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return error_system(error, errno, "cannot open %s", folder);
    flock(descriptor, LOCK_EX); /* where a file system has no locks, the last writer wins */
    return descriptor;
}

static void write_entries(const struct overlay *overlay, FILE *out)
{
    fputs("# Measurements that `sonde loop` adds to its model, in cycles; - is not known.\n"
          "# form                            latency throughput\n",
          out);
    for (size_t at = 0; at < overlay->values.count; at++) {
        const double *values = overlay->values.items[at].of;
        char name[SHAPE_NAME_SIZE];
        if (values[OVERLAY_LATENCY] < 0 && values[OVERLAY_THROUGHPUT] < 0)
            continue;
        shape_name(overlay->isa, shape_index_at(&overlay->index, (int32_t)at), name);
        fprintf(out, "%-30s", name);
        for (size_t field = 0; field < OVERLAY_FIELDS; field++)
            if (values[field] < 0)
                fprintf(out, " %10s", "-");
            else
                fprintf(out, " %10.6g", values[field]);
        fputc('\n', out);
    }
}

int overlay_write(const struct overlay *overlay, struct error *error)
{
    struct output_file *file;
    if (output_file_open(overlay->path, &file, error))
        return -1;
    write_entries(overlay, output_file_stream(file));
    int result = output_file_commit(file, error);
    output_file_close(file);
    return result;
}

void overlay_clear(struct overlay *overlay)
{
    shape_index_free(&overlay->index);
    array_free(&overlay->values);
    overlay->index = (struct shape_index){0};
}
