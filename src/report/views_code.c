/* The views by code: modules, functions, lines, blocks and opcodes. */
#include <inttypes.h>

#include "report/view.h"

static const struct breakdown_row *row_at(const struct content *content, enum breakdown_kind kind,
                                          size_t index)
{
    return &content->breakdowns[kind].rows.items[index];
}

static const char *file_path(const struct profile *profile, int32_t file)
{
    return file == PROFILE_NONE ? NULL : profile->files.items[file].path;
}

static void add_file_and_line(struct row *row, const struct profile *profile, int32_t file,
                              int32_t line)
{
    row_text(row, file_path(profile, file));
    row_id(row, line > 0 ? line : PROFILE_NONE);
}

static void add_function_and_module(struct row *row, const struct profile *profile, int32_t index)
{
    const struct profile_function *function = &profile->functions.items[index];
    row_text(row, function->name);
    row_text(row, profile->modules.items[function->module].path);
}

static void add_address(struct row *row, uint64_t address)
{
    row_format(row, "0x%" PRIx64, address);
}

static void describe_module(const struct content *content, size_t index, struct row *row)
{
    const struct profile_module *module =
        &content->profile->modules.items[row_at(content, BY_MODULE, index)->subject];
    row_text(row, module->path);
    row_text(row, module->build_id);
    row_count(row, module->has_names);
    row_count(row, module->has_lines);
}

static bool stand_module(const struct content *content, struct standing *standing)
{
    int32_t module = row_at(content, BY_MODULE, standing->row)->subject;
    standing->name = content->profile->modules.items[module].path;
    return true;
}

const struct view view_modules = {
    "modules",
    "Modules",
    (const struct view_column[]){{"module", "module", SHOW_PATH, NULL},
                                 {"build_id", NULL, SHOW_WORD, NULL},
                                 {"has_names", "names", SHOW_FLAG, NULL},
                                 {"has_lines", "lines", SHOW_FLAG, NULL},
                                 {0}},
    NEEDS(BY_MODULE),
    .has_counters = true,
    .breakdown = BY_MODULE,
    .describe = describe_module,
    .stand = stand_module,
};

static void describe_function(const struct content *content, size_t index, struct row *row)
{
    int32_t subject = row_at(content, BY_FUNCTION, index)->subject;
    const struct profile_function *function = &content->profile->functions.items[subject];
    add_function_and_module(row, content->profile, subject);
    add_file_and_line(row, content->profile, function->file, function->line);
    row_text(row, function->symbol);
    add_address(row, function->address);
    row_text(row, work_key(content->tally.function_work[subject]));
    if (content->tally.lacks_calls)
        row_absent(row);
    else
        row_count(row, breakdown_calls(&content->breakdowns[BY_FUNCTION], index));
}

static bool stand_function(const struct content *content, struct standing *standing)
{
    int32_t function = row_at(content, BY_FUNCTION, standing->row)->subject;
    standing->name = content->profile->functions.items[function].name;
    if (view_is_sorted_by(content, "calls"))
        standing->weight = breakdown_calls(&content->breakdowns[BY_FUNCTION], standing->row);
    return true;
}

static bool function_is_runtime(const struct content *content, size_t index)
{
    return content->tally.function_work[row_at(content, BY_FUNCTION, index)->subject] != WORK_OWN;
}

const struct view view_functions = {
    "functions",
    "Functions",
    (const struct view_column[]){{"name", "function", SHOW_NAME, NULL},
                                 {"module", "module", SHOW_MODULE, NULL},
                                 {"file", NULL, SHOW_PATH, NULL},
                                 {"line", NULL, SHOW_ID, NULL},
                                 {"symbol", NULL, SHOW_NAME, NULL},
                                 {"address", NULL, SHOW_WORD, NULL},
                                 {"work", NULL, SHOW_WORD, NULL},
                                 {"calls", "calls", SHOW_COUNT, NULL},
                                 {0}},
    NEEDS(BY_FUNCTION),
    .has_counters = true,
    .breakdown = BY_FUNCTION,
    .describe = describe_function,
    .stand = stand_function,
    .is_runtime = function_is_runtime,
};

static const struct profile_location *location_at(const struct profile *profile, int32_t index)
{
    static const struct profile_location unknown = {PROFILE_NONE, 0, NULL, PROFILE_NONE};
    return index == PROFILE_NONE ? &unknown : &profile->locations.items[index];
}

static void add_place(struct row *row, const struct profile *profile,
                      const struct profile_location *location)
{
    if (location->file == PROFILE_NONE)
        row_text(row, "(unknown)");
    else
        row_format(row, "%s:%d", file_path(profile, location->file), location->line);
}

