/* One writer for each format. */
#pragma once

#include "report/view.h"

enum { MAX_VIEWS = 32 };

/* What to write, with the format's defaults filled in. */
struct plan {
    const struct view *views[MAX_VIEWS];
    size_t view_count;
    size_t top;
    bool is_default; /* the user named no view */
};

int text_write(const struct content *content, const struct plan *plan, FILE *out,
               struct error *error);
int json_write(const struct content *content, const struct plan *plan, FILE *out,
               struct error *error);
int csv_write(const struct content *content, const struct plan *plan, FILE *out, FILE *aside,
              struct error *error);
