#include "report/byfl/model.h"

#include <string.h>

#include "report/byfl/block_rows.h"
#include "report/cache/cache.h"
#include "report/call_paths/call_paths.h"
#include "report/footprint/footprint.h"
#include "report/objects/objects.h"
#include "report/patterns/patterns.h"
#include "report/reuse/reuse.h"

static const struct {
    const struct section *section;
    unsigned flags;
    const char *option;
} analyses[] = {
    {&footprint_section, BYFL_UNIQUE_BYTES | BYFL_MEM_FOOTPRINT, "-bf-unique-bytes"},
    {&reuse_section, BYFL_REUSE_DIST, "-bf-reuse-dist"},
    {&patterns_section, BYFL_STRIDES, "-bf-strides"},
    {&objects_section, BYFL_DATA_STRUCTS, "-bf-data-structs"},
    {&cache_section, BYFL_CACHE_MODEL, "-bf-cache-model"},
    {&call_paths_section, BYFL_CALL_STACK, "-bf-call-stack"},
    {&block_rows_section, 0, "-bf-every-bb"}, /* one of its tables needs no analysis */
};

/* What the first run's -bf-* options ask for; everything if it was not in Byfl mode. */
static int find_wanted(struct byfl_model *model, struct error *error)
{
    struct byfl_options options = BYFL_DEFAULT_OPTIONS;
    if (model->profile->runs.count) {
        ARRAY_EACH (word, &model->profile->runs.items[0].options) {
            if (model->is_byfl_mode && byfl_is_option(*word) &&
                byfl_options_take(&options, *word, error))
                return -1;
            model->is_byfl_mode |= strcmp(*word, BYFL_MODE_WORD) == 0;
        }
    }
    model->flags = model->is_byfl_mode ? options.flags : ~0U;
    return 0;
}

static bool narrows_processes(const struct filter *filter)
{
    return filter->regions.count || filter->functions.count || filter->modules.count ||
           filter->threads.count;
}

static int drop_what_is_missing(struct byfl_model *model, struct error *error)
{
    const struct content *content = model->content;
    bool is_narrowed = narrows_processes(&content->options->filter);
    for (size_t i = 0; i < LENGTH_OF(analyses); i++)
        if (is_narrowed || !section_coverage(content, analyses[i].section))
            model->flags &= ~analyses[i].flags;
    if (content->tally.lacks_code)
        model->flags &= ~(BYFL_TYPES | BYFL_INST_MIX | BYFL_INST_DEPS | BYFL_VECTORS |
                          BYFL_EVERY_BB | BYFL_CALL_STACK);
    model->has_rows = model->flags & BYFL_EVERY_BB && !is_narrowed &&
                      section_coverage(content, &block_rows_section);
    if (is_narrowed && content->coverages.count)
        return section_note(content, error,
                            "The analyses are of whole processes, so Byfl's formats leave them out "
                            "under these filters.");
    return 0;
}

static bool count_program(struct byfl_model *model)
{
    const struct tally *tally = &model->content->tally;
    struct byfl_work *work = &model->program.work;
    if (!(work->kinds = calloc(1, sizeof *work->kinds)))
        return false;
    for (size_t i = 0; profile_is_ir(model->profile) && i < model->profile->blocks.count; i++)
        for (struct ir_walk walk = {.tally = tally, .block = (int32_t)i}; ir_walk_next(&walk);)
            if (!byfl_work_add_ir(work, &walk.instruction, walk.runs))
                return false;
    if (profile_is_ir(model->profile))
        return true;
    struct byfl_work types = {.kinds = work->kinds}, all = {0};
    bool has_memory = byfl_work_add_machine(&all, &tally->total);
    for (size_t i = 0; model->flags & BYFL_TYPES && i < tally->code.instructions.count; i++) {
        struct counters counters = {0};
        tally_add_instruction(tally, i, &counters);
        has_memory &= byfl_work_add_machine(&types, &counters);
    }
    array_free(&types.vectors);
    *work = (struct byfl_work){all.counts, all.vectors, types.kinds};
    return has_memory;
}

