/* The tables that describe the run. Neither the environment nor the host's name or working
 * directory goes into the file. */
#include <string.h>
#include <time.h>

#include "report/byfl/sheet.h"

static void put_list(struct sheet *sheet, const char *name, const char *column,
                     const profile_strings *words, bool (*is_listed)(const char *word))
{
    sheet_text(sheet, column, NULL);
    sheet_put_header(sheet, name);
    ARRAY_EACH (word, words) {
        if (!is_listed || is_listed(*word)) {
            sheet_text(sheet, column, *word);
            sheet_put_row(sheet);
        }
    }
    sheet_end_rows(sheet);
}

static void describe_time(struct sheet *sheet, const char *name, time_t time, bool is_zone)
{
    struct tm local;
    char text[64] = "";
    if (localtime_r(&time, &local))
        strftime(text, sizeof text, is_zone ? "%z" : "%Y-%m-%d %H:%M:%S", &local);
    sheet_text(sheet, name, sheet_format(sheet, "%s", text));
}

static void put_system(struct sheet *sheet, const struct profile_run *run)
{
    const struct profile *profile = sheet->model->profile;
    const struct profile_unit *unit = profile->units.count ? profile->units.items : NULL;
    bool has_wall = run->wall_seconds > 0 && run->wall_seconds < INT32_MAX;
    sheet_text(sheet, "Byfl version", sheet_format(sheet, "Sonde %s", run->sonde_version ?: ""));
    sheet_text(sheet, "LLVM version", unit ? unit->llvm_version : NULL);
    sheet_text(
        sheet, "Canonical system name",
        unit ? sheet_format(sheet, "%.*s-Linux", (int)strcspn(unit->target, "-"), unit->target)
             : "x86_64-Linux");
    sheet_text(sheet, "Host name", NULL);
    sheet_text(sheet, "Working directory", NULL);
    sheet_text(sheet, "Executable name", run->command.count ? run->command.items[0] : NULL);
    describe_time(sheet, "Start time", run->started, false);
    describe_time(sheet, "End time",
                  (time_t)((uint64_t)run->started + (has_wall ? (uint64_t)run->wall_seconds : 0)),
                  false);
    describe_time(sheet, "Time zone", run->started, true);
    sheet_put_keys(sheet, "System information");
}

void byfl_put_run_tables(struct sheet *sheet)
{
    static const struct profile_run no_run;
    const struct byfl_model *model = sheet->model;
    const struct profile_run *run =
        model->profile->runs.count ? model->profile->runs.items : &no_run;
    sheet_put_keys(sheet, "Environment variables");
    put_list(sheet, "Command line", "Argument", &run->command, NULL);
    put_list(sheet, "Byfl options", "Option", &run->options, byfl_is_option);
    put_system(sheet, run);
    if (model->warnings.count)
        put_list(sheet, "Warnings", "Warning", &model->warnings, NULL);
}
