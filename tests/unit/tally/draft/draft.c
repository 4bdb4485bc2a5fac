#include "draft/draft.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "profile/writer.h"

int32_t draft_run(struct draft *draft, int32_t rank)
{
    ADD(&draft->profile.runs, .rank = rank, .sonde_version = strdup("1"), .directory = strdup("/"),
        .started = 86400, .wall_seconds = 1.5, .host_name = strdup("node"),
        .cpu_model = strdup("Some CPU"), .cpu_count = 4);
    struct profile_run *run = &draft->profile.runs.items[draft->profile.runs.count - 1];
    ADD(&run->command, strdup("./app"));
    ADD(&run->command, strdup("two words"));
    return draft->profile.runs.count - 1;
}

int32_t draft_process(struct draft *draft, int32_t run)
{
    int32_t index = draft->profile.processes.count;
    ADD(&draft->profile.processes, run, NONE, 100 + index, strdup("/bin/app"), PROFILE_EXITED, 0);
    return index;
}

int32_t draft_thread(struct draft *draft, int32_t process)
{
    int32_t index = draft->profile.threads.count;
    ADD(&draft->profile.threads, process, 200 + index);
    return index;
}

int32_t draft_region(struct draft *draft, int32_t parent, const char *name)
{
    ADD(&draft->profile.regions, parent, strdup(name));
    return draft->profile.regions.count - 1;
}

int32_t draft_module(struct draft *draft, const char *path)
{
    ADD(&draft->profile.modules, strdup(path), NULL, true, true);
    return draft->profile.modules.count - 1;
}

int32_t draft_file(struct draft *draft, const char *path)
{
    ADD(&draft->profile.files, strdup(path), -1, -1);
    return draft->profile.files.count - 1;
}

int32_t draft_function(struct draft *draft, int32_t module, const char *name)
{
    int32_t index = draft->profile.functions.count;
    ADD(&draft->profile.functions, module, 0x1000 * (index + 1), strdup(name), NULL, NONE, 0);
    return index;
}

int32_t draft_block(struct draft *draft, int32_t function, const char *hex,
                    const int32_t *locations)
{
    int32_t index = draft->profile.blocks.count;
    uint64_t address = draft->profile.functions.items[function].address + 0x40 * index;
    ADD(&draft->profile.blocks, function, address, malloc(strlen(hex)), 0, 0,
        calloc(strlen(hex), sizeof(int32_t)));
    struct profile_block *block = &draft->profile.blocks.items[index];
    for (; *hex; hex += strspn(hex, " ")) {
        for (; *hex && *hex != ' '; hex += 2)
            block->bytes[block->size++] = strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        block->locations[block->instruction_count++] = locations ? *locations++ : NONE;
    }
    return index;
}

void draft_rename(char **text, const char *new_text)
{
    free(*text);
    *text = strdup(new_text);
}

static void make_folder(struct draft *draft)
{
    if (*draft->folder)
        return;
    snprintf(draft->folder, sizeof draft->folder, "/tmp/sonde-draft-XXXXXX");
    assert_non_null(mkdtemp(draft->folder));
    snprintf(draft->path, sizeof draft->path, "%s/a.sonde", draft->folder);
}

void draft_write(struct draft *draft)
{
    make_folder(draft);
    struct error error;
    struct profile_writer *writer;
    assert_int_equal(profile_writer_open(draft->path, &writer, &error), 0);
    struct profile_sink sink = profile_writer_sink(writer);
    ARRAY_EACH (row, &draft->executions)
        assert_int_equal(sink.execution(sink.context, row, &error), 0);
    ARRAY_EACH (row, &draft->edges)
        assert_int_equal(sink.edge(sink.context, row, &error), 0);
    ARRAY_EACH (row, &draft->sums)
        assert_int_equal(sink.sum(sink.context, row, &error), 0);
    ARRAY_EACH (row, &draft->sources)
        assert_int_equal(profile_writer_add_finding(writer, &sources_table, row, &error), 0);
    ARRAY_EACH (row, &draft->observed)
        assert_int_equal(profile_writer_add_finding(writer, &observed_table, row, &error), 0);
    assert_int_equal(profile_writer_commit(writer, &draft->profile, &error), 0);
    profile_writer_close(writer);
}

char *draft_put_file(struct draft *draft, const char *name, const char *content)
{
    make_folder(draft);
    char *path;
    assert_true(asprintf(&path, "%s/%s", draft->folder, name) > 0);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void draft_free(struct draft *draft)
{
    if (*draft->folder)
        assert_int_equal(nftw(draft->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    profile_free(&draft->profile);
    array_free(&draft->executions);
    array_free(&draft->edges);
    array_free(&draft->sums);
    array_free(&draft->sources);
    array_free(&draft->observed);
    *draft = (struct draft){0};
}
