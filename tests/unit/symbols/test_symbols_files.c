/* Where symbols and debug information come from. */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "fixture.h"

/* `original` is the build that still has its symbols, for nm. */
static void assert_full_detail(const struct fixture *fixture, const char *original)
{
    uint64_t address = address_in(original, "in_inner");
    assert_function(function_at(fixture, address), "host", "first.c", "host");
    struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
    assert_int_equal(frames_at(fixture, address, frames), 3);
    assert_place(frames[0].file, frames[0].line, "first.c", "inner_body");
    assert_place(frames[1].file, frames[1].line, "first.c", "inner_call");
    assert_place(frames[2].file, frames[2].line, "first.c", "outer_call");
    assert_string_equal(frames[0].inlined, "inner");
    assert_string_equal(frames[1].inlined, "outer");
    assert_int_not_equal(frames_at(fixture, address_in(original, "second"), frames), 0);
    assert_string_equal(basename(frames[0].file), "second.c");
}

static void every_kind_of_build_gives_full_detail(void **state)
{
    (void)state;
    static const char *const builds[] = {"pie",   "fixed",    "static", "shared", "lto",
                                         "split", "clang",    "clang4", "mixed",  "collected",
                                         "zlib",  "zlib_gnu", "zstd",   "dwz",    "bulky"};
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        struct fixture fixture = fixture_open(builds[i]);
        assert_full_detail(&fixture, builds[i]);
        fixture_close(&fixture);
    }
}

static void discarded_code_lends_no_lines(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("collected");
    uint32_t filler = marked_line("first.c", "filler");
    for (uint64_t address = 0; address < 0x4000; address++) {
        struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
        if (frames_at(&fixture, address, frames) == 0)
            continue;
        assert_false(frames[0].line == filler && strstr(frames[0].file, "first.c"));
        assert_false(frames[0].inlined && strcmp(frames[0].inlined, "filler") == 0);
    }
    fixture_close(&fixture);
}

