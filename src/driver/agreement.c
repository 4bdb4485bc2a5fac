/* Finds objects with clashing options when they are linked, rather than when the program starts.
 * Each has a stamp, and the linker strings those together in one section. */
#include <string.h>

#include "driver/build.h"
#include "stream/ir_unit.h"
#include "symbols/elf_file.h"

static int check_stamps(const char *first, const char *end, struct error *error)
{
    int first_length = (int)strcspn(first, "\n");
    for (const char *stamp = first; stamp < end; stamp += strlen(stamp) + 1) {
        int length = (int)strcspn(stamp, "\n");
        if (stamp[length] && first[first_length] && strncmp(stamp, first, first_length + 1) != 0)
            return error_set(
                error, "options clash: %s was compiled %.*s, but %s %.*s; compile all alike",
                stamp + length + 1, length, stamp, first + first_length + 1, first_length, first);
    }
    return 0;
}

int cc_check_agreement(const char *linked_path, struct error *error)
{
    struct elf_file file = {0};
    if (!elf_file_open_path(&file, linked_path))
        return 0;
    const Elf_Data *data = elf_section_data(elf_file_section(&file, IR_UNIT_STAMP_SECTION));
    const char *stamps = data && data->d_size ? data->d_buf : NULL;
    int result = stamps && stamps[data->d_size - 1] == '\0'
                     ? check_stamps(stamps, stamps + data->d_size, error)
                     : 0;
    elf_file_close(&file);
    return result;
}
