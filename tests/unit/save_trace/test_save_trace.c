/* The saved trace is read back record by record, and compared with the stream's plain list. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <unistd.h>

#include "analysis/save_trace/save_trace.h"
#include "kit/kit.h"

/* The numbers are those of drmemtrace, written out so that the writer's own are checked. */
struct __attribute__((packed)) record {
    uint16_t type, size;
    uint64_t value;
};

struct saved {
    ARRAY(struct record) records;
    ARRAY(size_t) member_starts;
};

enum { PID = 700, MARKER = 28 };

static void read_back(const char *path, struct saved *saved)
{
    struct archive *archive = archive_read_new();
    struct archive_entry *entry;
    archive_read_support_filter_all(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_raw(archive);
    assert_int_equal(archive_read_open_filename(archive, path, 1 << 16), ARCHIVE_OK);
    while (archive_read_next_header(archive, &entry) == ARCHIVE_OK) {
        assert_true(array_push(&saved->member_starts, saved->records.count));
        for (struct record record; archive_read_data(archive, &record, sizeof record) > 0;)
            assert_true(array_push(&saved->records, record));
    }
    archive_read_free(archive);
}

/* Saves the stream once for each process. */
static struct saved save(struct kit_stream *stream, const char *ending, uint64_t chunk,
                         int processes)
{
    char folder[] = "/tmp/sonde-test-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/trace%s", folder, ending);
    struct error error;
    struct save_trace_settings settings = {.pid = PID};
    assert_int_equal(trace_file_open(path, chunk, &settings.file, &error), 0);
    while (processes--) {
        struct kit_run *run =
            kit_start(&save_trace_analysis, &(struct kit_setup){.settings = &settings});
        assert_true(kit_feed(run, stream));
        kit_stop(run);
    }
    assert_int_equal(access(path, F_OK), -1);
    assert_int_equal(trace_file_commit(settings.file, &error), 0);
    trace_file_close(settings.file);
    struct saved saved = {0};
    read_back(path, &saved);
    assert_int_equal(unlink(path) || rmdir(folder), 0);
    return saved;
}

static void saved_free(struct saved *saved)
{
    array_free(&saved->records);
    array_free(&saved->member_starts);
}

static bool is_instruction(const struct record *record)
{
    return (record->type >= 10 && record->type <= 16) || record->type == 48 || record->type == 49;
}

/* One thread's instructions, each followed by the bytes that it touches. */
struct digest {
    uint64_t hash, pending;
};

static void mix(uint64_t *hash, uint64_t value)
{
    *hash = (*hash ^ value ^ *hash >> 29) * 0x9e3779b97f4a7c15 + 1;
}

static void close_instruction(struct digest *digest, uint64_t address)
{
    mix(&digest->hash, address);
    mix(&digest->hash, digest->pending);
    digest->pending = 0;
}

static uint64_t digest_of_stream(struct kit_stream *stream, uint32_t thread)
{
    struct digest digest = {0};
    ARRAY_EACH (item, kit_items(stream)) {
        if (item->thread == thread && item->kind == ITEM_INSTRUCTION)
            close_instruction(&digest, kit_code(stream)->instructions[item->instruction].address);
        for (uint32_t i = 0;
             item->thread == thread && item->kind == ITEM_ACCESS && i < shape_size(item->shape);
             i++)
            if (kit_byte_is_active(item, i))
                mix(&digest.pending, 2 * (item->address + i) + !!(item->shape & SHAPE_STORE));
    }
    return digest.hash;
}

static uint64_t digest_of_trace(const struct saved *saved, uint32_t thread)
{
    struct digest digest = {0};
    const struct record *open = NULL;
    uint64_t tid = 0;
    ARRAY_EACH (record, &saved->records) {
        tid = record->type == 22 ? record->value : tid;
        if (tid != PID + thread)
            continue;
        if (open && (is_instruction(record) || record->type == 23))
            close_instruction(&digest, open->value);
        open = is_instruction(record) ? record : open;
        for (uint32_t i = 0; record->type <= 1 && i < record->size; i++)
            mix(&digest.pending, 2 * (record->value + i) + record->type);
    }
    return digest.hash;
}

