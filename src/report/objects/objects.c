#include "report/objects/objects.h"

#include <inttypes.h>

#include "report/objects/merged_objects.h"
#include "report/printable.h"

/* clang-format off */
#define TRAFFIC_COLUMNS                                                                            \
    {NULL, "share", SHOW_PERCENT, NULL},                                                           \
    {"loads", NULL, SHOW_COUNT, NULL},                                                             \
    {"stores", NULL, SHOW_COUNT, NULL},                                                            \
    {"bytes_loaded", "loaded", SHOW_BYTES, NULL},                                                  \
    {"bytes_stored", "stored", SHOW_BYTES, NULL},                                                  \
    {"l1_misses", "L1 miss", SHOW_COUNT, NULL},                                                    \
    {"l2_misses", "L2 miss", SHOW_COUNT, NULL},                                                    \
    {"l3_misses", "L3 miss", SHOW_COUNT, NULL},                                                    \
    {"l4_misses", "L4 miss", SHOW_COUNT, NULL}
#define LABEL_COLUMNS                                                                              \
    {NULL, "kind", SHOW_WORD, NULL},                                                               \
    {NULL, "object", SHOW_NAME, NULL}
/* clang-format on */

enum { LABEL_WIDTH = 24, SHORT_LABEL_WIDTH = 14, LEAST_NAME_WIDTH = 8 };

static const char *const kind_names[OBJECT_KINDS] = {"none",    "heap",  "mapping", "global",
                                                     "section", "stack", "tag"};

static const struct merged_objects *merged_of(const struct content *content)
{
    return section_state(content, &objects_section);
}

static uint64_t weight_of(const struct content *content, const uint64_t *traffic)
{
    static const char *const keys[] = {"loads", "stores", "bytes_loaded", "bytes_stored"};
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (view_is_sorted_by(content, keys[i]))
            return traffic[i];
    return traffic[TRAFFIC_BYTES_LOADED] + traffic[TRAFFIC_BYTES_STORED];
}

static bool has_traffic(const uint64_t *traffic)
{
    return traffic[TRAFFIC_LOADS] || traffic[TRAFFIC_STORES];
}

static void row_traffic(struct row *row, const struct content *content, const uint64_t *traffic)
{
    const struct merged_objects *merged = merged_of(content);
    row_share(row, weight_of(content, traffic), weight_of(content, merged->total));
    for (uint32_t i = 0; i < TRAFFIC_COUNTS; i++) {
        if (i < TRAFFIC_MISSES + merged->level_count)
            row_count(row, traffic[i]);
        else
            row_absent(row);
    }
}

static bool is_allocated(const struct merged_object *object)
{
    return object->kind == OBJECT_HEAP || object->kind == OBJECT_MAPPING;
}

static const char *name_of(const struct merged_object *object)
{
    if (is_allocated(object))
        return object->site ? object->site->function : "(unknown site)";
    if (object->name)
        return object->name;
    return object->kind == OBJECT_STACK  ? "(stack)"
           : object->kind == OBJECT_NONE ? "(no object)"
                                         : "(outside sections)";
}

static const char *module_of(const struct merged_object *object)
{
    return object->site ? object->site->module : object->module;
}

static const char *short_kind(const struct merged_object *object)
{
    if (!is_allocated(object) || !object->name)
        return kind_names[object->kind];
    return strstr(object->name, "align")     ? "aligned"
           : strstr(object->name, "realloc") ? "realloc"
                                             : object->name;
}

/* A site's line, or the library that holds the object; else empty. */
static struct figure place_of_object(const struct merged_object *object)
{
    if (object->site && object->site->file)
        return figure_format("%.40s:%d", basename(object->site->file), object->site->line);
    const char *module = module_of(object) ? basename(module_of(object)) : "";
    return figure_format("%.*s", strstr(module, ".so") ? (int)strcspn(module, ".-") : 0, module);
}

static void row_name(struct row *row, const struct content *content,
                     const struct merged_object *object, size_t width)
{
    struct figure place = place_of_object(object);
    size_t taken = place.text[0] ? strlen(place.text) + strlen(" ()") : 0;
    bool is_full = content->options->full_names, has_room = taken + LEAST_NAME_WIDTH <= width;
    char *name = printable(name_of(object));
    row->failed |= !name;
    if (name && !is_full)
        shorten_name(name, has_room ? width - taken : width);
    if (taken && (has_room || is_full))
        row_format(row, "%s (%s)", name ?: "", place.text);
    else
        row_format(row, "%s", object->site && object->site->file ? place.text : name ?: "");
    free(name);
}

char *objects_label(const struct content *content, const struct merged_object *object)
{
    struct row row = {0};
    row_name(&row, content, object, 2 * (size_t)LABEL_WIDTH);
    char *label = row.failed ? NULL : strdup(row.cells.items[0].text);
    row_free(&row);
    return label;
}

const char *objects_kind_name(const struct merged_object *object)
{
    return kind_names[object->kind];
}

