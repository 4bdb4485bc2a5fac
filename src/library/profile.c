/* Reading a profile. Values are looked up in the JSON report, so that they have one definition and
 * every new key is there at once. The report is made one top-level key at a time, when that key is
 * first asked for. */
#include "library/profile.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "library/c_locale.h"
#include "profile/reader.h"
#include "report/report.h"

struct sonde_profile {
    char *name;
    struct profile_reader *reader; /* NULL if opening failed */
    json_t *report;                /* null under a key that was looked for and is absent */
    struct error error;
};

int library_open_profile(const char *path, const char *name, struct sonde_profile **opened)
{
    struct sonde_profile *profile = *opened = calloc(1, sizeof *profile);
    if (!profile)
        return SONDE_FAILED;
    if (!path)
        return error_set(&profile->error, "the profile has no path");
    if (!(profile->name = strdup(name)) || !(profile->report = json_object()))
        return error_no_memory(&profile->error);
    return profile_reader_open(path, &profile->reader, &profile->error) ? SONDE_FAILED : SONDE_OK;
}

int sonde_profile_open(const char *path, struct sonde_profile **profile)
{
    return library_open_profile(path, path, profile);
}

void sonde_profile_close(struct sonde_profile *profile)
{
    if (!profile)
        return;
    profile_reader_close(profile->reader);
    json_decref(profile->report);
    free(profile->name);
    free(profile);
}

const char *sonde_profile_error(const struct sonde_profile *profile)
{
    return profile ? profile->error.message : "out of memory";
}

static int write_report(struct sonde_profile *profile, struct report_options *options, FILE *out)
{
    FILE *nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (!nowhere)
        return error_no_memory(&profile->error);
    options->reader = profile->reader;
    locale_t callers = c_locale_enter();
    int result = report_write(profile->name, options, out, nowhere, &profile->error);
    c_locale_leave(callers);
    fclose(nowhere);
    if (result == 0 && (fflush(out) || ferror(out)))
        return error_system(&profile->error, errno, "cannot write the report");
    return result;
}

int sonde_profile_report(struct sonde_profile *profile, const char *format, const char *views,
                         FILE *out)
{
    struct report_options options = {0};
    if (!profile || !profile->reader ||
        report_choose_format(&options, format ?: "text", &profile->error))
        return SONDE_FAILED;
    char *list = views ? strdup(views) : NULL, *rest = list;
    bool added = list || !views;
    for (const char *name; added && (name = strsep(&rest, ","));)
        added = array_push(&options.views, name);
    int result = added ? write_report(profile, &options, out) : error_no_memory(&profile->error);
    array_free(&options.views);
    free(list);
    return result ? SONDE_FAILED : SONDE_OK;
}

/* Values that have been handed out stay. */
static int add_to_report(struct sonde_profile *profile, const char *text, size_t size)
{
    json_error_t fault;
    json_t *part = json_loadb(text, size, 0, &fault);
    if (!part)
        return error_set(&profile->error, "cannot hold the values of '%s': %s", profile->name,
                         fault.text);
    int result = json_object_update_missing(profile->report, part);
    json_decref(part);
    return result ? error_no_memory(&profile->error) : 0;
}

static int load_part(struct sonde_profile *profile, const char *key)
{
    const char *view = report_view_of_key(key);
    struct report_options options = {
        .format = REPORT_JSON, .views = {&view, 1, 1}, .skips_absent_views = true};
    char *text = NULL;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    if (!buffer)
        return error_no_memory(&profile->error);
    int result = write_report(profile, &options, buffer);
    if ((fclose(buffer) || !text) && result == 0)
        result = error_no_memory(&profile->error);
    if (result == 0)
        result = add_to_report(profile, text, size);
    free(text);
    return result;
}

static int need_part(struct sonde_profile *profile, const char *path, size_t length)
{
    if (json_object_getn(profile->report, path, length))
        return 0;
    char *key = strndup(path, length);
    int result = key ? load_part(profile, key) : error_no_memory(&profile->error);
    if (result == 0 && !json_object_get(profile->report, key))
        json_object_set_new_nocheck(profile->report, key, json_null());
    free(key);
    return result;
}

/* Follows one "KEY" or "[INDEX]", and returns what comes after it, or NULL if it is neither. */
static const char *follow(const char *step, json_t **value)
{
    if (*step == '[') {
        char *end;
        *value = json_array_get(*value, strtoull(step + 1, &end, 10));
        return isdigit((unsigned char)step[1]) && *end == ']' ? end + 1 : NULL;
    }
    size_t length = strcspn(step, ".[]");
    *value = json_object_getn(*value, step, length);
    return length ? step + length : NULL;
}

static int look_up(struct sonde_profile *profile, const char *path, json_t **value)
{
    if (!profile || !profile->reader)
        return SONDE_FAILED;
    size_t length = path ? strcspn(path, ".[]") : 0;
    if (length && need_part(profile, path, length))
        return SONDE_FAILED;
    *value = profile->report;
    const char *rest = length ? follow(path, value) : NULL;
    while (rest && (*rest == '[' || (*rest == '.' && rest[1] != '[')))
        rest = follow(rest + (*rest == '.'), value);
    if (!rest || *rest)
        return error_set(&profile->error, "'%s' is not a path like functions[0].name", path ?: "");
    if (*value && !json_is_null(*value))
        return SONDE_OK;
    error_format(&profile->error, 0, "the profile has no value for %s", path);
    return SONDE_ABSENT;
}

static int wrong_type(struct sonde_profile *profile, const char *path, const char *type)
{
    return error_set(&profile->error, "%s is not %s", path, type);
}

int sonde_profile_integer(struct sonde_profile *profile, const char *path, int64_t *value)
{
    json_t *found = NULL;
    int status = look_up(profile, path, &found);
    if (status != SONDE_OK)
        return status;
    if (!json_is_integer(found) && !json_is_boolean(found))
        return wrong_type(profile, path, "an integer");
    *value = json_is_boolean(found) ? json_is_true(found) : json_integer_value(found);
    return SONDE_OK;
}

int sonde_profile_real(struct sonde_profile *profile, const char *path, double *value)
{
    json_t *found = NULL;
    int status = look_up(profile, path, &found);
    if (status != SONDE_OK)
        return status;
    if (!json_is_number(found))
        return wrong_type(profile, path, "a number");
    *value = json_number_value(found);
    return SONDE_OK;
}

int sonde_profile_text(struct sonde_profile *profile, const char *path, const char **value)
{
    json_t *found = NULL;
    int status = look_up(profile, path, &found);
    if (status != SONDE_OK)
        return status;
    if (!json_is_string(found))
        return wrong_type(profile, path, "text");
    *value = json_string_value(found);
    return SONDE_OK;
}

int sonde_profile_length(struct sonde_profile *profile, const char *path, size_t *length)
{
    json_t *found = NULL;
    int status = look_up(profile, path, &found);
    if (status != SONDE_OK)
        return status;
    if (!json_is_array(found))
        return wrong_type(profile, path, "an array");
    *length = json_array_size(found);
    return SONDE_OK;
}
