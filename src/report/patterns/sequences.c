#include "report/patterns/sequences.h"

#include <inttypes.h>
#include <string.h>

#include "report/formats.h"
#include "report/places.h"

static int choose_sites(const struct content *content, index_sequences *sequences,
                        struct error *error)
{
    const struct shown_patterns *shown = shown_patterns(content);
    size_t missing = 0, cut = 0;
    for (int is_store = 0; is_store < 2; is_store++) {
        uint32_t ranks[PATTERN_CLASSES] = {0};
        ARRAY_EACH (ranked, &shown->ranked) {
            const struct shown_site *site = *ranked;
            if (site->is_store != is_store || ranks[site->kind]++ >= shown->site_limit)
                continue;
            missing += !site->indices.kept;
            cut += site->indices.kept && site->indices.kept < site->indices.accesses;
            if (site->indices.kept && !array_push(sequences, (struct index_sequence){.site = site}))
                return error_no_memory(error);
        }
    }
    if (cut && section_note(content, error,
                            "Index sequences that are cut: %zu of %zu. Their names say where; "
                            "--pattern-indices sets the limit.",
                            cut, sequences->count))
        return -1;
    if (missing)
        return section_note(content, error,
                            "Sites that are left out, as the run kept none of their indices: %zu. "
                            "--pattern-sites keeps those of more sites.",
                            missing);
    return sequences->count
               ? 0
               : section_note(content, error, "There are no index sequences to write.");
}

static int take_runs(void *sequences, const void *found, struct error *error)
{
    const struct pattern_sequence *row = found;
    ARRAY_EACH (sequence, (index_sequences *)sequences) {
        const struct index_source *source = &sequence->site->indices;
        if (source->process != row->process || source->site != row->site)
            continue;
        uint8_t *runs = array_extend(&sequence->runs, row->runs.size);
        if (!runs)
            return error_no_memory(error);
        memcpy(runs, row->runs.bytes, row->runs.size);
        sequence->first_address = row->first_address;
    }
    return 0;
}

/* Walks the runs, and unless `addresses` is NULL fills it in. */
static int walk_runs(const struct content *content, const struct index_sequence *sequence,
                     uint64_t *addresses, struct error *error)
{
    uint64_t length = sequence->site->indices.kept, at = 1;
    struct packed_reader reader =
        packed_read((struct blob){sequence->runs.items, sequence->runs.count}, 2 * length);
    struct error cause;
    int found;
    for (int64_t stride, before = 0; (found = packed_next_signed(&reader, &stride, &cause)) > 0;
         before = stride) {
        uint64_t more = 0;
        if ((at > 1 && stride == before && packed_next(&reader, &more, &cause) <= 0) ||
            more >= length - at)
            break;
        uint64_t count = more + 1;
        for (uint64_t next = at; addresses && next < at + count; next++)
            addresses[next] = addresses[next - 1] + (uint64_t)stride;
        at += count;
    }
    packed_reader_free(&reader);
    if (found || at != length)
        return section_damaged(
            content, found < 0 ? cause.message : "an index sequence has the wrong length", error);
    return 0;
}

int index_sequences_load(const struct content *content, index_sequences *sequences,
                         struct error *error)
{
    if (choose_sites(content, sequences, error) ||
        section_read(content, &patterns_section, &pattern_sequences_table, OF_ALL_PROCESSES,
                     take_runs, sequences, error))
        return -1;
    ARRAY_EACH (sequence, sequences)
        if (walk_runs(content, sequence, NULL, error))
            return -1;
    return 0;
}

void index_sequences_free(index_sequences *sequences)
{
    ARRAY_EACH (sequence, sequences)
        array_free(&sequence->runs);
    array_free(sequences);
}

int index_sequence_expand(const struct content *content, const struct index_sequence *sequence,
                          packed_values *indices, struct error *error)
{
    indices->count = 0;
    if (!array_extend(indices, sequence->site->indices.kept))
        return error_no_memory(error);
    indices->items[0] = sequence->first_address;
    if (walk_runs(content, sequence, indices->items, error))
        return -1;
    uint64_t least = UINT64_MAX;
    ARRAY_EACH (index, indices) {
        *index /= sequence->site->element_bytes;
        least = *index < least ? *index : least;
    }
    ARRAY_EACH (index, indices)
        *index -= least;
    return 0;
}

void put_index_array(const uint64_t *indices, size_t count, FILE *out)
{
    for (size_t at = 0; at < count; at++)
        fprintf(out, "%c%" PRIu64, at ? ',' : '[', indices[at]);
    fputc(']', out);
}

static char *sequence_name(const struct content *content, const struct shown_site *site,
                           uint64_t count)
{
    struct code_place place = place_of(content, site->instruction);
    const struct index_source *source = &site->indices;
    char *name, part[96] = "";
    if (count < source->accesses)
        snprintf(part, sizeof part, " (cut: indices %" PRIu64 " to %" PRIu64 " of %" PRIu64 ")",
                 source->skipped + 1, source->skipped + count, source->accesses);
    int length = place.file ? asprintf(&name, "%s:%d%s", basename(place.file), place.line, part)
                            : asprintf(&name, "%s@0x%" PRIx64 "%s", place.function_name,
                                       place.address, part);
    return length < 0 ? NULL : name;
}

bool put_sequence_name(const struct content *content, const struct shown_site *site, uint64_t count,
                       FILE *out)
{
    char *name = sequence_name(content, site, count);
    bool is_made = name && json_put_text(name, out);
    free(name);
    return is_made;
}