static void test_random_streams(void **state)
{
    (void)state;
    static const char *const endings[] = {"", ".gz", ".zip", ".zst"};
    for (uint64_t seed = 0; seed < 16; seed++) {
        struct kit_stream *stream =
            kit_random(&(struct kit_recipe){seed, KIT_LARGE_ACCESSES, .length = 5000});
        struct saved saved = save(stream, endings[seed % 4], 1000, 1);
        assert_int_not_equal(digest_of_stream(stream, 0), 0);
        for (uint32_t thread = 0; thread < 8; thread++)
            assert_int_equal(digest_of_trace(&saved, thread), digest_of_stream(stream, thread));
        saved_free(&saved);
        kit_destroy(stream);
    }
}

static uint32_t add_code(struct kit_stream *stream, uint64_t address, const char *bytes,
                         enum isa_flow flow)
{
    uint32_t block = kit_block(stream, address, 1, strlen(bytes), 0, flow);
    struct trace_instruction *instruction = (struct trace_instruction *)&kit_code(stream)
                                                ->instructions[kit_instruction(stream, block, 1)];
    instruction->has_bytes = true;
    memcpy(instruction->bytes, bytes, instruction->length);
    return block;
}

/* A value of ANY is not compared. */
#define ANY 1

static void assert_records(const struct record *found, const struct record *expected, size_t count)
{
    assert_non_null(found);
    for (size_t i = 0; found && i < count; i++)
        if (found[i].type != expected[i].type || found[i].size != expected[i].size ||
            (expected[i].value != ANY && found[i].value != expected[i].value))
            fail_msg("record %zu is {%u, %u, %#lx}", i, found[i].type, found[i].size,
                     found[i].value);
}

#define ASSERT_RECORDS(found, ...)                                                                 \
    assert_records(found, (const struct record[]){__VA_ARGS__},                                    \
                   LENGTH_OF(((const struct record[]){__VA_ARGS__})))

enum { OPENING = 10 };

static void test_branches_and_encodings(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    uint32_t branch = add_code(stream, 0x100, "\x75\xfe", FLOW_BRANCH);
    uint32_t wide = add_code(stream, 0x102, "\x48\xb8\1\2\3\4\5\6\7\10", FLOW_NEXT);
    uint32_t leave = add_code(stream, 0x10c, "\xc3", FLOW_RETURN);
    kit_step(stream, branch);
    kit_cut(stream);
    kit_step(stream, branch);
    kit_step(stream, wide);
    kit_access(stream, leave, 1, 0x7000, 8);
    kit_step(stream, leave);
    kit_step(stream, branch);
    struct saved saved = save(stream, "", 99, 1);
    assert_int_equal(saved.records.count, 23);
    ASSERT_RECORDS(saved.records.items, {25, 0, 7}, {MARKER, 12, 7}, {MARKER, 9, 0x240},
                   {22, 4, PID}, {24, 4, PID}, {MARKER, 10, 64}, {MARKER, 20, 99},
                   {MARKER, 18, 4096}, {MARKER, 2, ANY}, {MARKER, 3, UINT64_MAX}, {47, 2, 0xfe75},
                   {48, 2, 0x100}, {49, 2, 0x100}, {47, 8, 0x060504030201b848}, {47, 2, 0x0807},
                   {10, 10, 0x102}, {47, 1, 0xc3}, {MARKER, 29, 0x100}, {16, 1, 0x10c},
                   {0, 8, 0x7000}, {13, 2, 0x100}, {23, 4, PID}, {26, 0, 0});
    saved_free(&saved);
    kit_destroy(stream);
}

static void copy_one_byte(struct kit_stream *stream, uint32_t rep, uint64_t offset)
{
    kit_access(stream, rep, 1, 0x7000 + offset, 1);
    kit_access(stream, rep, 1, 0x8000 + offset, 1 | SHAPE_STORE);
}

