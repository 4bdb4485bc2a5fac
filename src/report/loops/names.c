/* Names that are short enough for a sentence. */
#include <inttypes.h>
#include <string.h>

#include "report/loops/private.h"
#include "report/places.h"
#include "report/printable.h"

enum { NAME_WIDTH = 40 };

/* "libsqlite3.so.0.8.6+0xfc0b0" becomes "libsqlite3+0xfc0b0", and Python's "_fft.cpython-311.so"
 * becomes "_fft". */
static void drop_library_suffix(char *name)
{
    char *so = strstr(name, ".so");
    if (!so || !strchr(".+", so[strlen(".so")]) || strchr(name, ' '))
        return;
    const char *offset = strstr(so, "+0x") ?: "";
    memmove(memmem(name, so - name, ".cpython-", strlen(".cpython-")) ?: so, offset,
            strlen(offset) + 1);
}

const char *loops_short_name(const struct content *content, const char *name, profile_strings *kept)
{
    char *safe = printable(name);
    if (!safe || !array_push(kept, safe)) {
        free(safe);
        return NULL;
    }
    if (!content->options->full_names) {
        drop_library_suffix(safe);
        shorten_name(safe, NAME_WIDTH);
    }
    return safe;
}

const char *loops_name_place(const struct content *content, const struct shown_loop *loop,
                             profile_strings *kept)
{
    const struct profile *profile = content->profile;
    const struct profile_location *at = place_naming_location(profile, loop->body->location);
    const char *name = loops_short_name(
        content, at ? basename(profile->files.items[at->file].path) : loop->function, kept);
    if (!name || !loop->body->depth)
        return name;
    bool added = at ? profile_strings_add(kept, "%s:%d", name, at->line)
                    : profile_strings_add(kept, "%s at 0x%" PRIx64, name, loop->address);
    return added ? kept->items[kept->count - 1] : NULL;
}
