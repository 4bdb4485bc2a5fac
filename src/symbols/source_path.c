#include "symbols/source_path.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void remove_dots(char *path)
{
    char *root = path + (path[0] == '/'), *end = root;
    size_t removable = 0;
    for (const char *part = root; *part;) {
        size_t length = strcspn(part, "/");
        const char *next = part + length + (part[length] == '/');
        bool goes_up = length == 2 && part[0] == '.' && part[1] == '.';
        if (goes_up && removable > 0) {
            char *slash = memrchr(root, '/', end - root);
            end = slash ? slash : root;
            removable--;
        } else if (length > 1 || (length == 1 && part[0] != '.')) {
            if (end > root)
                *end++ = '/';
            memmove(end, part, length);
            end += length;
            removable += !goes_up;
        }
        part = next;
    }
    *end = '\0';
}

/* Distributions record a relative folder, which libdw has already put before some names. */
static bool needs_folder(const char *folder, const char *file)
{
    size_t length = strlen(folder);
    return length > 0 && file[0] != '/' &&
           (strncmp(file, folder, length) != 0 || file[length] != '/');
}

char *source_path(const char *folder_or_null, const char *file)
{
    char *path;
    bool joined = folder_or_null && needs_folder(folder_or_null, file);
    if (asprintf(&path, "%s%s%s", joined ? folder_or_null : "", joined ? "/" : "", file) < 0)
        return NULL;
    /* Only the file system knows where ".." leads after a symbolic link. */
    char *real = path[0] == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    if (real) {
        free(path);
        return real;
    }
    remove_dots(path);
    return path;
}
