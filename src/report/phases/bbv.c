/* --format bbv: SimPoint's basic-block vectors, and the two files of its results that gem5 reads.
 */
#include <inttypes.h>

#include "profile/packed.h"
#include "report/phases/shown.h"

struct entry {
    uint64_t block, instructions;
};

struct writer {
    const struct content *content;
    FILE *out;
    struct packed_reader reader;
    ARRAY(struct entry) entries;
};

static int read_number(struct writer *writer, uint64_t most, uint64_t *number, struct error *error)
{
    int found = packed_next(&writer->reader, number, error);
    if (found < 0)
        return -1;
    return found && *number <= most
               ? 0
               : section_damaged(writer->content, "a basic-block vector is wrong", error);
}

static int read_vector(struct writer *writer, uint32_t blocks, struct error *error)
{
    uint64_t count;
    if (read_number(writer, blocks, &count, error))
        return -1;
    for (writer->entries.count = 0; count; count--) {
        struct entry entry;
        if (read_number(writer, blocks - 1, &entry.block, error) ||
            read_number(writer, UINT64_MAX, &entry.instructions, error))
            return -1;
        if (!array_push(&writer->entries, entry))
            return error_no_memory(error);
    }
    return 0;
}

static int compare_blocks(const void *a, const void *b)
{
    return COMPARE(((const struct entry *)a)->block, ((const struct entry *)b)->block);
}

static void put_vector(struct writer *writer)
{
    array_sort(&writer->entries, compare_blocks);
    fputc('T', writer->out);
    ARRAY_EACH (entry, &writer->entries)
        fprintf(writer->out, ":%" PRIu64 ":%" PRIu64 " ", entry->block + 1, entry->instructions);
    fputc('\n', writer->out);
}

static int put_vectors(void *context, const void *found, struct error *error)
{
    enum { MOST_VALUES = 1 << 30 };
    struct writer *writer = context;
    const struct phase_vectors_row *row = found;
    int result = 0;
    writer->reader = packed_read(row->vectors, MOST_VALUES);
    for (uint64_t i = 0; i < row->count && !result && !ferror(writer->out); i++)
        if ((result = read_vector(writer, row->blocks, error)) == 0)
            put_vector(writer);
    packed_reader_free(&writer->reader);
    array_free(&writer->entries);
    return result;
}

static void put_points(const struct shown_phases *shown, FILE *points, FILE *weights)
{
    uint64_t labelled = 0;
    for (size_t phase = 0; phase < shown->count; phase++)
        labelled += shown_phase(shown, phase)->row.vectors;
    for (size_t phase = 0; phase < shown->count; phase++) {
        const struct phase_row *row = &shown_phase(shown, phase)->row;
        if (row->representative_vector < 0 || !row->vectors)
            continue;
        fprintf(points, "%" PRId64 " %zu\n", row->representative_vector, phase);
        fprintf(weights, "%.12g %zu\n", (double)row->vectors / (double)labelled, phase);
    }
}

int phases_write_bbv(const struct content *content, FILE *out, struct report_files *files,
                     struct error *error)
{
    if (!out) {
        FILE *points, *weights;
        if (report_files_open(files, ".bb", &out, error) ||
            report_files_open(files, ".simpts", &points, error) ||
            report_files_open(files, ".weights", &weights, error))
            return -1;
        put_points(phases_shown(content), points, weights);
    }
    struct writer writer = {content, .out = out};
    return section_read(content, &phases_section, &phase_vectors_table, OF_SERIES_PROCESS,
                        put_vectors, &writer, error);
}
