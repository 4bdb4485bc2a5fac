/* Spatter runs pattern[j] + delta * i, for each i below `count`. A sequence has that form if its
 * differences are periodic, and their shortest period is found as in Knuth, Morris and Pratt's
 * search: it is their number less the length of their longest border. */
#include <inttypes.h>

#include "report/patterns/sequences.h"

/* A sequence that is cut anyway may lose one index in this many more, to end on a whole period. */
enum { MOST_LOSS = 25 };

struct spatter_form {
    size_t length, count;
    uint64_t delta;
};

static uint64_t step_at(const uint64_t *indices, size_t at)
{
    return indices[at + 1] - indices[at];
}

/* Of the steps between at least two indices. 0 if memory ran out. */
static size_t shortest_period(const uint64_t *indices, size_t count)
{
    size_t steps = count - 1;
    uint32_t *borders = calloc(steps, sizeof *borders), border = 0;
    if (!borders)
        return 0;
    for (size_t at = 1; at < steps; at++) {
        while (border && step_at(indices, at) != step_at(indices, border))
            border = borders[border - 1];
        border += step_at(indices, at) == step_at(indices, border);
        borders[at] = border;
    }
    free(borders);
    return steps - border;
}

static bool is_uniform(const uint64_t *indices, size_t count)
{
    for (size_t at = 1; at < count; at++)
        if (indices[at] <= indices[at - 1] || step_at(indices, at - 1) != indices[1])
            return false;
    return count > 1;
}

static bool find_form(const packed_values *indices, bool is_cut, struct spatter_form *form)
{
    size_t count = indices->count;
    *form = (struct spatter_form){count, 1, 0};
    if (count < 2 || is_uniform(indices->items, count))
        return true;
    size_t period = shortest_period(indices->items, count);
    if (period && period <= count / 2 && indices->items[period] >= indices->items[0] &&
        count % period <= (is_cut ? count / MOST_LOSS : 0))
        *form = (struct spatter_form){period, count / period,
                                      indices->items[period] - indices->items[0]};
    return period;
}

static bool put_kernel(const struct content *content, const struct shown_site *site,
                       const packed_values *indices, FILE *out)
{
    struct spatter_form form;
    fputs("  {\"name\": ", out);
    if (!find_form(indices, site->indices.kept < site->indices.accesses, &form) ||
        !put_sequence_name(content, site, form.length * form.count, out))
        return false;
    fprintf(out, ", \"kernel\": \"%s\", \"count\": %zu, \"delta\": %" PRIu64 ", \"pattern\": ",
            site->is_store ? "Scatter" : "Gather", form.count, form.delta);
    if (is_uniform(indices->items, form.length))
        fprintf(out, "\"UNIFORM:%zu:%" PRIu64 "\"", form.length, indices->items[1]);
    else
        put_index_array(indices->items, form.length, out);
    fputc('}', out);
    return true;
}

static int put_kernels(const struct content *content, const index_sequences *sequences, FILE *out,
                       struct error *error)
{
    packed_values indices = {0};
    int result = 0;
    fputc('[', out);
    for (size_t at = 0; at < sequences->count && !result && !ferror(out); at++) {
        fputs(at ? ",\n" : "\n", out);
        result = index_sequence_expand(content, &sequences->items[at], &indices, error);
        if (!result && !put_kernel(content, sequences->items[at].site, &indices, out))
            result = error_no_memory(error);
    }
    fputs("\n]\n", out);
    array_free(&indices);
    return result;
}

int spatter_write(const struct content *content, FILE *out, struct report_files *files,
                  struct error *error)
{
    (void)files;
    index_sequences sequences = {0};
    bool has_failed = index_sequences_load(content, &sequences, error) ||
                      put_kernels(content, &sequences, out, error);
    index_sequences_free(&sequences);
    return has_failed ? -1 : 0;
}
