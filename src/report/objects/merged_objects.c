#include "report/objects/merged_objects.h"

struct loader {
    struct merged_objects *merged;
    const struct content *content;
    int32_t series_process;
    struct intern texts, object_keys, use_keys;
};

static int take_setting(void *context, const void *untyped, struct error *error)
{
    (void)error;
    struct merged_objects *merged = ((struct loader *)context)->merged;
    const struct object_setting_row *row = untyped;
    merged->has_mixed_levels |= merged->level_count && merged->level_count != row->cache_levels;
    if (row->cache_levels > merged->level_count)
        merged->level_count = row->cache_levels;
    return 0;
}

static bool describe_site(struct merged_object *object, const struct content *content)
{
    if (!shown_frames_add(&object->frames, content, object->instruction))
        return false;
    object->site = object->frames.items;
    while (object->site->is_inlined && is_system_header(object->site->file))
        object->site++;
    object->address = place_of(content, object->instruction).address;
    return true;
}

static bool add_object(struct loader *loader, const struct object_row *row)
{
    struct merged_object *object = array_extend(&loader->merged->objects, 1);
    if (!object)
        return false;
    *object =
        (struct merged_object){row->kind,
                               row->name ? strdup(row->name) : NULL,
                               row->module ? strdup(row->module) : NULL,
                               row->instruction,
                               row->address,
                               .life = {OBJECT_NEVER, OBJECT_NEVER, OBJECT_NEVER, OBJECT_NEVER}};
    return (object->name || !row->name) && (object->module || !row->module) &&
           (row->instruction == PROFILE_NONE || describe_site(object, loader->content));
}

/* 0 for NULL, or -1 if memory ran out. */
static int64_t number_text(struct loader *loader, const char *text)
{
    int32_t number = text ? intern_add(&loader->texts, text, strlen(text)) : 0;
    return text && number >= 0 ? number + 1 : number;
}

static int32_t find_object(struct loader *loader, const struct object_row *row)
{
    int64_t name = number_text(loader, row->name), module = number_text(loader, row->module);
    int64_t key[] = {row->kind, name, module, row->instruction, (int64_t)row->address};
    int32_t number =
        name < 0 || module < 0 ? -1 : intern_add(&loader->object_keys, key, sizeof key);
    return (size_t)number == loader->merged->objects.count && !add_object(loader, row) ? -1
                                                                                       : number;
}

/* Saturates: a program may reserve terabytes again and again. */
static void add_size(uint64_t *sum, uint64_t value)
{
    if (__builtin_add_overflow(*sum, value, sum))
        *sum = UINT64_MAX;
}

/* OBJECT_NEVER loses both ways. */
static void merge_times(int64_t *first, int64_t *last, int64_t other_first, int64_t other_last)
{
    *first = (uint64_t)other_first < (uint64_t)*first ? other_first : *first;
    *last = other_last > *last ? other_last : *last;
}

static int take_object(void *context, const void *untyped, struct error *error)
{
    struct loader *loader = context;
    const struct object_row *row = untyped;
    int32_t number = find_object(loader, row);
    struct object_rows *rows = &loader->merged->processes[row->process];
    if (rows->count++ == 0)
        rows->first = loader->merged->objects_of_rows.count;
    if (number < 0 || !array_push(&loader->merged->objects_of_rows, number))
        return error_no_memory(error);
    struct object_size *size = &loader->merged->objects.items[number].size;
    add_size(&size->allocations, row->allocations);
    add_size(&size->resizes, row->resizes);
    add_size(&size->bytes_allocated, row->bytes_allocated);
    add_size(&size->live_bytes, row->live_bytes);
    if (row->peak_live_bytes > size->peak_live_bytes)
        size->peak_live_bytes = row->peak_live_bytes;
    struct object_life *life = &loader->merged->objects.items[number].life;
    if (row->process == loader->series_process) {
        merge_times(&life->first_allocation, &life->last_release, row->first_allocation,
                    row->last_release);
        merge_times(&life->first_access, &life->last_access, row->first_access, row->last_access);
    }
    return 0;
}