static void describe_line(const struct content *content, size_t index, struct row *row)
{
    const struct profile *profile = content->profile;
    const struct breakdown_row *line = row_at(content, BY_LOCATION, index);
    const struct profile_location *location = location_at(profile, line->detail);
    add_place(row, profile, location);
    add_file_and_line(row, profile, location->file, location->line);
    add_function_and_module(row, profile, line->subject);
    row_text(row, work_key(content->tally.function_work[line->subject]));
    size_t list = row_begin_list(row);
    while (location->caller != PROFILE_NONE) {
        row_text(row, location->inlined);
        location = location_at(profile, location->caller);
        add_place(row, profile, location);
        add_file_and_line(row, profile, location->file, location->line);
    }
    row_end_list(row, list);
}

static bool stand_line(const struct content *content, struct standing *standing)
{
    int32_t function = row_at(content, BY_LOCATION, standing->row)->subject;
    standing->name = content->profile->functions.items[function].name;
    return true;
}

static bool line_is_runtime(const struct content *content, size_t index)
{
    return content->tally.function_work[row_at(content, BY_LOCATION, index)->subject] != WORK_OWN;
}

/* In text, the heading of a list's field is the words that come before it. */
static const struct view_column frame_fields[] = {{"function", "in ", SHOW_NAME, NULL},
                                                  {NULL, ", inlined at ", SHOW_FILE, NULL},
                                                  {"file", NULL, SHOW_PATH, NULL},
                                                  {"line", NULL, SHOW_ID, NULL},
                                                  {0}};

const struct view view_lines = {
    "lines",
    "Source lines",
    (const struct view_column[]){{NULL, "line", SHOW_FILE, NULL},
                                 {"file", NULL, SHOW_PATH, NULL},
                                 {"line", NULL, SHOW_ID, NULL},
                                 {"function", "function", SHOW_NAME, NULL},
                                 {"module", NULL, SHOW_FILE, NULL},
                                 {"work", NULL, SHOW_WORD, NULL},
                                 {"inlined", "", SHOW_LIST, frame_fields},
                                 {0}},
    NEEDS(BY_LOCATION),
    .has_counters = true,
    .breakdown = BY_LOCATION,
    .describe = describe_line,
    .stand = stand_line,
    .is_runtime = line_is_runtime,
};

/* Only text has this view, and lays it out itself. */
const struct view view_source = {"source", "Annotated source", .needs = NEEDS(BY_SOURCE_LINE)};

static bool has_code(const struct content *content)
{
    return !content->tally.lacks_code;
}

static void add_disassembly(struct row *row, const struct profile_block *block)
{
    size_t list = row_begin_list(row);
    for (size_t i = 0, offset = 0; i < block->instruction_count; i++) {
        char text[FACTS_TEXT_SIZE];
        uint64_t address = block->address + offset;
        offset += facts_disassemble(block->bytes + offset, block->size - offset, address, text);
        add_address(row, address);
        row_format(row, "%s", text);
    }
    row_end_list(row, list);
}

static void add_successors(struct row *row, const struct content *content, int32_t block)
{
    size_t count, list = row_begin_list(row);
    const struct tally_edge *edges = tally_successors(&content->tally, block, &count);
    for (size_t i = 0; i < count; i++) {
        const struct profile_block *target = &content->profile->blocks.items[edges[i].target];
        row_id(row, edges[i].target);
        add_address(row, target->address);
        row_text(row, content->profile->functions.items[target->function].name);
        row_count(row, edges[i].count);
    }
    row_end_list(row, list);
}

/* IR blocks often begin with phis, which have no line. */
static int32_t block_location(const struct profile *profile, const struct profile_block *block)
{
    uint32_t index = 0;
    while (profile_is_ir(profile) && block->locations[index] == PROFILE_NONE &&
           index + 1 < block->instruction_count)
        index++;
    return block->locations[index];
}

static void describe_block(const struct content *content, size_t index, struct row *row)
{
    const struct profile *profile = content->profile;
    int32_t id = row_at(content, BY_BLOCK, index)->subject;
    const struct profile_block *block = &profile->blocks.items[id];
    const struct profile_location *location = location_at(profile, block_location(profile, block));
    row_id(row, id);
    add_function_and_module(row, profile, block->function);
    add_address(row, block->address);
    row_count(row, block->size);
    add_file_and_line(row, profile, location->file, location->line);
    add_place(row, profile, location);
    row_count(row, content->tally.blocks[id].executions);
    if (code_ends_in_branch(&content->tally.code, id))
        row_count(row, content->tally.blocks[id].taken);
    else
        row_empty(row);
    add_disassembly(row, block);
    add_successors(row, content, id);
}