static void test_an_interrupted_rep_counts_once(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    uint32_t rep = add_code(stream, 0x100, "\xf3\xa4", FLOW_NEXT);
    uint32_t handler = add_code(stream, 0x200, "\x0f\x05", FLOW_SYSTEM);
    copy_one_byte(stream, rep, 0);
    copy_one_byte(stream, rep, 1);
    kit_cut(stream);
    kit_transfer(stream, TRANSFER_SIGNAL, TRACE_NONE, 0);
    kit_step(stream, handler);
    kit_transfer(stream, TRANSFER_SIGNAL_RETURN, TRACE_NONE, 0);
    copy_one_byte(stream, rep, 2);
    kit_step(stream, rep);
    kit_step(stream, rep);
    struct saved saved = save(stream, "", 99, 1);
    ASSERT_RECORDS(saved.records.items + OPENING, {47, 2, 0xa4f3}, {10, 2, 0x100}, {0, 1, 0x7000},
                   {1, 1, 0x8000}, {29, 2, 0x100}, {0, 1, 0x7001}, {1, 1, 0x8001},
                   {MARKER, 0, 0x100}, {47, 2, 0x050f}, {10, 2, 0x200}, {MARKER, 1, 0x202},
                   {29, 2, 0x100}, {0, 1, 0x7002}, {1, 1, 0x8002}, {10, 2, 0x100}, {23, 4, PID});
    saved_free(&saved);
    kit_destroy(stream);
}

static void test_faults_and_rewritten_code(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    uint32_t old = add_code(stream, 0x100, "\x90", FLOW_NEXT),
             new = add_code(stream, 0x100, "\x50", FLOW_NEXT);
    kit_step(stream, old);
    kit_step(stream, new);
    kit_step(stream, old);
    kit_access(stream, new, 1, 0, 8 | SHAPE_STORE);
    struct saved saved = save(stream, "", 99, 1);
    ASSERT_RECORDS(saved.records.items + OPENING, {47, 1, 0x90}, {10, 1, 0x100}, {47, 1, 0x50},
                   {10, 1, 0x100}, {47, 1, 0x90}, {10, 1, 0x100}, {MARKER, 41, ANY}, {23, 4, PID});
    saved_free(&saved);
    kit_destroy(stream);
}

static void test_chunks_and_processes(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    uint32_t nop = add_code(stream, 0x100, "\x90", FLOW_NEXT);
    for (int i = 0; i < 3; i++)
        kit_step(stream, nop);
    struct saved saved = save(stream, ".zip", 2, 2);
    assert_int_equal(saved.member_starts.count, 3);
    assert_memory_equal(saved.member_starts.items, ((size_t[]){0, OPENING + 4}),
                        2 * sizeof(size_t));
    /* The opening has seven markers. The second process is an exec, and gets ids of its own. */
    ASSERT_RECORDS(saved.records.items + OPENING, {47, 1, 0x90}, {10, 1, 0x100}, {10, 1, 0x100},
                   {MARKER, 21, 0}, {MARKER, 22, 7 + 3}, {MARKER, 2, ANY}, {MARKER, 3, ANY},
                   {47, 1, 0x90}, {10, 1, 0x100}, {23, 4, PID}, {22, 4, (1 << 22) + 3},
                   {24, 4, (1 << 22) + 2}, {MARKER, 2, ANY}, {MARKER, 3, ANY}, {47, 1, 0x90},
                   {10, 1, 0x100}, {MARKER, 21, ANY}, {MARKER, 22, 10 + 6});
    saved_free(&saved);
    kit_destroy(stream);
}

static void test_failures(void **state)
{
    (void)state;
    struct trace_file *file;
    struct error error;
    assert_int_equal(trace_file_open("/no/such/folder/trace.gz", 1, &file, &error), -1);
    assert_non_null(strstr(error.message, "/no/such/folder/trace.gz"));
    trace_file_close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_streams),
        cmocka_unit_test(test_branches_and_encodings),
        cmocka_unit_test(test_an_interrupted_rep_counts_once),
        cmocka_unit_test(test_faults_and_rewritten_code),
        cmocka_unit_test(test_chunks_and_processes),
        cmocka_unit_test(test_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