static struct object_use *find_use(struct loader *loader, int32_t object, int32_t instruction)
{
    const struct profile *profile = loader->content->profile;
    const struct profile_instruction *at = &profile->instructions.items[instruction];
    int32_t key[] = {object, at->function, PROFILE_NONE, 0};
    if (at->location != PROFILE_NONE) {
        key[2] = profile->locations.items[at->location].file;
        key[3] = profile->locations.items[at->location].line;
    }
    int32_t number = intern_add(&loader->use_keys, key, sizeof key);
    if (number < 0 ||
        ((size_t)number == loader->merged->uses.count &&
         !array_push(&loader->merged->uses, (struct object_use){object, instruction, {0}})))
        return NULL;
    return &loader->merged->uses.items[number];
}

static bool is_forked(const struct profile *profile, int32_t number)
{
    const struct profile_process *process = &profile->processes.items[number];
    return process->parent != PROFILE_NONE &&
           profile->processes.items[process->parent].pid != process->pid;
}

static int take_traffic(void *context, const void *untyped, struct error *error)
{
    struct loader *loader = context;
    struct merged_objects *merged = loader->merged;
    const struct object_traffic_row *row = untyped;
    const struct object_rows *rows = &loader->merged->processes[row->process];
    if (row->object >= rows->count)
        return section_damaged(loader->content, "it has traffic of an unknown object", error);
    if (!section_selects_instruction(loader->content, row->instruction))
        return 0;
    int32_t number = merged_object_of_row(merged, row);
    struct merged_object *object = &merged->objects.items[number];
    struct object_use *use = find_use(loader, number, row->instruction);
    if (!use)
        return error_no_memory(error);
    if (object->kind == OBJECT_NONE && is_forked(loader->content->profile, row->process))
        merged->unowned_in_children += row->accesses;
    uint64_t counts[TRAFFIC_COUNTS] = {
        [TRAFFIC_MISSES] = row->l1_misses, row->l2_misses, row->l3_misses, row->l4_misses};
    counts[TRAFFIC_LOADS + row->is_store] = row->accesses;
    counts[TRAFFIC_BYTES_LOADED + row->is_store] = row->bytes;
    for (int i = 0; i < TRAFFIC_COUNTS; i++) {
        /* No other sum exceeds the total. */
        if (__builtin_add_overflow(merged->total[i], counts[i], &merged->total[i]))
            return tally_overflow(&loader->content->tally, "the traffic of objects", error);
        merged->by_kind[object->kind][i] += counts[i];
        object->traffic[i] += counts[i];
        use->traffic[i] += counts[i];
    }
    return 0;
}

static int read_tables(struct loader *loader, const struct section *section, struct error *error)
{
    const struct {
        const struct table *table;
        finding_visitor *take;
    } steps[] = {{&object_settings_table, take_setting},
                 {&objects_table, take_object},
                 {&object_traffic_table, take_traffic}};
    for (size_t i = 0; i < LENGTH_OF(steps); i++)
        if (section_read(loader->content, section, steps[i].table, OF_ALL_PROCESSES, steps[i].take,
                         loader, error))
            return -1;
    return 0;
}

int merged_objects_load(struct merged_objects *merged, const struct content *content,
                        const struct section *section, struct error *error)
{
    struct loader loader = {merged, content,
                            .series_process = section_coverage(content, section)->process};
    merged->processes = calloc(content->profile->processes.count + 1, sizeof *merged->processes);
    int result = merged->processes ? read_tables(&loader, section, error) : error_no_memory(error);
    intern_free(&loader.texts);
    intern_free(&loader.object_keys);
    intern_free(&loader.use_keys);
    return result;
}

void merged_objects_free(struct merged_objects *merged)
{
    ARRAY_EACH (object, &merged->objects) {
        free(object->name);
        free(object->module);
        array_free(&object->frames);
    }
    array_free(&merged->objects);
    array_free(&merged->uses);
    array_free(&merged->objects_of_rows);
    free(merged->processes);
}
