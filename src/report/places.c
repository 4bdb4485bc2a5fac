#include "report/places.h"

#include <inttypes.h>

#include "profile/tables_objects.h"
#include "report/section.h"

struct code_place place_of(const struct content *content, int32_t instruction)
{
    if (instruction == PROFILE_NONE)
        return (struct code_place){.function = PROFILE_NONE, .function_name = "(unknown)"};
    const struct profile *profile = content->profile;
    const struct profile_instruction *row = &profile->instructions.items[instruction];
    const struct profile_function *function = &profile->functions.items[row->function];
    struct code_place place = {row->function, function->name,
                               profile->modules.items[function->module].path,
                               .address = row->address};
    if (row->location == PROFILE_NONE)
        return place;
    const struct profile_location *location = &profile->locations.items[row->location];
    place.file = location->file == PROFILE_NONE ? NULL : profile->files.items[location->file].path;
    place.line = place.file && location->line > 0 ? location->line : 0;
    place.inlined = location->inlined;
    return place;
}

const struct profile_location *place_naming_location(const struct profile *profile, int32_t first)
{
    const struct profile_location *locations = profile->locations.items;
    for (int32_t at = first; at != PROFILE_NONE; at = locations[at].caller)
        if (locations[at].file != PROFILE_NONE &&
            !is_system_header(profile->files.items[locations[at].file].path))
            return &locations[at];
    return first == PROFILE_NONE ? NULL : &locations[first];
}

void row_function(struct row *row, const struct content *content, int32_t instruction)
{
    struct code_place place = place_of(content, instruction);
    row_text(row, place.function_name);
    row_text(row, place.module);
}

void row_line(struct row *row, const struct content *content, int32_t instruction)
{
    struct code_place place = place_of(content, instruction);
    if (place.file)
        row_format(row, "%s:%d", place.file, place.line);
    else
        row_empty(row);
    row_text(row, place.function_name);
    row_text(row, place.file);
    row_id(row, place.line ?: PROFILE_NONE);
    row_text(row, place.module);
}

void row_instruction(struct row *row, const struct content *content, int32_t instruction)
{
    row_line(row, content, instruction);
    if (instruction == PROFILE_NONE)
        row_empty(row);
    else
        row_format(row, "0x%" PRIx64, place_of(content, instruction).address);
}

struct place_key {
    int32_t subject, file, line;
};

static struct place_key key_of(const struct place_sums *sums, const struct profile *profile,
                               int32_t instruction)
{
    if (instruction == PROFILE_NONE || sums->grain == PER_INSTRUCTION)
        return (struct place_key){instruction, PROFILE_NONE, 0};
    const struct profile_instruction *row = &profile->instructions.items[instruction];
    if (sums->grain == PER_FUNCTION || row->location == PROFILE_NONE)
        return (struct place_key){row->function, PROFILE_NONE, 0};
    const struct profile_location *location = &profile->locations.items[row->location];
    return (struct place_key){row->function, location->file,
                              location->file == PROFILE_NONE ? 0 : location->line};
}

int place_sums_add(struct place_sums *sums, const struct content *content, int32_t instruction,
                   const uint64_t *values, struct error *error)
{
    if (!section_selects_instruction(content, instruction))
        return 0;
    struct place_key key = key_of(sums, content->profile, instruction);
    int32_t row = intern_add(&sums->keys, &key, sizeof key);
    if (row < 0 || ((size_t)row == sums->instructions.count &&
                    !(array_extend(&sums->values, sums->width) &&
                      array_push(&sums->instructions, instruction))))
        return error_no_memory(error);
    uint64_t *sum = &sums->values.items[row * sums->width];
    for (size_t i = 0; i < sums->width; i++)
        if (__builtin_add_overflow(sum[i], values[i], &sum[i]))
            return tally_overflow(&content->tally, "an analysis's counts", error);
    return 0;
}

const uint64_t *place_sums_of_function(const struct place_sums *sums, int32_t function)
{
    struct place_key key = {function, PROFILE_NONE, 0};
    int32_t row = intern_find(&sums->keys, &key, sizeof key);
    return row < 0 ? NULL : place_sums_row(sums, row);
}

bool place_sums_stand(const struct place_sums *sums, const struct content *content, size_t value,
                      struct standing *standing)
{
    standing->weight = place_sums_row(sums, standing->row)[value];
    struct code_place place = place_of(content, sums->instructions.items[standing->row]);
    standing->name = place.function_name;
    standing->place = sums->grain == PER_LINE ? (uint64_t)place.line : place.address;
    return true;
}

void place_sums_free(struct place_sums *sums)
{
    array_free(&sums->instructions);
    array_free(&sums->values);
    intern_free(&sums->keys);
}
