/* The sections together, for the formats. */
#pragma once

#include "report/section.h"

/* In the order of reports. Ends with NULL. */
extern const struct section *const all_sections[];

#define EACH_SECTION(section)                                                                      \
    for (const struct section *const *(section) = all_sections; *(section); (section)++)

/* Loads those that are present, and adds the notes on what they cover. */
int sections_load(struct content *content, struct error *error);
void sections_free(struct content *content);
/* False if memory ran out. */
bool section_notes_collect(struct content *content);

/* NULL for one of the usual views. */
const struct section *section_of_view(const struct view *view);
/* NULL if there is none. `owner` may be NULL. */
const struct section_format *section_format_find(const char *name, const struct section **owner);
/* Fails, and says how to get it, if the section is absent. */
int section_require(const struct content *content, const struct section *section,
                    struct error *error);

struct marks {
    bool is_estimate, is_slice, is_cut_short, is_approximate;
};

/* The marks of the sections that have a part in the view. False if none has. */
bool sections_mark(const struct content *content, const struct view *view, struct marks *marks);
/* " [estimate, slice]", or nothing. */
struct figure sections_mark_text(const struct content *content, const struct view *view);
/* What the section adds to one of the usual views, or NULL. */
const struct addition *section_addition(const struct section *section, const struct view *view);
bool sections_are_approximate(const struct profile_analysis *analysis);
