#include "base/own_files.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int own_program_path(char path[PATH_MAX], struct error *error)
{
    return realpath("/proc/self/exe", path)
               ? 0
               : error_system(error, errno, "cannot find sonde itself");
}

/* Cuts the last part off an absolute path. The root becomes "". */
static void go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static bool is_there(char path[PATH_MAX], const char *folder, const char *below, const char *name)
{
    return snprintf(path, PATH_MAX, "%s%s/%s", folder, below, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

int own_file_find(const char *name, char path[PATH_MAX], struct error *error)
{
    char folder[PATH_MAX];
    if (own_program_path(folder, error))
        return -1;
    go_up(folder);
    if (is_there(path, folder, "", name))
        return 0;
    go_up(folder);
    if (is_there(path, folder, "/lib/sonde", name))
        return 0;
    return error_set(error, "this installation lacks %s", path);
}
