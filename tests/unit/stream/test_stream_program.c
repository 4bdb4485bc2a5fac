#include <errno.h>
#include <stddef.h>

#include "../base/support.h"
#include "stream/program.h"

struct image {
    Elf64_Ehdr file;
    Elf64_Phdr segments[2];
    char interpreter[8];
};

static struct program program;

/* Without a loader, the second segment is left out. */
static struct image small_program(bool has_loader)
{
    return (struct image){
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_DYN,
         .e_machine = EM_X86_64,
         .e_phoff = offsetof(struct image, segments),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = has_loader ? 2 : 1},
        {{.p_type = PT_LOAD, .p_filesz = sizeof(struct image), .p_memsz = sizeof(struct image)},
         {.p_type = PT_INTERP, .p_offset = offsetof(struct image, interpreter), .p_filesz = 8}},
        "./ld.so"};
}

static void install(const char *path, const void *bytes, size_t size)
{
    write_file(path, bytes, size);
    assert_int_equal(chmod(path, 0755), 0);
}

static void install_program(const char *path, bool has_loader)
{
    struct image image = small_program(has_loader);
    install(path, &image, sizeof image);
}

/* Whatever the answer, no other descriptor stays open. */
static bool opens(const char *path)
{
    int descriptors = count_entries("/proc/self/fd");
    bool is_open = program_open(path, &program);
    assert_int_equal(is_open ? close(program.fd) : !program.cause, 0);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    return is_open;
}

static bool script_opens(const char *text)
{
    install("script", text, strlen(text));
    return opens("script");
}

static void assert_words(const char *expected)
{
    char joined[1024] = "";
    for (int i = 0, length = 0; i < program.word_count; i++)
        length += snprintf(joined + length, sizeof joined - length, "[%s]", program.words[i]);
    assert_string_equal(joined, expected);
}

TEST(a_fault_in_the_loader_is_blamed_on_it)
{
    install_program("app", true);
    assert_false(opens("app"));
    assert_int_equal(program.cause, ENOENT);
    assert_string_equal(program.culprit, "./ld.so");
    install("ld.so", "text", 4);
    assert_false(opens("app"));
    assert_int_equal(program.cause, ELIBBAD);
    install_program("ld.so", false);
    assert_true(opens("app"));
    assert_words("");
}

TEST(a_script_line_is_split_as_the_kernel_does)
{
    install_program("sh", false);
    assert_true(script_opens("#!sh"));
    assert_words("[sh][script]");
    assert_true(script_opens("#! \tsh \t\n-x\n"));
    assert_words("[sh][script]");
    assert_true(script_opens("#!sh  -a  -b \n"));
    assert_words("[sh][-a  -b][script]");
    assert_false(script_opens("#! \n"));
    assert_int_equal(program.cause, ENOEXEC);
    assert_false(script_opens("\xef\xbb\xbf#!sh\n"));
    assert_non_null(strstr(program.problem, "byte-order mark"));
}

TEST(a_long_argument_is_cut_but_a_long_name_refused)
{
    char line[400] = "#!sh ";
    install_program("sh", false);
    memset(line + 5, 'x', 300);
    assert_true(script_opens(line));
    assert_int_equal(strlen(program.words[1]), PROGRAM_SCRIPT_LINE_BYTES - 1 - strlen("#!sh "));
    line[4] = 'x';
    assert_false(script_opens(line));
    assert_int_equal(program.cause, ENOEXEC);
}

TEST(scripts_nest_five_deep)
{
    install_program("0", false);
    for (int depth = 1; depth <= 6; depth++) {
        char name[] = {(char)('0' + depth), '\0'};
        char line[] = {'#', '!', (char)('0' + depth - 1), ' ', (char)('a' + depth - 1)};
        install(name, line, sizeof line);
    }
    assert_true(opens("5"));
    assert_words("[0][a][1][b][2][c][3][d][4][e][5]");
    assert_false(opens("6"));
    assert_int_equal(program.cause, ELOOP);
}

TEST(a_program_cut_anywhere_is_refused)
{
    struct image image = small_program(false);
    for (size_t size = SELFMAG; size < sizeof image; size++) {
        install("app", &image, size);
        assert_false(opens("app"));
        assert_non_null(strstr(program.problem, "cut off"));
    }
}

/* What the engine's loader relies on. */
static void assert_loadable(const struct elf_headers *headers, uint64_t file_bytes)
{
    int loads = 0;
    assert_int_equal(headers->file.e_machine, EM_X86_64);
    for (int i = 0; i < headers->file.e_phnum; i++) {
        const Elf64_Phdr *segment = &headers->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        loads++;
        assert_true(segment->p_filesz <= segment->p_memsz);
        assert_true(segment->p_vaddr + segment->p_memsz >= segment->p_vaddr);
        if (segment->p_filesz) {
            assert_true(segment->p_offset <= file_bytes &&
                        segment->p_filesz <= file_bytes - segment->p_offset);
            assert_int_equal(segment->p_offset % 4096, segment->p_vaddr % 4096);
        }
    }
    assert_true(loads > 0);
}

TEST(a_damaged_program_is_refused_or_still_loadable)
{
    enum { ROUNDS = 2000 };
    uint64_t seed = 1;
    int accepted = 0;
    install_program("ld.so", false);
    for (int round = 0; round < ROUNDS; round++) {
        struct image image = small_program(true);
        for (int i = 0; i <= round % 3; i++) {
            uint8_t *byte = (uint8_t *)&image + random_below(&seed, sizeof image);
            *byte = round % 2 ? UINT8_MAX : random_below(&seed, 256);
        }
        install("app", &image, sizeof image);
        if (opens("app")) {
            assert_loadable(&program.headers, sizeof image);
            accepted++;
        }
    }
    assert_in_range(accepted, 1, ROUNDS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_fault_in_the_loader_is_blamed_on_it),
        IN_SCRATCH(a_script_line_is_split_as_the_kernel_does),
        IN_SCRATCH(a_long_argument_is_cut_but_a_long_name_refused),
        IN_SCRATCH(scripts_nest_five_deep),
        IN_SCRATCH(a_program_cut_anywhere_is_refused),
        IN_SCRATCH(a_damaged_program_is_refused_or_still_loadable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
