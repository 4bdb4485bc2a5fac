#include "sample.h"

#include <inttypes.h>
#include <sqlite3.h>

#include "../base/support.h"
#include "profile/reader.h"
#include "profile/writer.h"

enum { NONE = PROFILE_NONE };

#define ATTACH(array, fixed) ((array).items = (fixed), (array).count = LENGTH_OF(fixed))

static void attach_arrays(struct sample *sample)
{
    struct profile *profile = &sample->profile;
    ATTACH(sample->runs[0].command, sample->command);
    ATTACH(sample->runs[0].options, sample->options);
    ATTACH(sample->runs[0].notes, sample->notes);
    ATTACH(sample->runs[0].caches, sample->caches);
    ATTACH(profile->runs, sample->runs);
    ATTACH(profile->processes, sample->processes);
    ATTACH(profile->threads, sample->threads);
    ATTACH(profile->regions, sample->regions);
    ATTACH(profile->region_entries, sample->region_entries);
    ATTACH(profile->modules, sample->modules);
    ATTACH(profile->files, sample->files);
    ATTACH(profile->functions, sample->functions);
    ATTACH(profile->locations, sample->locations);
    ATTACH(profile->blocks, sample->blocks);
}

void sample_fill(struct sample *sample, int32_t rank)
{
    *sample = (struct sample){
        .runs = {{.rank = rank,
                  .sonde_version = "0.1.0",
                  .directory = "/home/ada",
                  .started = 1700000000,
                  .wall_seconds = 0.1,
                  .instructions_left_out = UINT64_MAX - 1,
                  .host_name = "node7",
                  .cpu_model = "Example CPU",
                  .cpu_count = 64}},
        .command = {"./app", "", "'); DROP TABLE runs; --\n\xff"},
        .options = {"007"},
        .notes = {"A child outlived the program."},
        .caches = {{1, "data", 32768, 64, 8, 2}, {3, "unified", 1ULL << 33, 128, 0, 16}},
        .processes = {{0, NONE, 100, "/bin/app", PROFILE_EXITED, 3},
                      {0, 0, 101, "/bin/child", PROFILE_KILLED, 9}},
        .threads = {{0, 100}, {0, 102}, {1, 101}},
        .regions = {{NONE, "solve"}, {0, "halo"}},
        .region_entries = {{0, 0, 1}, {1, 1, 40}},
        .modules = {{"/bin/app", "ab12", true, true}, {"[anonymous]", NULL, false, false}},
        .files = {{"/src/app.c", 900, 1600000000}, {"/src/dot.h", -1, -1}},
        .functions = {{0, 0x1000, "main", "main", 0, 10},
                      {1, 0xffffffffff600000, "jit", NULL, NONE, 0}},
        .locations = {{0, 12, NULL, NONE}, {1, 3, "dot", 0}},
        .blocks = {{0, 0x1000, (uint8_t *)"\x90\xf3\xa4\x74\x00", 5, 3, sample->block_locations[0]},
                   {0, 0x1005, (uint8_t *)"\xff\xd0", 2, 1, sample->block_locations[1]},
                   {1, 0xffffffffff600000, (uint8_t *)"\xc3", 1, 1, sample->block_locations[2]}},
        .block_locations = {{0, 1, NONE}, {0}, {NONE}},
        .executions = {{0, NONE, 0, 7, 5, 1},
                       {0, 0, 1, 1ULL << 63, 0, 0},
                       {1, 0, 0, 20, 2, 0},
                       {2, 1, 2, UINT64_MAX, 0, UINT64_MAX}},
        .edges = {{0, NONE, 0, 1, 5}, {2, 1, 1, 2, 9}},
        .sums = {{0, NONE, 0, 1, PROFILE_UNITS, 4096}, {1, 0, 1, 0, PROFILE_MEMCPY_BYTES, 80}},
    };
    attach_arrays(sample);
}

static void stream_sample(const struct sample *sample, const struct profile_sink *sink)
{
    struct error error;
    for (size_t at = 0; at < LENGTH_OF(sample->executions); at++)
        assert_int_equal(sink->execution(sink->context, &sample->executions[at], &error), 0);
    for (size_t at = 0; at < LENGTH_OF(sample->edges); at++)
        assert_int_equal(sink->edge(sink->context, &sample->edges[at], &error), 0);
    for (size_t at = 0; at < LENGTH_OF(sample->sums); at++)
        assert_int_equal(sink->sum(sink->context, &sample->sums[at], &error), 0);
}

void sample_write(const struct sample *sample, const char *path)
{
    struct error error;
    struct profile_writer *writer;
    if (profile_writer_open(path, &writer, &error))
        fail_msg("%s", error.message);
    struct profile_sink sink = profile_writer_sink(writer);
    stream_sample(sample, &sink);
    if (profile_writer_commit(writer, &sample->profile, &error))
        fail_msg("%s", error.message);
    profile_writer_close(writer);
}

void write_plain_sample(const char *path, int32_t rank)
{
    struct sample sample;
    sample_fill(&sample, rank);
    sample_write(&sample, path);
}

static const char *or_null(const char *text)
{
    return text ? text : "(null)";
}

