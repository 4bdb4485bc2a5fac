/* The indexed look-ups against exhaustive searches. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "fixture.h"
#include "symbols/range_map.h"

static const struct range *search_ranges(const struct range ranges[], size_t count,
                                         uint64_t address)
{
    const struct range *best = NULL;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].start <= address && address < ranges[i].end &&
            (!best || ranges[i].start >= best->start))
            best = &ranges[i];
    return best;
}

static void range_maps_agree_with_a_search(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct range ranges[12];
        struct range_map map = {0};
        size_t count = next_random(&seed) % LENGTH_OF(ranges);
        for (size_t i = 0; i < count; i++) {
            uint64_t start = next_random(&seed) % 40;
            ranges[i] = (struct range){start, start + next_random(&seed) % 20, i};
            assert_true(range_map_add(&map, start, ranges[i].end, i));
        }
        assert_true(range_map_finish(&map));
        for (uint64_t address = 0; address < 64; address++) {
            struct range found;
            const struct range *expected = search_ranges(ranges, count, address);
            assert_int_equal(range_map_find(&map, address, &found), expected != NULL);
            assert_in_range(address, found.start, found.end - 1);
            assert_true(!expected || found.value == expected->value);
        }
        range_map_free(&map);
    }
}

struct search {
    uint64_t address;
    Dwarf_Files *files;
    struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
    int count;
};

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

/* Visits every entry, and adds the calls around the address from the inside out. */
static void search_calls(struct search *search, Dwarf_Die *die)
{
    Dwarf_Die child;
    for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
        search_calls(search, &child);
    if (dwarf_tag(die) != DW_TAG_inlined_subroutine || dwarf_haspc(die, search->address) != 1 ||
        strstr(dwarf_diename(die), "omp_outlined"))
        return;
    search->frames[search->count - 1].inlined = dwarf_diename(die);
    search->frames[search->count++] = (struct symbols_frame){
        .file = dwarf_filesrc(search->files, number_of(die, DW_AT_call_file), NULL, NULL),
        .line = number_of(die, DW_AT_call_line),
    };
}

static void search_frames(struct search *search, Dwarf *dwarf)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        int line;
        if (dwarf_haspc(&die, search->address) != 1)
            continue;
        Dwarf_Line *row = dwarf_getsrc_die(&die, search->address);
        if (dwarf_lineno(row, &line) != 0 || line == 0)
            return;
        search->frames[search->count++] =
            (struct symbols_frame){.file = dwarf_linesrc(row, NULL, NULL), .line = line};
        assert_int_equal(dwarf_getsrcfiles(&die, &search->files, NULL), 0);
        search_calls(search, &die);
        return;
    }
}

static void assert_same_frame(const struct symbols_frame *found, const struct symbols_frame *twin)
{
    assert_int_equal(found->line, twin->line);
    assert_string_equal(basename(found->file), basename(twin->file));
    assert_int_equal(found->file[0], '/');
    /* Ours has scope and parameters too, and may spell template arguments otherwise. */
    if (twin->inlined && !strstr(twin->inlined, "basic_string"))
        assert_non_null(memmem(found->inlined, strlen(found->inlined), twin->inlined,
                               strcspn(twin->inlined, "< ")));
}

static void compare_frames(const char *build, uint64_t *seed)
{
    struct fixture fixture = fixture_open(build);
    Dwarf *dwarf = dwarf_begin(fixture.fd, DWARF_C_READ);
    uint64_t start = address_in(build, "_init"), end = address_in(build, "_fini");
    int inlined = 0;
    for (int i = 0; i < 200; i++) {
        struct search twin = {.address = start + next_random(seed) % (end - start)};
        struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
        search_frames(&twin, dwarf);
        assert_int_equal(frames_at(&fixture, twin.address, frames), twin.count);
        for (int k = 0; k < twin.count; k++)
            assert_same_frame(&frames[k], &twin.frames[k]);
        inlined += twin.count > 1;
    }
    assert_true(inlined > 50);
    dwarf_end(dwarf);
    fixture_close(&fixture);
}

static void frames_agree_with_a_search(void **state)
{
    (void)state;
    static const char *const builds[] = {"pie", "fixed", "mixed", "grid_gcc", "grid_clang"};
    uint64_t seed = 2;
    for (size_t i = 0; i < LENGTH_OF(builds); i++)
        compare_frames(builds[i], &seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(range_maps_agree_with_a_search),
        cmocka_unit_test(frames_agree_with_a_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