/* Fills in LABEL_COLUMNS. */
static void row_label(struct row *row, const struct content *content,
                      const struct merged_object *object)
{
    row_text(row, short_kind(object));
    row_name(row, content, object, LABEL_WIDTH);
}

static void row_time(struct row *row, int64_t time)
{
    if (time < 0)
        row_empty(row);
    else
        row_count(row, time);
}

static void row_size_and_life(struct row *row, const struct merged_object *object)
{
    const struct object_size *size = &object->size;
    const uint64_t sizes[] = {size->allocations, size->resizes, size->bytes_allocated,
                              size->peak_live_bytes, size->live_bytes};
    for (size_t i = 0; i < LENGTH_OF(sizes); i++) {
        if (size->allocations)
            row_count(row, sizes[i]);
        else
            row_empty(row);
    }
    row_time(row, object->life.first_allocation);
    row_time(row, object->life.first_access);
    row_time(row, object->life.last_access);
    row_time(row, object->life.last_release);
}

static void row_identity(struct row *row, const struct merged_object *object)
{
    const struct shown_frame *site = object->site;
    row_text(row, kind_names[object->kind]);
    row_text(row, name_of(object));
    row_text(row, is_allocated(object) ? object->name : NULL);
    row_text(row, site ? object->frames.items[object->frames.count - 1].function : NULL);
    row_text(row, site ? site->file : NULL);
    row_id(row, site && site->line ? site->line : -1);
    row_text(row, module_of(object));
    if (module_of(object))
        row_format(row, "0x%" PRIx64, object->address);
    else
        row_empty(row);
}

static size_t count_objects(const struct content *content)
{
    return merged_of(content)->objects.count;
}

static void describe_object(const struct content *content, size_t index, struct row *row)
{
    const struct merged_object *object = &merged_of(content)->objects.items[index];
    row_count(row, index);
    row_label(row, content, object);
    row_identity(row, object);
    row_traffic(row, content, object->traffic);
    row_size_and_life(row, object);
    row_frames(row, object->frames.items, object->frames.count);
}

/* --function and --module choose the objects that such code accesses. */
static bool is_selected(const struct content *content, const struct merged_object *object)
{
    return has_traffic(object->traffic) || section_selects_instruction(content, PROFILE_NONE);
}

static bool stand_object(const struct content *content, struct standing *standing)
{
    const struct merged_object *object = &merged_of(content)->objects.items[standing->row];
    standing->weight = weight_of(content, object->traffic);
    standing->name = name_of(object);
    return is_selected(content, object);
}

static const struct view view_objects = {
    .name = "objects",
    .title = "Data objects",
    .key = "list",
    .columns = (const struct view_column[]){{"id", NULL, SHOW_ID, NULL},
                                            LABEL_COLUMNS,
                                            {"kind", NULL, SHOW_WORD, NULL},
                                            {"name", NULL, SHOW_NAME, NULL},
                                            {"allocator", NULL, SHOW_WORD, NULL},
                                            {"function", NULL, SHOW_NAME, NULL},
                                            {"file", NULL, SHOW_PATH, NULL},
                                            {"line", NULL, SHOW_ID, NULL},
                                            {"module", NULL, SHOW_MODULE, NULL},
                                            {"address", NULL, SHOW_WORD, NULL},
                                            TRAFFIC_COLUMNS,
                                            {"allocations", NULL, SHOW_COUNT, NULL},
                                            {"resizes", NULL, SHOW_COUNT, NULL},
                                            {"bytes_allocated", NULL, SHOW_SIZE, NULL},
                                            {"peak_live_bytes", "size", SHOW_SIZE, NULL},
                                            {"live_bytes", NULL, SHOW_SIZE, NULL},
                                            {"first_allocation", NULL, SHOW_COUNT, NULL},
                                            {"first_access", NULL, SHOW_COUNT, NULL},
                                            {"last_access", NULL, SHOW_COUNT, NULL},
                                            {"last_release", NULL, SHOW_COUNT, NULL},
                                            {"frames", NULL, SHOW_LIST, shown_frame_fields},
                                            {0}},
    .row_count = count_objects,
    .describe = describe_object,
    .stand = stand_object,
    .in_overview = true,
};

static void describe_size(const struct content *content, size_t index, struct row *row)
{
    const struct merged_object *object = &merged_of(content)->objects.items[index];
    row_label(row, content, object);
    row_size_and_life(row, object);
}

/* The stacks' size is only reserved, and sections hold the variables. */
static bool stand_size(const struct content *content, struct standing *standing)
{
    const struct merged_object *object = &merged_of(content)->objects.items[standing->row];
    standing->weight = object->size.peak_live_bytes;
    standing->name = name_of(object);
    return is_selected(content, object) && object->size.allocations &&
           object->kind != OBJECT_STACK && object->kind != OBJECT_SECTION;
}