static bool stand_block(const struct content *content, struct standing *standing)
{
    int32_t block = row_at(content, BY_BLOCK, standing->row)->subject;
    int32_t function = content->profile->blocks.items[block].function;
    standing->name = content->profile->functions.items[function].name;
    if (view_is_sorted_by(content, "executions"))
        standing->weight = content->tally.blocks[block].executions;
    return true;
}

static const struct view_column instruction_fields[] = {
    {"address", "", SHOW_WORD, NULL}, {"text", "  ", SHOW_WORD, NULL}, {0}};
static const struct view_column successor_fields[] = {{"block", NULL, SHOW_ID, NULL},
                                                      {"address", "-> ", SHOW_WORD, NULL},
                                                      {"function", " in ", SHOW_NAME, NULL},
                                                      {"count", ": ", SHOW_COUNT, NULL},
                                                      {0}};

const struct view view_blocks = {
    "blocks",
    "Basic blocks",
    (const struct view_column[]){{"id", NULL, SHOW_ID, NULL},
                                 {"function", "function", SHOW_NAME, NULL},
                                 {"module", NULL, SHOW_FILE, NULL},
                                 {"address", NULL, SHOW_WORD, NULL},
                                 {"size", NULL, SHOW_COUNT, NULL},
                                 {"file", NULL, SHOW_PATH, NULL},
                                 {"line", NULL, SHOW_ID, NULL},
                                 {NULL, "line", SHOW_FILE, NULL},
                                 {"executions", "runs", SHOW_COUNT, NULL},
                                 {"taken", "taken", SHOW_COUNT, NULL},
                                 {"disassembly", "", SHOW_LIST, instruction_fields},
                                 {"successors", "", SHOW_LIST, successor_fields},
                                 {0}},
    NEEDS(BY_BLOCK) | NEEDS_EDGES,
    .has_counters = true,
    .breakdown = BY_BLOCK,
    .describe = describe_block,
    .stand = stand_block,
    .is_present = has_code,
};

static void describe_opcode(const struct content *content, size_t index, struct row *row)
{
    row_text(row, facts_opcode_name(row_at(content, BY_OPCODE, index)->subject));
}

static bool stand_opcode(const struct content *content, struct standing *standing)
{
    standing->name = facts_opcode_name(row_at(content, BY_OPCODE, standing->row)->subject);
    return true;
}

const struct view view_mix = {
    "mix",
    "Instruction mix",
    (const struct view_column[]){{"opcode", "opcode", SHOW_WORD, NULL}, {0}},
    NEEDS(BY_OPCODE),
    .has_counters = true,
    .breakdown = BY_OPCODE,
    .describe = describe_opcode,
    .stand = stand_opcode,
    .is_present = has_code,
};

static size_t count_feeds(const struct content *content)
{
    return content->feeds.count;
}

static void describe_feed(const struct content *content, size_t index, struct row *row)
{
    const struct feed_row *feed = &content->feeds.items[index];
    row_text(row, facts_opcode_name(feed->feeds.opcode));
    size_t list = row_begin_list(row);
    for (size_t i = 0; i < feed->feeds.producer_count; i++)
        row_text(row, facts_opcode_name(feed->feeds.producers[i]));
    row_end_list(row, list);
    row_count(row, feed->count);
    uint64_t all = content->tally.total.values[COUNTER_INSTRUCTIONS];
    row_format(row, "%s", figure_share(feed->count, all).text);
}

static bool stand_feed(const struct content *content, struct standing *standing)
{
    const struct feed_row *feed = &content->feeds.items[standing->row];
    standing->name = facts_opcode_name(feed->feeds.opcode);
    standing->weight = feed->count;
    return true;
}

static const struct view_column producer_fields[] = {{"opcode", NULL, SHOW_WORD, NULL}, {0}};

const struct view view_feeds = {
    "feeds",
    "Opcodes and what feeds them",
    (const struct view_column[]){{"opcode", "opcode", SHOW_WORD, NULL},
                                 {"producers", "fed by", SHOW_LIST, producer_fields},
                                 {"count", "count", SHOW_COUNT, NULL},
                                 {NULL, "share", SHOW_REAL, NULL},
                                 {0}},
    NEEDS_FEEDS,
    .row_count = count_feeds,
    .describe = describe_feed,
    .stand = stand_feed,
    .is_present = has_code,
};
