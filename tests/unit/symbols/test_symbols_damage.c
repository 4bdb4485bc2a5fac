/* Damage may cost detail, but every answer must keep its promises. SONDE_DAMAGE_ROUNDS asks for a
 * longer search. */
#include <elf.h>
#include <string.h>

#include "fixture.h"

static const char *const builds[] = {
    "pie", "clang", "zlib", "zstd",       "shared_stripped", "solver",
    "lto", "split", "dwz",  "pie.linked", "grid_gcc",        "parallel_clang_O2_g"};

static void question(struct bytes bytes)
{
    struct fixture fixture = fixture_open_bytes(bytes, FIXTURES "/damaged");
    for (uint64_t address = 0x1000; fixture.symbols && address < 0x2800; address += 29) {
        struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
        struct symbols_function function = function_at(&fixture, address);
        assert_true(strlen(function.name) < bytes.size);
        struct symbols_data data;
        struct error error;
        assert_int_equal(symbols_data_at(fixture.symbols, 4 * address, &data, &error), 0);
        assert_true(strlen(data.name ?: "") < bytes.size);
        for (int i = frames_at(&fixture, address, frames); i-- > 0;)
            assert_true(strlen(frames[i].file) < 1 << 20);
    }
    if (fixture.symbols) {
        find_symbol(&fixture, "main");
        find_function(&fixture, "*e*");
    }
    fixture_close(&fixture);
}

/* Picks the headers or a section, so that small but vital parts get their share. */
static struct bytes pick_part(struct bytes original, uint8_t *copy, uint64_t *seed)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)original.data;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(original.data + header->e_shoff);
    const Elf64_Shdr *section = &sections[next_random(seed) % header->e_shnum];
    if (next_random(seed) % 8 == 0)
        return (struct bytes){copy, header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr)};
    if (next_random(seed) % 8 == 0 || section->sh_type == SHT_NOBITS || section->sh_size == 0)
        return (struct bytes){copy + header->e_shoff, header->e_shnum * sizeof *sections};
    return (struct bytes){copy + section->sh_offset, section->sh_size};
}

static void corrupt(struct bytes original, uint8_t *copy, uint64_t seed)
{
    memcpy(copy, original.data, original.size);
    for (int parts = 0; parts < 3; parts++) {
        struct bytes part = pick_part(original, copy, &seed);
        for (uint64_t flips = 1 + next_random(&seed) % 8; flips > 0; flips--)
            part.data[next_random(&seed) % part.size] = next_random(&seed);
    }
}

static void corrupted_files_do_no_harm(void **state)
{
    (void)state;
    const char *asked = getenv("SONDE_DAMAGE_ROUNDS");
    uint64_t rounds = asked ? strtoull(asked, NULL, 10) : 100;
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        struct bytes original = fixture_bytes(builds[i]), copy = fixture_bytes(builds[i]);
        for (uint64_t seed = 0; seed < rounds; seed++) {
            corrupt(original, copy.data, seed);
            question(copy);
        }
        free(original.data);
        free(copy.data);
    }
}

static void truncated_files_do_no_harm(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        struct bytes whole = fixture_bytes(builds[i]);
        for (int round = 0; round < 20; round++)
            question((struct bytes){whole.data, next_random(&seed) % whole.size});
        free(whole.data);
    }
}

static void other_files_are_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"", "\177ELF", "#!/bin/sh\n", "!<arch>\n"};
    for (size_t i = 0; i < LENGTH_OF(texts); i++) {
        struct bytes bytes = {(uint8_t *)texts[i], strlen(texts[i])};
        struct fixture fixture = fixture_open_bytes(bytes, "text");
        assert_null(fixture.symbols);
        fixture_close(&fixture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(corrupted_files_do_no_harm),
        cmocka_unit_test(truncated_files_do_no_harm),
        cmocka_unit_test(other_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
