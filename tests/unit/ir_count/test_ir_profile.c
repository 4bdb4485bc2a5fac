/* IR-level profiles: their tables, merging, and what is tallied from them. */
#include <stdio.h>
#include <string.h>

#include "draft/draft.h"
#include "profile/merge.h"
#include "spelling.h"
#include "tally/ir_counts.h"

/* `lines` ends with NULL. */
static int32_t add_ir_block(struct draft *draft, int32_t function, const char *const *lines)
{
    char hex[4096], *end = hex;
    for (const char *const *line = lines; *line; line++) {
        uint8_t bytes[1024];
        struct ir_instruction instruction = spelled(*line);
        end += sprintf(end, "%s", line == lines ? "" : " ");
        for (size_t i = 0, length = ir_encode(&instruction, bytes); i < length; i++)
            end += sprintf(end, "%02x", bytes[i]);
    }
    return draft_block(draft, function, hex, (const int32_t[]){NONE, NONE, NONE, NONE});
}

static void add_unit(struct draft *draft)
{
    ADD(&draft->profile.units, 0, strdup("a.c"), strdup("x86_64"), strdup("19"), strdup(""));
}

/* A block of main runs 5 times with 12 active lanes in all, and calls `other` by an alias. */
static void draft_ir(struct draft *draft, int32_t rank)
{
    int32_t thread = draft_thread(draft, draft_process(draft, draft_run(draft, rank)));
    int32_t module = draft_module(draft, "/bin/app");
    int32_t main_function = draft_function(draft, module, "main");
    add_unit(draft);
    ADD(&draft->profile.aliases, draft_function(draft, module, "other"), strdup("alias"));
    int32_t block =
        add_ir_block(draft, main_function,
                     (const char *[]){"call:llvm.masked.load v4f64 p i32=8 v4i1 v4f64 +start",
                                      "fmul v4f64 v4f64<call v4f64", "call:alias void",
                                      "call:puts i32 p", NULL});
    ADD(&draft->executions, thread, NONE, block, 5, 0, 1);
    ADD(&draft->sums, thread, NONE, block, 0, PROFILE_UNITS, 12);
}

struct opened {
    struct profile_reader *reader;
    struct tally tally;
    struct error error;
};

static int open_tally(struct opened *opened, const char *path)
{
    *opened = (struct opened){0};
    if (profile_reader_open(path, &opened->reader, &opened->error))
        fail_msg("%s", opened->error.message);
    return tally_compute(&opened->tally, opened->reader, path, &(struct filter){0}, 0,
                         &opened->error);
}

static void close_tally(struct opened *opened)
{
    tally_free(&opened->tally);
    profile_reader_close(opened->reader);
}

static void merged_ranks_share_their_units_and_add_up(void **state)
{
    (void)state;
    struct draft ranks[2] = {0};
    for (int rank = 0; rank < 2; rank++) {
        draft_ir(&ranks[rank], rank);
        draft_write(&ranks[rank]);
    }
    struct opened opened;
    const char *paths[] = {ranks[0].path, ranks[1].path};
    assert_int_equal(profile_merge(paths[0], paths, 2, &opened.error), 0);
    assert_int_equal(open_tally(&opened, paths[0]), 0);
    assert_int_equal(profile_reader_format_version(opened.reader), 3);
    assert_int_equal(opened.tally.profile->units.count, 1);
    assert_int_equal(opened.tally.profile->aliases.count, 1);
    assert_int_equal(opened.tally.total.values[COUNTER_BYTES_LOADED], 2 * 12 * 8);

    struct ir_counts counts = {0};
    assert_int_equal(ir_counts_compute(&counts, &opened.tally, &opened.error), 0);
    assert_int_equal(counts.functions[0].values[CLASSIC_FLOPS], 2 * 5 * 4);
    assert_int_equal(counts.total.values[CLASSIC_OPS], 2 * 5 * (1 + 4 + 2));
    assert_int_equal(counts.callees.count, 3);
    ARRAY_EACH (callee, &counts.callees) {
        assert_int_equal(callee->count, 10);
        assert_int_equal(callee->function, strcmp(callee->symbol, "alias") == 0 ? 1 : NONE);
    }
    ir_counts_free(&counts);
    close_tally(&opened);
    draft_free(&ranks[0]);
    draft_free(&ranks[1]);
}

static void assert_is_damaged(struct draft *draft)
{
    struct opened opened;
    draft_write(draft);
    assert_int_equal(open_tally(&opened, draft->path), -1);
    assert_non_null(strstr(opened.error.message, "holds bytes that are not an instruction"));
    close_tally(&opened);
    draft_free(draft);
}

static void code_of_the_other_level_is_damage(void **state)
{
    (void)state;
    struct draft ir = {0}, machine = {0};
    draft_ir(&ir, NONE);
    draft_block(&ir, 0, "c3", (const int32_t[]){NONE});
    assert_is_damaged(&ir);
    draft_example(&machine);
    add_ir_block(&machine, MAIN, (const char *[]){"ret void", NULL});
    assert_is_damaged(&machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_ranks_share_their_units_and_add_up),
        cmocka_unit_test(code_of_the_other_level_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
