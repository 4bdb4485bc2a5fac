/* A comparison as JSON and as CSV. */
#include <inttypes.h>

#include "report/diff/comparison.h"
#include "report/formats.h"

enum { DIFF_JSON_VERSION = 1 };

static const char *const side_keys[] = {"a", "b"};
static const char *const scope_keys[] = {"total", "function", "loop"};

static size_t shown_rows(const struct comparison *comparison, enum diff_scope scope)
{
    size_t top = comparison->options->report.top, count = comparison->rows[scope].count;
    return top && top < count ? top : count;
}

static bool put_text_field(const char *key, const char *text, FILE *out)
{
    fprintf(out, "\"%s\": ", key);
    bool written = text ? json_put_text(text, out) : fputs("null", out) >= 0;
    fputs(", ", out);
    return written;
}

static bool put_place(enum diff_scope scope, const struct diff_side *side, FILE *out)
{
    bool written =
        put_text_field("module", side->module, out) && put_text_field("file", side->file, out);
    fprintf(out, "\"line\": %s, ", side->line ? figure_format("%d", side->line).text : "null");
    if (scope == DIFF_LOOPS)
        fprintf(out, "\"address\": %" PRIu64 ", ", side->address);
    return written;
}

static void put_measures(const struct comparison *comparison, enum diff_scope scope,
                         const uint64_t *values, FILE *out)
{
    const char *separator = "";
    for (size_t at = 0; at < comparison->measure_count; at++) {
        if (diff_knows(comparison, scope, at)) {
            fprintf(out, "%s\"%s\": %" PRIu64, separator, diff_measure_key(comparison, at),
                    values[at]);
            separator = ", ";
        }
    }
}

static bool put_json_row(const struct comparison *comparison, enum diff_scope scope,
                         const struct diff_row *row, FILE *out)
{
    fputc('{', out);
    bool written = scope == DIFF_TOTALS ||
                   put_text_field(scope == DIFF_LOOPS ? "function" : "name", row->function, out);
    for (int side = 0; side < SIDES; side++) {
        fprintf(out, "%s\"%s\": %s", side ? ", " : "", side_keys[side],
                row->sides[side].is_present ? "{" : "null");
        if (!row->sides[side].is_present)
            continue;
        written &= scope == DIFF_TOTALS || put_place(scope, &row->sides[side], out);
        put_measures(comparison, scope, diff_values(comparison, row, side), out);
        fputc('}', out);
    }
    fputc('}', out);
    return written;
}

static bool put_json_rows(const struct comparison *comparison, enum diff_scope scope, FILE *out)
{
    bool written = true;
    fprintf(out, ",\n  \"%ss\": [", scope_keys[scope]);
    for (size_t at = 0; at < shown_rows(comparison, scope); at++) {
        fputs(at ? ",\n    " : "\n    ", out);
        written &= put_json_row(comparison, scope, &comparison->rows[scope].items[at], out);
    }
    fputc(']', out);
    return written;
}

static bool put_json_breach(const struct comparison *comparison, const struct diff_breach *breach,
                            FILE *out)
{
    profile_strings sentence = {0};
    fprintf(out, "{\"scope\": \"%s\", \"counter\": \"%s\", ", scope_keys[breach->limit->scope],
            breach->limit->key);
    bool written = diff_describe_breach(comparison, breach, &sentence) &&
                   put_text_field("text", sentence.items[0], out);
    fputs("\"row\": ", out);
    written &= put_json_row(comparison, breach->limit->scope, breach->row, out);
    fputc('}', out);
    profile_strings_free(&sentence);
    return written;
}

bool diff_put_json(const struct comparison *comparison, FILE *out)
{
    bool written = true;
    fprintf(out, "{\n  \"format_version\": %d", DIFF_JSON_VERSION);
    for (int side = 0; side < SIDES; side++) {
        fprintf(out, ",\n  \"%s\": {", side_keys[side]);
        written &= put_text_field("path", comparison->contents[side].path, out);
        fprintf(out, "\"level\": \"%s\"}", profile_level_key(comparison->contents[side].profile));
    }
    fputs(",\n  \"notes\": [", out);
    ARRAY_EACH (note, &comparison->notes) {
        fputs(note == comparison->notes.items ? "\n    " : ",\n    ", out);
        written &= json_put_text(*note, out);
    }
    fputs("],\n  \"breaches\": [", out);
    ARRAY_EACH (breach, &comparison->breaches) {
        fputs(breach == comparison->breaches.items ? "\n    " : ",\n    ", out);
        written &= put_json_breach(comparison, breach, out);
    }
    fputs("],\n  \"totals\": ", out);
    written &= put_json_row(comparison, DIFF_TOTALS, comparison->rows[DIFF_TOTALS].items, out) &&
               put_json_rows(comparison, DIFF_FUNCTIONS, out) &&
               (!comparison->has_loops || put_json_rows(comparison, DIFF_LOOPS, out));
    fputs("\n}\n", out);
    return written;
}

static void put_csv_number(bool is_known, uint64_t number, FILE *out)
{
    if (is_known)
        fprintf(out, "%" PRIu64, number);
    fputc(',', out);
}

static bool put_csv_row(const struct comparison *comparison, enum diff_scope scope,
                        const struct diff_row *row, FILE *out)
{
    const struct diff_side *named = diff_naming_side(row);
    const char *texts[] = {scope_keys[scope], row->function, named->module, named->file};
    bool written = true;
    for (size_t at = 0; at < LENGTH_OF(texts); at++) {
        written &= csv_put_text(texts[at] ?: "", out);
        fputc(',', out);
    }
    for (int side = 0; side < SIDES; side++)
        put_csv_number(row->sides[side].line > 0, row->sides[side].line, out);
    for (size_t at = 0; at < comparison->measure_count; at++)
        for (int side = 0; side < SIDES; side++)
            put_csv_number(row->sides[side].is_present && diff_knows(comparison, scope, at),
                           diff_values(comparison, row, side)[at], out);
    fprintf(out, "%zu\r\n", comparison->notes.count);
    return written;
}

bool diff_put_csv(const struct comparison *comparison, FILE *out)
{
    fputs("scope,function,module,file,a_line,b_line,", out);
    for (size_t at = 0; at < comparison->measure_count; at++)
        for (int side = 0; side < SIDES; side++)
            fprintf(out, "%s_%s,", side_keys[side], diff_measure_key(comparison, at));
    fputs("notes\r\n", out);
    bool written = true;
    for (enum diff_scope scope = 0; scope < DIFF_SCOPES; scope++)
        for (size_t at = 0; at < shown_rows(comparison, scope); at++)
            written &= put_csv_row(comparison, scope, &comparison->rows[scope].items[at], out);
    return written;
}
