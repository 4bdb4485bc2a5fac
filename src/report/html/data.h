/* The page's data: one JSON value, which the scripts in page/ lay out. page/data.js has its types.
 * A function here returns NULL or sets `failed` if memory ran out, and takes NULL for a value. */
#pragma once

#include <jansson.h>

#include "report/sections.h"

struct html_data {
    const struct content *content;
    struct intern words; /* text that tables refer to by number, since much of it repeats */
    bool failed;
};

/* values.c. All users' text passes through these, which make it printable. NULL gives null. */
json_t *html_text(const char *text);
json_t *html_word(struct html_data *data, const char *text);
json_t *html_words(struct html_data *data);
/* Past 2^53, where JavaScript's numbers have gaps, a string of digits. */
json_t *html_count(uint64_t count);
json_t *html_signed(int64_t integer);
/* Null unless it is finite. */
json_t *html_real(double real);
void html_push(struct html_data *data, json_t *array, json_t *value);
void html_set(struct html_data *data, json_t *object, const char *key, json_t *value);
/* --top, or else `usual`. */
size_t html_limit(const struct html_data *data, size_t usual);

/* table.c */
struct html_table {
    const struct view *view;
    size_t top;
    /* Keys, each with a blank on both sides; or NULL. The counters are always there. */
    const char *only, *left_out;
    const size_t *indices; /* if set, the `top` rows to take, whatever --sort says */
};

json_t *html_table(struct html_data *data, struct html_table table);
/* One of a section's views, or NULL if the profile lacks it. */
const struct view *html_find_view(const struct content *content, const char *name);

/* The parts of the data, each in the file of its name. */
json_t *html_tables(struct html_data *data);
json_t *html_working_set(struct html_data *data);
json_t *html_phases(struct html_data *data);
json_t *html_loops(struct html_data *data);

/* sources.c: the lines of source that the page shows. All zeros is empty. */
struct html_source_line {
    int32_t file, line;
};

typedef ARRAY(struct html_source_line) html_source_lines;

/* By file number: the lines and those around them, or why they cannot be shown. Sorts `lines`. */
json_t *html_sources(struct html_data *data, html_source_lines *lines);

/* ports.c: the port table of one of a loop's paths. */
struct loop_path;
struct path_prediction;
json_t *html_ports(struct html_data *data, const struct loop_path *path,
                   struct path_prediction *scratch);
json_t *html_port_legend(struct html_data *data);