static const struct view view_sizes = {
    .name = "objects_sizes",
    .title = "Data objects: size, and lifetime in instructions",
    .columns = (const struct view_column[]){LABEL_COLUMNS,
                                            {NULL, "blocks", SHOW_COUNT, NULL},
                                            {"resizes", NULL, SHOW_COUNT, NULL},
                                            {NULL, "total", SHOW_SIZE, NULL},
                                            {NULL, "peak", SHOW_SIZE, NULL},
                                            {"live_bytes", NULL, SHOW_SIZE, NULL},
                                            {NULL, "made", SHOW_COUNT, NULL},
                                            {NULL, "1st use", SHOW_COUNT, NULL},
                                            {NULL, "last use", SHOW_COUNT, NULL},
                                            {NULL, "freed", SHOW_COUNT, NULL},
                                            {0}},
    .row_count = count_objects,
    .describe = describe_size,
    .stand = stand_size,
    .only = IN_TEXT,
};

static size_t count_kinds(const struct content *content)
{
    (void)content;
    return OBJECT_KINDS;
}

static void describe_kind(const struct content *content, size_t index, struct row *row)
{
    row_text(row, kind_names[index]);
    row_traffic(row, content, merged_of(content)->by_kind[index]);
}

static bool stand_kind(const struct content *content, struct standing *standing)
{
    const uint64_t *traffic = merged_of(content)->by_kind[standing->row];
    standing->weight = weight_of(content, traffic);
    standing->name = kind_names[standing->row];
    return has_traffic(traffic);
}

static const struct view view_kinds = {
    .name = "objects_kinds",
    .title = "Data objects by kind",
    .key = "kinds",
    .columns =
        (const struct view_column[]){{"kind", "kind", SHOW_WORD, NULL}, TRAFFIC_COLUMNS, {0}},
    .row_count = count_kinds,
    .describe = describe_kind,
    .stand = stand_kind,
};

static size_t count_uses(const struct content *content)
{
    return merged_of(content)->uses.count;
}

static void describe_use(const struct content *content, size_t index, struct row *row)
{
    const struct object_use *use = &merged_of(content)->uses.items[index];
    const struct merged_object *object = &merged_of(content)->objects.items[use->object];
    row_count(row, use->object);
    row_text(row, name_of(object));
    row_name(row, content, object, SHORT_LABEL_WIDTH);
    row_line(row, content, use->instruction);
    row_traffic(row, content, use->traffic);
}

static bool stand_use(const struct content *content, struct standing *standing)
{
    const struct object_use *use = &merged_of(content)->uses.items[standing->row];
    standing->weight = weight_of(content, use->traffic);
    standing->name = name_of(&merged_of(content)->objects.items[use->object]);
    return true;
}

static const struct view view_uses = {
    .name = "objects_lines",
    .title = "Data objects by the line that accesses them",
    .key = "lines",
    .columns = (const struct view_column[]){{"object", NULL, SHOW_ID, NULL},
                                            {"name", NULL, SHOW_NAME, NULL},
                                            {NULL, "object", SHOW_NAME, NULL},
                                            LINE_COLUMNS,
                                            TRAFFIC_COLUMNS,
                                            {0}},
    .row_count = count_uses,
    .describe = describe_use,
    .stand = stand_use,
};

static int load(const struct content *content, void *state, struct error *error)
{
    struct merged_objects *merged = state;
    if (merged_objects_load(merged, content, &objects_section, error))
        return -1;
    if (merged->has_mixed_levels &&
        section_note(content, error,
                     "The misses of objects are summed over caches with different numbers of "
                     "levels; choose one with --process or --rank."))
        return -1;
    if (merged->unowned_in_children <=
        (merged->total[TRAFFIC_LOADS] + merged->total[TRAFFIC_STORES]) / 100)
        return 0;
    return section_note(content, error,
                        "In a forked child, blocks that the parent allocated count as \"(no "
                        "object)\".");
}

static void release(void *state)
{
    merged_objects_free(state);
}

static void summarize(const struct content *content, FILE *out)
{
    const struct merged_objects *merged = merged_of(content);
    const struct merged_object *top = merged->objects.items;
    ARRAY_EACH (object, &merged->objects)
        if (weight_of(content, object->traffic) > weight_of(content, top->traffic))
            top = object;
    if (!top || !has_traffic(top->traffic))
        return;
    fprintf(out, "objects: %s of the bytes moved are in ",
            figure_share(weight_of(content, top->traffic), weight_of(content, merged->total)).text);
    if (top->site && top->site->file)
        fprintf(out, "the %s at %s:%d\n", top->name ?: "allocation", basename(top->site->file),
                top->site->line);
    else if (is_allocated(top))
        fprintf(out, "the %s in %.40s\n", top->name ?: "allocation", name_of(top));
    else
        fprintf(out, "%.50s\n", top->kind == OBJECT_STACK ? "the stack" : name_of(top));
}

const struct section objects_section = {
    .analysis = "objects",
    .name = "objects",
    .views =
        (const struct view *const[]){&view_objects, &view_sizes, &view_kinds, &view_uses, NULL},
    .has_series = true,
    .depends_on_order = true,
    .state_size = sizeof(struct merged_objects),
    .load = load,
    .release = release,
    .summarize = summarize,
};
