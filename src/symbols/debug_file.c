#include "symbols/debug_file.h"

#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct proof {
    const char *build_id; /* empty if unknown */
    bool has_checksum;
    uint32_t checksum;
};

static bool has_checksum(const struct elf_file *file, uint32_t expected)
{
    uint8_t chunk[1 << 14];
    uint32_t checksum = 0;
    for (uint64_t done = 0; done < file->size; done += sizeof chunk) {
        size_t size = file->size - done < sizeof chunk ? file->size - done : sizeof chunk;
        if (!elf_file_read(file, done, chunk, size))
            return false;
        checksum = libdeflate_crc32(checksum, chunk, size);
    }
    return checksum == expected;
}

static bool belongs(const struct elf_file *candidate, const struct proof *proof)
{
    /* A link may name the stripped file itself, with the real one under .debug/. */
    if (elf_file_section(candidate, ".gnu_debuglink") && elf_file_section(candidate, ".text") &&
        !elf_file_section(candidate, ".debug_info"))
        return false;
    if (proof->build_id[0] && candidate->build_id[0])
        return strcmp(proof->build_id, candidate->build_id) == 0;
    return proof->has_checksum && has_checksum(candidate, proof->checksum);
}

__attribute__((format(printf, 3, 4))) static bool
try_path(struct debug_file *found, const struct proof *proof, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(found->path, sizeof found->path, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof found->path || !elf_file_open_path(&found->elf, found->path))
        return false;
    if (belongs(&found->elf, proof))
        return true;
    elf_file_close(&found->elf);
    return false;
}

static bool try_build_id(struct debug_file *found, const struct proof *proof, const char *root)
{
    const char *id = proof->build_id;
    return id[0] && try_path(found, proof, "%s/.build-id/%.2s/%s.debug", root, id, id + 2);
}

/* Links are relative to where the file really is. If it was deleted, `path` has to do. */
static void find_folder(const char *path, char folder[PATH_MAX])
{
    if (!realpath(path, folder))
        snprintf(folder, PATH_MAX, "%s", path);
    char *slash = strrchr(folder, '/');
    if (slash)
        *slash = '\0';
    else
        snprintf(folder, PATH_MAX, ".");
}

/* Both kinds of link are a file name followed by a proof. */
static const char *read_link(const struct elf_file *file, const char *section, size_t *size)
{
    const Elf_Data *data = elf_section_data(elf_file_section(file, section));
    if (!data || !memchr(data->d_buf, '\0', data->d_size))
        return NULL;
    *size = data->d_size;
    return data->d_buf;
}

bool debug_file_find(const struct elf_file *file, const char *path, const char *root,
                     struct debug_file *found)
{
    struct proof proof = {.build_id = file->build_id};
    if (try_build_id(found, &proof, root))
        return true;
    size_t size;
    const char *name = read_link(file, ".gnu_debuglink", &size);
    if (!name || size <= sizeof proof.checksum)
        return false;
    memcpy(&proof.checksum, name + size - sizeof proof.checksum, sizeof proof.checksum);
    proof.has_checksum = true;
    char folder[PATH_MAX];
    find_folder(path, folder);
    return try_path(found, &proof, "%s/%s", folder, name) ||
           try_path(found, &proof, "%s/.debug/%s", folder, name) ||
           try_path(found, &proof, "%s/%s/%s", root, folder, name);
}

bool debug_file_find_common(const struct elf_file *file, const char *path, const char *root,
                            struct debug_file *found)
{
    size_t size;
    const char *name = read_link(file, ".gnu_debugaltlink", &size);
    if (!name)
        return false;
    char build_id[BUILD_ID_TEXT_SIZE], folder[PATH_MAX];
    size_t name_size = strlen(name) + 1;
    format_build_id((const uint8_t *)name + name_size, size - name_size, build_id);
    struct proof proof = {.build_id = build_id};
    find_folder(path, folder);
    return try_path(found, &proof, "%s/%s", name[0] == '/' ? "" : folder, name) ||
           try_build_id(found, &proof, root);
}
