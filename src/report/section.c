/* What sections are given to work with. */
#include "report/section.h"

#include <stdarg.h>

const struct coverage *section_coverage(const struct content *content,
                                        const struct section *section)
{
    ARRAY_EACH (coverage, &content->coverages)
        if (coverage->section == section)
            return coverage;
    return NULL;
}

void *section_state(const struct content *content, const struct section *section)
{
    const struct coverage *coverage = section_coverage(content, section);
    return coverage ? coverage->state : NULL;
}

struct reading {
    const struct coverage *coverage;
    enum section_rows which;
    finding_visitor *take;
    void *context;
};

static int take_if_covered(void *context, const void *row, struct error *error)
{
    const struct reading *reading = context;
    int32_t process = *(const int32_t *)row;
    bool is_covered = reading->which == OF_SERIES_PROCESS ? process == reading->coverage->process
                                                          : reading->coverage->processes[process];
    return is_covered ? reading->take(reading->context, row, error) : 0;
}

int section_read(const struct content *content, const struct section *section,
                 const struct table *table, enum section_rows which, finding_visitor *take,
                 void *context, struct error *error)
{
    struct reading reading = {section_coverage(content, section), which, take, context};
    if (!reading.coverage)
        return 0;
    return profile_reader_findings(content->reader, table, take_if_covered, &reading, error);
}

bool section_selects_instruction(const struct content *content, int32_t instruction)
{
    const struct filter *filter = &content->options->filter;
    if (instruction == PROFILE_NONE)
        return !filter->functions.count && !filter->modules.count;
    return content->tally.selection
        .functions[content->profile->instructions.items[instruction].function];
}

bool section_selects_thread(const struct content *content, int32_t thread)
{
    if (thread == PROFILE_NONE)
        return !content->options->filter.threads.count;
    return content->tally.selection.threads[thread];
}

int section_note(const struct content *content, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* Sections see the content as constant, but it is still being made while they load. */
    bool is_added =
        profile_strings_add_from(&((struct content *)content)->notes, format, arguments);
    va_end(arguments);
    return is_added ? 0 : error_no_memory(error);
}

int section_damaged(const struct content *content, const char *fault, struct error *error)
{
    return error_set(error, "'%s' is a damaged profile: %s", content->path, fault);
}

void row_work(struct row *row, const struct content *content, const uint64_t counts[MAIN_COUNTERS])
{
    for (int counter = 0; counter < MAIN_COUNTERS; counter++) {
        if (content->tally.lacks[counter])
            row_absent(row);
        else
            row_count(row, counts[counter]);
    }
}
