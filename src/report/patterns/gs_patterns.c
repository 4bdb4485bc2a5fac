/* The files of gs_patterns: PREFIX.json, PREFIX.txt and a .sbin for each site. Without a prefix,
 * only the first, as the output. */
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "report/patterns/sequences.h"
#include "report/places.h"
#include "report/printable.h"

struct gs_writer {
    const struct content *content;
    struct report_files *files;
    FILE *json, *list; /* the second is NULL without a prefix */
    struct error *error;
    packed_values indices;
    uint64_t accesses[2]; /* of all strided and irregular loads, and stores */
    int ranks[2];
};

static bool is_cut(const struct shown_site *site)
{
    return site->indices.kept < site->indices.accesses;
}

static int put_kernel(const struct gs_writer *writer, const struct shown_site *site)
{
    fprintf(writer->json,
            " {\"kernel\":\"%s\", \"pattern\":", site->is_store ? "Scatter" : "Gather");
    put_index_array(writer->indices.items, writer->indices.count, writer->json);
    fputs(is_cut(site) ? ", \"count\":1, \"name\":" : ", \"count\":1", writer->json);
    if (is_cut(site) && !put_sequence_name(writer->content, site, site->indices.kept, writer->json))
        return error_no_memory(writer->error);
    fputc('}', writer->json);
    return 0;
}

/* Quoted as in CSV if it has to be. */
static bool put_source_line(struct code_place place, FILE *out)
{
    char *file = printable(place.file ? place.file : "??");
    if (!file)
        return false;
    const char *quote = strpbrk(file, ",\"") ? "\"" : "";
    fputs(quote, out);
    for (const char *at = file; *at; at++)
        fprintf(out, *at == '"' ? "\"%c" : "%c", *at);
    fprintf(out, ":%d%s", place.line, quote);
    free(file);
    return true;
}

static int put_line(const struct gs_writer *writer, const struct shown_site *site)
{
    struct code_place place = place_of(writer->content, site->instruction);
    fprintf(writer->list, "0x%" PRIx64 ",", place.address);
    if (!put_source_line(place, writer->list))
        return error_no_memory(writer->error);
    fprintf(writer->list, ",%u,%c,%zu,%6.3f\n", site->element_bytes, site->is_store ? 'S' : 'G',
            writer->indices.count,
            100.0 * (double)site->accesses / (double)writer->accesses[site->is_store]);
    if (is_cut(site))
        fprintf(writer->list, "#cut: the site above has %" PRIu64 " indices\n",
                site->indices.accesses);
    return 0;
}

static int put_binary(struct gs_writer *writer, const struct shown_site *site)
{
    char suffix[48];
    FILE *out;
    snprintf(suffix, sizeof suffix, ".%c.%03d.%02uB.sbin", site->is_store ? 's' : 'g',
             writer->ranks[site->is_store]++, site->element_bytes);
    if (report_files_open(writer->files, suffix, &out, writer->error))
        return -1;
    ARRAY_EACH (index, &writer->indices)
        *index = htole64(*index);
    fwrite(writer->indices.items, sizeof *writer->indices.items, writer->indices.count, out);
    return 0;
}

static int put_sequences(struct gs_writer *writer, const index_sequences *sequences)
{
    ARRAY_EACH (site, &shown_patterns(writer->content)->ranked)
        writer->accesses[(*site)->is_store] += (*site)->accesses;
    if (writer->list)
        fputs("#iaddr, sourceline, type size bytes, g/s, nindices, final percentage of g/s\n",
              writer->list);
    fputs("[ ", writer->json);
    ARRAY_EACH (sequence, sequences) {
        fputs(sequence > sequences->items ? ",\n" : "", writer->json);
        if (index_sequence_expand(writer->content, sequence, &writer->indices, writer->error) ||
            put_kernel(writer, sequence->site) ||
            (writer->list &&
             (put_line(writer, sequence->site) || put_binary(writer, sequence->site))))
            return -1;
    }
    fputs(writer->list ? " ]" : " ]\n", writer->json);
    return 0;
}

int gs_patterns_write(const struct content *content, FILE *out, struct report_files *files,
                      struct error *error)
{
    struct gs_writer writer = {.content = content, .files = files, .json = out, .error = error};
    index_sequences sequences = {0};
    bool has_failed = index_sequences_load(content, &sequences, error) ||
                      (!out && (report_files_open(files, ".json", &writer.json, error) ||
                                report_files_open(files, ".txt", &writer.list, error))) ||
                      put_sequences(&writer, &sequences);
    array_free(&writer.indices);
    index_sequences_free(&sequences);
    return has_failed ? -1 : 0;
}
