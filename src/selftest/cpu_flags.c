#include "selftest/cpu_flags.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *selftest_read_cpu_flags(struct error *error)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) {
        error_format(error, errno, "cannot read /proc/cpuinfo");
        return NULL;
    }
    char *line = NULL;
    bool is_found = false;
    for (size_t capacity = 0; !is_found && getline(&line, &capacity, file) > 0;)
        is_found = strncmp(line, "flags", 5) == 0 && strchr(line, '\n');
    fclose(file);
    if (is_found) {
        line[strcspn(line, "\n")] = ' ';
        return line;
    }
    free(line);
    error_format(error, 0, "this is not an x86-64 CPU");
    return NULL;
}

int selftest_check_cpu_flags(const char *flags, const char *const *needs, struct error *error)
{
    char missing[256] = "", word[64];
    for (; *needs; needs++) {
        size_t used = strlen(missing);
        snprintf(word, sizeof word, " %s ", *needs);
        if (!strstr(flags, word))
            snprintf(missing + used, sizeof missing - used, "%s%s", used ? ", " : "", *needs);
    }
    return *missing ? error_set(error, "this CPU lacks %s", missing) : 0;
}
