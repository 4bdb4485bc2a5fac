#include "throughput/model/catalog.h"

#include "base/array.h"

#include <string.h>
#include <strings.h>

struct built_in {
    struct uarch_entry entry;
    const char *table;
};

#define X86(name, title, aliases, table, ...)                                                      \
    {                                                                                              \
        {name, title, aliases, .isa = UARCH_X86, __VA_ARGS__}, table                               \
    }
#define A64(name, title, aliases, table, ...)                                                      \
    {                                                                                              \
        {name, title, aliases, .isa = UARCH_A64, __VA_ARGS__}, table                               \
    }

static const struct built_in built_ins[] = {
    X86("SNB", "Intel Sandy Bridge", "sandybridge corei7-avx", "sandybridge"),
    X86("IVB", "Intel Ivy Bridge", "ivybridge core-avx-i", "sandybridge",
        .borrowed_from = "Sandy Bridge", .validated = true),
    X86("HSW", "Intel Haswell", "haswell core-avx2", "haswell", .validated = true),
    X86("BDW", "Intel Broadwell", "broadwell", "broadwell"),
    X86("SKL", "Intel Skylake", "skylake kabylake coffeelake cometlake", "skylake",
        .validated = true),
    X86("SKX", "Intel Skylake Server", "skylake-avx512 skylake-server", "skylake-avx512"),
    X86("CSX", "Intel Cascade Lake", "CLX cascadelake", "skylake-avx512", .validated = true),
    X86("ICL", "Intel Ice Lake", "icelake-client icelake", "icelake-server"),
    X86("ICX", "Intel Ice Lake Server", "icelake-server", "icelake-server"),
    X86("SPR", "Intel Sapphire Rapids", "sapphirerapids emeraldrapids", "sapphirerapids"),
    X86("ZEN1", "AMD Zen and Zen+", "ZEN znver1", "znver1", .validated = true),
    X86("ZEN2", "AMD Zen 2", "znver2", "znver2"),
    X86("ZEN3", "AMD Zen 3", "znver3", "znver3", .validated = true),
    X86("ZEN4", "AMD Zen 4", "znver4", "znver4"),
    X86("ZEN5", "AMD Zen 5", "znver5", "znver4", .borrowed_from = "Zen 4"),
    A64("N1", "Arm Neoverse N1", "neoverse-n1 ares", "neoverse-n1"),
    A64("V2", "Arm Neoverse V2", "neoverse-v2 grace", "neoverse-v2"),
    A64("TX2", "Marvell ThunderX2", "thunderx2t99 thunderx2 vulcan", "thunderx2t99",
        .validated = true),
    A64("A64FX", "Fujitsu A64FX", "", "a64fx"),
    A64("A72", "Arm Cortex-A72", "cortex-a72", "cortex-a57", .borrowed_from = "Cortex-A57"),
    A64("TSV110", "HiSilicon TaiShan v110", "", "tsv110"),
    A64("M1", "Apple M1 (Firestorm)", "apple-m1", "apple-m1", .borrowed_from = "Neoverse V2"),
};

const struct uarch_entry *uarch_entry_at(size_t index)
{
    return index < LENGTH_OF(built_ins) ? &built_ins[index].entry : NULL;
}

const char *uarch_entry_table(const struct uarch_entry *entry)
{
    return ((const struct built_in *)entry)->table;
}

size_t uarch_entry_index(const struct uarch_entry *entry)
{
    return (size_t)((const struct built_in *)entry - built_ins);
}

static bool has_word(const char *words, const char *word)
{
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
        if (length == strlen(word) && strncasecmp(words, word, length) == 0)
            return true;
    return false;
}

const struct uarch_entry *uarch_entry_named(const char *name)
{
    const struct uarch_entry *entry;
    for (size_t i = 0; (entry = uarch_entry_at(i)); i++)
        if (strcasecmp(entry->name, name) == 0)
            return entry;
    for (size_t i = 0; (entry = uarch_entry_at(i)); i++)
        if (has_word(entry->aliases, name))
            return entry;
    return NULL;
}

int uarch_unknown_name(const char *name, struct error *error)
{
    char names[LENGTH_OF(built_ins) * 16], *end = names;
    for (size_t i = 0; i < LENGTH_OF(built_ins); i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), built_ins[i].entry.name);
    return error_set(error, "unknown architecture \"%.64s\"; the known ones are %s", name, names);
}
