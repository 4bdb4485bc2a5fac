#include "throughput/model/embedded.h"

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n"                                                               \
            ".balign 8\n" #symbol ":\n"                                                            \
            ".incbin \"" MODEL_DATA "/" file "\"\n"                                                \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char symbol[] __attribute__((visibility("hidden"))) // NOLINT(*-parentheses)

EMBED(sonde_x86_tables, "x86.tables");
EMBED(sonde_x86_cores, "x86_cores.txt");
EMBED(sonde_x86_corrections, "x86_corrections.txt");
EMBED(sonde_a64_tables, "a64.tables");
EMBED(sonde_a64_cores, "a64_cores.txt");
EMBED(sonde_a64_corrections, "a64_corrections.txt");

const struct model_data *model_data_of(enum uarch_isa isa)
{
    static const struct model_data data[] = {
        [UARCH_X86] = {sonde_x86_tables, sonde_x86_cores, sonde_x86_corrections, "x86_cores.txt",
                       "x86_corrections.txt"},
        [UARCH_A64] = {sonde_a64_tables, sonde_a64_cores, sonde_a64_corrections, "a64_cores.txt",
                       "a64_corrections.txt"},
    };
    return &data[isa];
}
