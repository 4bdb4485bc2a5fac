/* One writer for each format. */
#pragma once

#include "report/sections.h"

enum { MAX_VIEWS = 128 };

/* What to write, with the format's defaults filled in. */
struct plan {
    const struct view *views[MAX_VIEWS];
    size_t view_count;
    size_t top;
    bool is_default; /* the user named no view */
};

/* Chooses views by the options, and by what the profile is likely to have. */
struct plan plan_make(const struct report_options *options, const struct profile *profile);
/* Once the content is computed, drops the views that it lacks. Fails if the user named one. */
int plan_settle(struct plan *plan, const struct content *content, struct error *error);
int plan_check_names(const struct report_options *options, struct error *error);

/* A value of --format that draws on the whole profile. Each has a line in format_list.c. */
struct whole_format {
    const char *name;
    unsigned needs;   /* the parts of the content to compute; all sections are loaded anyway */
    bool holds_notes; /* otherwise they go to standard error */
    int (*write)(const struct content *content, FILE *out, struct error *error);
};

/* Ends with NULL. */
extern const struct whole_format *const all_whole_formats[];

int text_write(const struct content *content, const struct plan *plan, FILE *out,
               struct error *error);
int json_write(const struct content *content, const struct plan *plan, FILE *out,
               struct error *error);
int csv_write(const struct content *content, const struct plan *plan, FILE *out, FILE *aside,
              struct error *error);
/* Any text as one value of these formats. False if memory ran out. */
bool json_put_text(const char *text, FILE *out);
bool csv_put_text(const char *text, FILE *out);
/* Fails if the profile lacks the format's analysis. */
int section_format_write(const struct content *content, FILE *out, FILE *aside,
                         struct error *error);