/* The option that the user knows an analysis by, or NULL. */
static const char *option_for(const char *name, size_t length)
{
    for (size_t i = 0; i < LENGTH_OF(analyses); i++)
        if (strlen(analyses[i].section->analysis) == length &&
            memcmp(analyses[i].section->analysis, name, length) == 0)
            return analyses[i].option;
    return NULL;
}

static bool add_note(struct byfl_model *model, const char *note)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (const char *at; out && model->is_byfl_mode && (at = strstr(note, " --"));) {
        size_t length = strcspn(at + 3, " ,:;.");
        const char *option = option_for(at + 3, length);
        fprintf(out, "%.*s%s", (int)(at - note + (option ? 1 : 3 + length)), note, option ?: "");
        note = at + 3 + length;
    }
    if (out)
        fputs(note, out);
    bool is_added = out && fclose(out) == 0 && profile_strings_add(&model->warnings, "%s", text);
    free(text);
    return is_added;
}

/* The notes, after how the program ended if that was not by itself. No table here is of just one
 * process. */
static bool add_warnings(struct byfl_model *model)
{
    const struct content *content = model->content;
    for (size_t run = 0; run < model->profile->runs.count; run++) {
        int32_t last = content->last_programs[run];
        if (last != PROFILE_NONE &&
            model->profile->processes.items[last].ending == PROFILE_KILLED &&
            !model->warnings.count &&
            !profile_strings_add(&model->warnings,
                                 "The program was killed; these are its counts until then."))
            return false;
    }
    ARRAY_EACH (note, &content->notes)
        if (!strstr(*note, SECTION_ONE_PROCESS_WORDS) && !add_note(model, *note))
            return false;
    return true;
}

int byfl_model_make(struct byfl_model *model, const struct content *content, struct error *error)
{
    model->content = content;
    model->profile = content->profile;
    byfl_find_unknown(&content->tally, model->is_unknown);
    byfl_find_unknown(&content->tally, model->is_unknown_by_part);
    if (find_wanted(model, error) || drop_what_is_missing(model, error) ||
        (profile_is_ir(model->profile) && ir_counts_compute(&model->ir, &content->tally, error)))
        return -1;
    if (!code_index_make(&model->index, &content->tally) || !count_program(model))
        return error_no_memory(error);
    bool failed = byfl_load_callees(model, error) ||
                  (model->has_rows && byfl_load_tags(model, error)) ||
                  (model->flags & BYFL_UNIQUE_BYTES && byfl_load_footprint(model, error)) ||
                  (model->flags & BYFL_BY_FUNC && byfl_load_parts(model, error)) ||
                  (model->flags & BYFL_REUSE_DIST && byfl_load_reuse(model, error)) ||
                  (model->flags & BYFL_STRIDES && byfl_load_strides(model, error)) ||
                  (model->flags & BYFL_DATA_STRUCTS && byfl_load_records(model, error)) ||
                  (model->flags & BYFL_CACHE_MODEL && byfl_load_depths(model, error));
    return failed ? -1 : add_warnings(model) ? 0 : error_no_memory(error);
}

bool byfl_model_keep(struct byfl_model *model, const char **text)
{
    if (!*text)
        return true;
    if (!profile_strings_add(&model->strings, "%s", *text))
        return false;
    *text = model->strings.items[model->strings.count - 1];
    return true;
}

static void free_scope(struct byfl_scope *scope)
{
    free(scope->tag);
    byfl_work_free(&scope->work);
    histogram_free(&scope->histogram);
    array_free(&scope->distances);
}

void byfl_model_free(struct byfl_model *model)
{
    free_scope(&model->program);
    ARRAY_EACH (tag, &model->tags)
        free_scope(tag);
    ARRAY_EACH (part, &model->parts)
        byfl_work_free(&part->work);
    array_free(&model->tags);
    array_free(&model->parts);
    array_free(&model->part_order);
    array_free(&model->callees);
    array_free(&model->covers);
    array_free(&model->strides);
    array_free(&model->records);
    array_free(&model->depths);
    intern_free(&model->instrumented);
    ir_counts_free(&model->ir);
    code_index_free(&model->index);
    profile_strings_free(&model->strings);
    profile_strings_free(&model->warnings);
}
