#include "report/patterns/details.h"

#include <inttypes.h>
#include <string.h>

#include "report/places.h"
#include "report/printable.h"

enum { MOST_BINS = 8, BAR_WIDTH = 30, MOST_NAME_WIDTH = 40, LINE_WIDTH = 100 };

struct figure pattern_in_words(const struct shown_site *site)
{
    const struct stride_bin *usual = shown_site_usual_bin(site);
    int64_t size = site->element_bytes;
    if (site->kind != PATTERN_STRIDED || !usual)
        return figure_format("%s", site->is_unrolled ? "contiguous, unrolled"
                                                     : pattern_class_name(site->kind));
    if (usual->least % size)
        return figure_format("stride %" PRId64 " B", usual->least);
    return figure_format("stride %" PRId64, usual->least / size);
}

char *patterns_place(const struct content *content, const struct shown_site *site)
{
    struct code_place place = place_of(content, site->instruction);
    char *name = printable(place.function_name), *text;
    if (!name)
        return NULL;
    shorten_name(name, MOST_NAME_WIDTH);
    int length = place.file ? asprintf(&text, "%s:%d in %s", basename(place.file), place.line, name)
                            : asprintf(&text, "0x%" PRIx64 " in %s", place.address, name);
    free(name);
    return length < 0 ? NULL : text;
}

static struct figure bin_in_words(const struct stride_bin *bin)
{
    if (bin->least == bin->most)
        return figure_format("%" PRId64, bin->least);
    if (bin->least == INT64_MIN && bin->most == INT64_MAX)
        return figure_format("unknown");
    if (bin->least == INT64_MIN)
        return figure_format("%" PRId64 " or less", bin->most);
    if (bin->most == INT64_MAX)
        return figure_format("%" PRId64 " or more", bin->least);
    return figure_format("%" PRId64 " to %" PRId64, bin->least, bin->most);
}

static bool is_among_fullest(const struct shown_site *site, const struct stride_bin *bin)
{
    size_t fuller = 0;
    for (const struct stride_bin *other = site->bins;
         other < site->bins + site->bin_count && fuller < MOST_BINS; other++)
        fuller += other->count > bin->count || (other->count == bin->count && other < bin);
    return fuller < MOST_BINS;
}

static void put_bar(const char *label, uint64_t count, uint64_t whole, FILE *out)
{
    int width = (int)((double)count / (double)whole * BAR_WIDTH + 0.5);
    fprintf(out, "    %26s  %6s%s", label, figure_share(count, whole).text, width ? "  " : "");
    while (width-- > 0)
        fputc('#', out);
    fputc('\n', out);
}

static void put_histogram(const struct shown_site *site, FILE *out)
{
    uint64_t rest = site->strides;
    fprintf(out, "    %26s  %6s\n", "stride in bytes", "share");
    for (size_t at = 0; at < site->bin_count; at++) {
        if (!is_among_fullest(site, &site->bins[at]))
            continue;
        put_bar(bin_in_words(&site->bins[at]).text, site->bins[at].count, site->strides, out);
        rest -= site->bins[at].count;
    }
    if (rest)
        put_bar("others", rest, site->strides, out);
}

static void put_indices(const char *label, const uint64_t *indices, size_t count, FILE *out)
{
    int indent = fprintf(out, "    %-14s", label), column = indent;
    for (size_t at = 0; at < count; at++) {
        struct figure index = figure_format(" %" PRIu64, indices[at]);
        if (column + strlen(index.text) > LINE_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s", index.text);
    }
    fputc('\n', out);
}

static void put_kept(const struct index_source *source, FILE *out)
{
    fprintf(out, "    %-14s ", "indices kept:");
    if (!source->kept || source->kept == source->accesses)
        fputs(source->kept ? "all" : "none", out);
    else
        fprintf(out, "cut to %s of %s", figure_exact(source->kept).text,
                figure_exact(source->accesses).text);
    if (source->skipped)
        fprintf(out, ", after the first %s", figure_exact(source->skipped).text);
}

static bool put_site(const struct content *content, const struct shown_site *site, FILE *out)
{
    const struct index_source *source = &site->indices;
    char *place = patterns_place(content, site);
    bool is_written = place && section_put_text(content, out, "%s: %s %s of %u B, %s", place,
                                                figure_exact(site->accesses).text,
                                                site->is_store ? "stores" : "loads",
                                                site->element_bytes, pattern_in_words(site).text);
    free(place);
    put_histogram(site, out);
    put_indices("first indices:", source->first, source->end_count, out);
    put_indices("last indices:", source->last, source->end_count, out);
    put_kept(source, out);
    if (source->accesses < site->accesses)
        fprintf(out, "\n    %-14s process %d", "indices of:", source->process);
    fputc('\n', out);
    return is_written;
}

bool patterns_put_details(const struct content *content, size_t top, FILE *out)
{
    const struct shown_patterns *shown = shown_patterns(content);
    if (!shown->ranked.count)
        fputs("  (none)\n", out);
    for (size_t at = 0; at < shown->ranked.count && at < top; at++) {
        fputs(at ? "\n" : "", out);
        if (!put_site(content, shown->ranked.items[at], out))
            return false;
    }
    return true;
}