static void describe_run(FILE *out, struct profile_run run)
{
    fprintf(out, "run %d %s %s %" PRId64 " %a %d %" PRIu64 " %s %s %d\n", run.rank,
            run.sonde_version, run.directory, run.started, run.wall_seconds, run.is_snapshot,
            run.instructions_left_out, run.host_name, run.cpu_model, run.cpu_count);
    ARRAY_EACH (text, &run.command)
        fprintf(out, "argument %s\n", *text);
    ARRAY_EACH (text, &run.options)
        fprintf(out, "option %s\n", *text);
    ARRAY_EACH (text, &run.notes)
        fprintf(out, "note %s\n", *text);
    ARRAY_EACH (row, &run.caches)
        fprintf(out, "cache %d %s %" PRIu64 " %d %d %d\n", row->level, row->kind, row->bytes,
                row->line_bytes, row->ways, row->shared_by);
}

static void describe_block(FILE *out, const struct profile_block *block)
{
    fprintf(out, "block %d %" PRIx64 " ", block->function, block->address);
    for (uint32_t at = 0; at < block->size; at++)
        fprintf(out, "%02x", block->bytes[at]);
    for (uint32_t at = 0; at < block->instruction_count; at++)
        fprintf(out, " %d", block->locations[at]);
    fputc('\n', out);
}

static void describe_profile(FILE *out, struct profile profile)
{
    ARRAY_EACH (row, &profile.runs)
        describe_run(out, *row);
    ARRAY_EACH (row, &profile.processes)
        fprintf(out, "process %d %d %d %s %d %d\n", row->run, row->parent, row->pid, row->program,
                row->ending, row->status);
    ARRAY_EACH (row, &profile.threads)
        fprintf(out, "thread %d %d\n", row->process, row->tid);
    ARRAY_EACH (row, &profile.regions)
        fprintf(out, "region %d %s\n", row->parent, row->name);
    ARRAY_EACH (row, &profile.region_entries)
        fprintf(out, "entry %d %d %" PRIu64 "\n", row->process, row->region, row->count);
    ARRAY_EACH (row, &profile.modules)
        fprintf(out, "module %s %s %d %d\n", row->path, or_null(row->build_id), row->has_names,
                row->has_lines);
    ARRAY_EACH (row, &profile.files)
        fprintf(out, "file %s %" PRId64 " %" PRId64 "\n", row->path, row->bytes, row->modified);
    ARRAY_EACH (row, &profile.functions)
        fprintf(out, "function %d %" PRIx64 " %s %s %d %d\n", row->module, row->address, row->name,
                or_null(row->symbol), row->file, row->line);
    ARRAY_EACH (row, &profile.locations)
        fprintf(out, "location %d %d %s %d\n", row->file, row->line, or_null(row->inlined),
                row->caller);
    ARRAY_EACH (row, &profile.blocks)
        describe_block(out, row);
}

static int describe_execution(void *out, const struct profile_execution *row,
                              __attribute__((unused)) struct error *error)
{
    return fprintf(out, "execution %d %d %d %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", row->thread,
                   row->region, row->block, row->count, row->taken, row->calls) < 0;
}

static int describe_edge(void *out, const struct profile_edge *row,
                         __attribute__((unused)) struct error *error)
{
    return fprintf(out, "edge %d %d %d %d %" PRIu64 "\n", row->thread, row->region, row->source,
                   row->target, row->count) < 0;
}

static int describe_sum(void *out, const struct profile_sum *row,
                        __attribute__((unused)) struct error *error)
{
    return fprintf(out, "sum %d %d %d %d %d %" PRIu64 "\n", row->thread, row->region, row->block,
                   row->instruction, row->kind, row->amount) < 0;
}

static struct profile_sink describing_sink(FILE *out)
{
    return (struct profile_sink){out, describe_execution, describe_edge, describe_sum};
}

char *describe_sample(const struct sample *sample)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct profile_sink sink = describing_sink(out);
    describe_profile(out, sample->profile);
    stream_sample(sample, &sink);
    fclose(out);
    return text;
}

char *describe_file(const char *path, struct error *error)
{
    struct profile_reader *reader;
    if (profile_reader_open(path, &reader, error))
        return NULL;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct profile_sink sink = describing_sink(out);
    describe_profile(out, *profile_reader_profile(reader));
    int result = profile_reader_stream(reader, &sink, error);
    profile_reader_close(reader);
    fclose(out);
    if (result)
        free(text);
    return result ? NULL : text;
}

static int append_row(void *text, int count, char **values, __attribute__((unused)) char **names)
{
    for (int at = 0; at < count; at++)
        sqlite3_str_appendf(text, "%s%c", or_null(values[at]), at + 1 < count ? '|' : '\n');
    return 0;
}

void assert_query(const char *path, const char *sql, const char *expected)
{
    sqlite3 *connection;
    assert_int_equal(sqlite3_open(path, &connection), SQLITE_OK);
    sqlite3_str *rows = sqlite3_str_new(NULL);
    sqlite3_exec(connection, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    if (sqlite3_exec(connection, sql, append_row, rows, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(connection));
    sqlite3_close(connection);
    char *found = sqlite3_str_finish(rows);
    assert_string_equal(found ? found : "", expected);
    sqlite3_free(found);
}

void run_sql(const char *path, const char *sql)
{
    assert_query(path, sql, "");
}
