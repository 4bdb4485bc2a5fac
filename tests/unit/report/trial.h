/* The example profile, options for it, and what the last report wrote. */
#pragma once

#include <jansson.h>
#include <string.h>

#include "draft/draft.h"
#include "report/report.h"

struct trial {
    struct draft draft;
    struct report_options options;
    char *out, *aside;
    struct error error;
};

int trial_set_up(void **state);
int trial_tear_down(void **state);
#define TRIAL(name) cmocka_unit_test_setup_teardown(name, trial_set_up, trial_tear_down)

/* These write the draft first. `view` is NULL for the format's default. */
int trial_try(struct trial *trial, enum report_format format, const char *view);
const char *trial_report(struct trial *trial, enum report_format format, const char *view);
const char *trial_summary(struct trial *trial,
                          int (*summarize)(const char *, FILE *, struct error *));

json_t *report_json(struct trial *trial, const char *view);
/* `path` is keys and indexes, separated by dots. */
json_t *find(json_t *value, const char *path);
/* With ' for " in `expected`, which is "absent" if there should be nothing. */
void assert_at(json_t *root, const char *path, const char *expected);

/* Gives every text that a user can choose the same value. */
void trial_name_everything(struct trial *trial, const char *name);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole = text;                                                                  \
        if (!strstr(whole, part))                                                                  \
            fail_msg("'%s' is not in:\n%s", part, whole);                                          \
    } while (0)

#define assert_lacks(text, part) assert_null(strstr(text, part))

/* Line ends aside. */
void assert_no_controls(const char *text);