static int enter_scratch_folder(void **state)
{
    char *folder = *state = strdup(FIXTURES "/scratch-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_scratch_folder(void **state)
{
    char command[2048];
    snprintf(command, sizeof command, "rm -r '%s'", (char *)*state);
    free(*state);
    return chdir(FIXTURES) || system(command);
}

static void install(const char *fixture, const char *target)
{
    char command[4096];
    snprintf(command, sizeof command, "install -D '../%s' \"%s\"", fixture, target);
    assert_int_equal(system(command), 0);
}

static bool finds_debug_file(const char *original)
{
    struct error error;
    struct fixture fixture = fixture_open_path("program");
    symbols_set_debug_root(fixture.symbols, "root");
    assert_int_equal(symbols_load(fixture.symbols, &error), 0);
    bool found = symbols_has_lines(fixture.symbols);
    assert_int_equal(symbols_has_names(fixture.symbols), found);
    if (found)
        assert_full_detail(&fixture, original);
    fixture_close(&fixture);
    return found;
}

static void debug_files_are_found_and_verified(void **state)
{
    (void)state;
    static const char *const places[] = {"root/.build-id/01/23456789abcdef.debug",
                                         "root$(pwd -P)/pie.debug", ".debug/pie.debug",
                                         "pie.debug"};
    install("pie.linked", "program");
    for (size_t i = 0; i < LENGTH_OF(places); i++) {
        install("pie.debug", places[i]);
        assert_true(finds_debug_file("pie"));
        install("stale.debug", places[i]);
        assert_false(finds_debug_file("pie"));
    }
    install("pie.linked", "pie.debug"); /* the right build id, but nothing in it */
    install("pie.debug", ".debug/pie.debug");
    assert_true(finds_debug_file("pie"));
}

static void the_checksum_decides_without_a_build_id(void **state)
{
    (void)state;
    install("no_id.linked", "program");
    install("no_id.debug", "no_id.debug");
    assert_true(finds_debug_file("no_id"));
    assert_int_equal(system("echo >> no_id.debug"), 0);
    assert_false(finds_debug_file("no_id"));
}

static void a_wrong_dwz_file_is_left_alone(void **state)
{
    (void)state;
    install("dwz", "program");
    install("stale.debug", "dwz.common");
    struct fixture fixture = fixture_open_path("program");
    struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
    assert_int_equal(frames_at(&fixture, address_in("dwz", "in_inner"), frames), 3);
    assert_string_equal(frames[0].inlined, "?");
    fixture_close(&fixture);
}

static void deleted_and_truncated_files_still_answer(void **state)
{
    (void)state;
    struct error error;
    install("pie", "program");
    struct fixture fixture = fixture_open_path("program");
    int writer = open("program", O_WRONLY | O_CLOEXEC);
    assert_int_equal(unlink("program"), 0);
    assert_int_equal(symbols_load(fixture.symbols, &error), 0);
    assert_int_equal(ftruncate(writer, 0), 0);
    assert_full_detail(&fixture, "pie");
    close(writer);
    fixture_close(&fixture);
}

static void headers_give_build_id_and_offsets(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("pie");
    assert_string_equal(symbols_build_id(fixture.symbols), "0123456789abcdef");
    fixture_close(&fixture);

    fixture = fixture_open("layout");
    uint64_t offset, address;
    uint8_t opcode;
    assert_null(symbols_build_id(fixture.symbols));
    assert_true(symbols_offset_of_address(fixture.symbols, 0x1016f, &offset));
    assert_int_equal(pread(fixture.fd, &opcode, 1, (off_t)offset), 1);
    assert_int_equal(opcode, 0x90);
    assert_true(symbols_address_of_offset(fixture.symbols, offset, &address));
    assert_int_equal(address, 0x1016f);
    assert_false(symbols_offset_of_address(fixture.symbols, 0x10170, &offset));
    assert_false(symbols_address_of_offset(fixture.symbols, 1 << 30, &address));
    fixture_close(&fixture);
}

static void section_headers_are_not_needed(void **state)
{
    (void)state;
    struct bytes bytes = fixture_bytes("shared_stripped");
    Elf64_Ehdr *header = (Elf64_Ehdr *)bytes.data;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    struct fixture fixture = fixture_open_bytes(bytes, "bare");
    assert_non_null(symbols_build_id(fixture.symbols));
    static const char *const exported[] = {"host", "checked", "second", "namesake", "main"};
    for (size_t i = 0; i < LENGTH_OF(exported); i++)
        assert_string_equal(function_at(&fixture, address_in("shared", exported[i])).name,
                            exported[i]);
    uint64_t twin = address_in("shared", "twin*");
    assert_int_equal(function_at(&fixture, twin + 5).start, twin);
    fixture_close(&fixture);
    free(bytes.data);
}

static void the_vdso_has_names(void **state)
{
    (void)state;
    Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header) {
        skip();
        return;
    }
    struct bytes bytes = {(uint8_t *)header,
                          header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)};
    struct fixture fixture = fixture_open_bytes(bytes, "[vdso]");
    struct definitions found = find_symbol(&fixture, "__vdso_clock_gettime");
    assert_int_equal(found.count, 1);
    assert_string_equal(function_at(&fixture, found.items[0].address).name, "clock_gettime");
    assert_string_equal(function_at(&fixture, 1).name, "[vdso]+0x0");
    fixture_close(&fixture);
}

#define in_scratch_folder(test)                                                                    \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, remove_scratch_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_build_gives_full_detail),
        cmocka_unit_test(discarded_code_lends_no_lines),
        in_scratch_folder(debug_files_are_found_and_verified),
        in_scratch_folder(the_checksum_decides_without_a_build_id),
        in_scratch_folder(a_wrong_dwz_file_is_left_alone),
        in_scratch_folder(deleted_and_truncated_files_still_answer),
        cmocka_unit_test(headers_give_build_id_and_offsets),
        cmocka_unit_test(section_headers_are_not_needed),
        cmocka_unit_test(the_vdso_has_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
