/* From an analyzer to a profile. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "library/analyzer.h"
#include "library/c_locale.h"
#include "library/profile.h"

int sonde_write_profile(struct sonde_analyzer *analyzer, const char *path)
{
    if (!path)
        return error_set(&analyzer->error, "the profile has no path");
    if (sonde_start(analyzer))
        return SONDE_FAILED;
    char *program = program_invocation_name ?: "", *directory = getcwd(NULL, 0);
    struct profile_run run = {
        .rank = PROFILE_NONE,
        .sonde_version = SONDE_VERSION,
        .command = {&program, 1, 1},
        .options = analyzer->options,
        .directory = directory ?: "",
        .started = analyzer->started,
        .host_name = "",
        .cpu_model = "",
    };
    locale_t callers = c_locale_enter();
    int result = feed_finish(analyzer->feed, path, &run, program, &analyzer->error);
    c_locale_leave(callers);
    free(directory);
    return result ? SONDE_FAILED : SONDE_OK;
}

static int write_and_open(struct sonde_analyzer *analyzer, const char *path,
                          struct sonde_profile **profile)
{
    if (sonde_write_profile(analyzer, path))
        return SONDE_FAILED;
    if (library_open_profile(path, "the analyzer's profile", profile) == SONDE_OK)
        return SONDE_OK;
    error_format(&analyzer->error, 0, "%s", sonde_profile_error(*profile));
    sonde_profile_close(*profile);
    *profile = NULL;
    return SONDE_FAILED;
}

/* The results go through a file, which loses its name once it is open. So they are just those that
 * a report of the written profile would give. */
int sonde_finish(struct sonde_analyzer *analyzer, struct sonde_profile **profile)
{
    *profile = NULL;
    const char *temporary = secure_getenv("TMPDIR");
    char folder[PATH_MAX], path[sizeof folder + sizeof "/profile"];
    snprintf(folder, sizeof folder, "%s/sonde.XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return error_system(&analyzer->error, errno, "cannot make the temporary folder '%s'",
                            folder);
    snprintf(path, sizeof path, "%s/profile", folder);
    int result = write_and_open(analyzer, path, profile);
    unlink(path);
    rmdir(folder);
    return result;
}
