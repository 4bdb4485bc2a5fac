#include "isa/a64_tables.h"

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "sonde_a64_forms:\n"
        ".incbin \"" A64_FORMS "\"\n"
        ".popsection");
extern const struct a64_tables sonde_a64_forms __attribute__((visibility("hidden")));

const struct a64_tables *a64_built_in(void)
{
    return &sonde_a64_forms;
}
