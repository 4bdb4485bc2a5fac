#include "base/descriptors.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

void descriptors_close_from(int first)
{
    close(first); /* so that one is free for the listing */
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > first && descriptor != dirfd(listing))
            close(descriptor);
    }
    closedir(listing);
}
