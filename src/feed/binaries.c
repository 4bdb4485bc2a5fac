#include "feed/binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "feed/feed.h"

static bool get_loaded(Elf *elf, size_t index, GElf_Phdr *segment)
{
    return gelf_getphdr(elf, (int)index, segment) && segment->p_type == PT_LOAD;
}

static uint64_t lowest_address(Elf *elf, size_t segment_count)
{
    uint64_t lowest = UINT64_MAX;
    GElf_Phdr segment;
    for (size_t i = 0; i < segment_count; i++)
        if (get_loaded(elf, i, &segment) && segment.p_vaddr < lowest)
            lowest = segment.p_vaddr;
    return lowest;
}

static bool overlaps(const struct binary_code *a, const struct binary_code *b)
{
    return a->binary != b->binary && a->address < b->address + b->size &&
           b->address < a->address + a->size;
}

static int add_code(struct binaries *binaries, struct binary *binary, struct binary_code code,
                    struct error *error)
{
    if (code.address + code.size < code.address)
        return error_set(error, "%s does not fit in memory at that load address", binary->path);
    ARRAY_EACH (other, &binaries->code)
        if (overlaps(other, &code) && !binary->may_be_elsewhere &&
            !binaries->all.items[other->binary].may_be_elsewhere)
            return error_set(error,
                             "%s and %s are both at 0x%" PRIx64 "; give each its load address",
                             binaries->all.items[other->binary].path, binary->path, code.address);
    if (code.address < binary->start)
        binary->start = code.address;
    if (code.address + code.size > binary->end)
        binary->end = code.address + code.size;
    return array_push(&binaries->code, code) ? 0 : error_no_memory(error);
}

static int add_segments(struct binaries *binaries, struct binary *binary, uint64_t load_address,
                        struct error *error)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    size_t count, file_size;
    const uint8_t *file = binary->elf ? (uint8_t *)elf_rawfile(binary->elf, &file_size) : NULL;
    if (!file || !gelf_getehdr(binary->elf, &header) || elf_getphdrnum(binary->elf, &count))
        return error_set(error, "%s is not an ELF file", binary->path);
    binary->is_x86_64 = header.e_machine == EM_X86_64;
    binary->may_be_elsewhere = header.e_type == ET_DYN && load_address == FEED_AS_LINKED;
    uint64_t lowest = lowest_address(binary->elf, count);
    binary->lowest_page = lowest - lowest % BINARY_PAGE;
    /* A program with fixed addresses cannot be at 0, so that means that it has not moved. */
    bool has_moved = load_address != FEED_AS_LINKED && load_address != lowest &&
                     (load_address || header.e_type != ET_EXEC);
    uint64_t bias = has_moved ? load_address - binary->lowest_page : 0;
    for (size_t i = 0; i < count; i++) {
        if (!get_loaded(binary->elf, i, &segment) || !(segment.p_flags & PF_X) ||
            !segment.p_filesz || segment.p_offset > file_size ||
            segment.p_filesz > file_size - segment.p_offset)
            continue;
        struct binary_code code = {segment.p_vaddr + bias, segment.p_filesz, segment.p_offset,
                                   file + segment.p_offset, binaries->all.count};
        if (add_code(binaries, binary, code, error))
            return -1;
    }
    if (!binary->end)
        return error_set(error, "%s has no code; give the program or library itself", binary->path);
    return 0;
}

/* Takes over `fd`. */
static int add_module(struct binaries *binaries, struct binary *binary, struct modules *modules,
                      int fd, struct error *error)
{
    int module = modules_add(modules, fd, error);
    if (module < 0)
        return -1;
    if (module == ANONYMOUS_MODULE)
        return error_set(error, "cannot read the symbols of %s", binary->path);
    binary->module = module;
    return array_push(&binaries->all, *binary) ? 0 : error_no_memory(error);
}

int binaries_add(struct binaries *binaries, struct modules *modules, const char *path,
                 uint64_t load_address, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_system(error, errno, "cannot open %s", path);
    elf_version(EV_CURRENT);
    struct binary binary = {
        .path = strdup(path), .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL), .start = UINT64_MAX};
    size_t old_count = binaries->code.count;
    if (binary.path ? add_segments(binaries, &binary, load_address, error) : error_no_memory(error))
        close(fd);
    else if (add_module(binaries, &binary, modules, fd, error) == 0)
        return 0;
    binaries->code.count = old_count;
    elf_end(binary.elf);
    free(binary.path);
    return -1;
}

void binaries_free(struct binaries *binaries)
{
    ARRAY_EACH (binary, &binaries->all) {
        elf_end(binary->elf);
        free(binary->path);
    }
    array_free(&binaries->all);
    array_free(&binaries->code);
}

const struct binary_code *binaries_code_at(const struct binaries *binaries, size_t binary,
                                           uint64_t address)
{
    const struct binary_code *doubtful = NULL;
    ARRAY_EACH (code, &binaries->code) {
        if (address - code->address >= code->size ||
            (binary != ANY_BINARY && binary != code->binary))
            continue;
        if (!binaries->all.items[code->binary].may_be_elsewhere)
            return code;
        doubtful = doubtful ? doubtful : code;
    }
    return doubtful;
}

struct place binaries_place(const struct binaries *binaries, uint64_t address)
{
    const struct binary_code *code = binaries_code_at(binaries, ANY_BINARY, address);
    if (!code)
        return (struct place){ANONYMOUS_MODULE, address};
    return (struct place){binaries->all.items[code->binary].module,
                          address - code->address + code->offset};
}
