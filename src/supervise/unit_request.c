/* Takes a unit that a process shows, unless it clashes with the first. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "byfl/options.h"
#include "supervise/instrumented.h"
#include "symbols/units.h"

struct parcel {
    struct ir_parcel head;
    struct unit unit;
    uint64_t *globals;
};

static int unpack(struct parcel *parcel, const uint8_t *bytes, size_t size, struct error *error)
{
    memcpy(&parcel->head, bytes, sizeof parcel->head);
    bytes += sizeof parcel->head;
    size -= sizeof parcel->head;
    if (unit_read(&parcel->unit, parcel->head.address - parcel->head.bias, bytes, size, error))
        return -1;
    const struct ir_unit *description = parcel->unit.description;
    size -= description->bytes;
    if (size != description->global_count * sizeof *parcel->globals)
        return error_set(error, "the list of its variables is damaged");
    if (!(parcel->globals = malloc(size + 1)))
        return error_no_memory(error);
    memcpy(parcel->globals, bytes + description->bytes, size);
    return 0;
}

static int read_parcel(struct parcel *parcel, int fd, struct error *error)
{
    struct stat status = {0};
    fstat(fd, &status);
    uint8_t *bytes = malloc(status.st_size + 1);
    if (!bytes)
        return error_no_memory(error);
    int result = status.st_size >= (off_t)sizeof parcel->head &&
                         pread(fd, bytes, status.st_size, 0) == status.st_size
                     ? unpack(parcel, bytes, status.st_size, error)
                     : error_set(error, "the description of its code cannot be read");
    free(bytes);
    return result;
}

static int describe_build(const struct unit *unit, struct byfl_text *text, struct error *error)
{
    struct byfl_options options = BYFL_DEFAULT_OPTIONS;
    UNIT_EACH (word, unit, IR_UNIT_OPTIONS, uint32_t)
        if (byfl_options_take(&options, unit_text(unit, *word), error))
            return -1;
    *text = byfl_describe_build(unit->description->flags & IR_UNIT_IS_BYFL, &options);
    return 0;
}

static int check_agreement(const struct unit *first, const struct unit *unit, struct error *error)
{
    struct byfl_text theirs, own;
    if (describe_build(first, &theirs, error) || describe_build(unit, &own, error))
        return -1;
    if (strcmp(own.text, theirs.text) == 0)
        return 0;
    return error_set(error, "its options clash: %s was compiled %s, but %s %s; compile all alike",
                     unit_text(unit, unit->description->source), own.text,
                     unit_text(first, first->description->source), theirs.text);
}

static bool remember(struct harvest *harvest, struct place place, const struct unit *unit)
{
    if (intern_find(&harvest->unit_places, &place, sizeof place) >= 0)
        return true;
    return array_push(&harvest->units, (struct harvest_unit){.description = place, .unit = unit}) &&
           intern_add(&harvest->unit_places, &place, sizeof place) >= 0;
}

static int add_to_module(struct server *server, const char *path, struct parcel *parcel,
                         struct ir_answer *answer, struct error *error)
{
    if ((answer->module = modules_add_instrumented(server->modules, path, error)) < 0)
        return -1;
    struct units *units = modules_units(server->modules, answer->module);
    struct place place = {answer->module, parcel->unit.address};
    if (!symbols_extent(modules_symbols(server->modules, answer->module), &answer->start,
                        &answer->end))
        answer->start = answer->end = 0;
    struct unit unit = parcel->unit;
    bool is_added = units_add(units, &unit, parcel->globals, parcel->head.bias) &&
                    remember(&server->harvest, place, units_find(units, place.offset));
    parcel->unit = unit; /* empty if it was taken over */
    return is_added ? 0 : error_no_memory(error);
}

static int take(struct instrumented *run, const char *path, struct parcel *parcel,
                struct ir_answer *answer, struct error *error)
{
    struct server *server = &run->session.server;
    if (parcel->head.has_categorizer && !(parcel->unit.description->flags & IR_UNIT_POLLS))
        history_note(&server->harvest.history,
                     "bf_categorize_counters() is not called without -bf-every-bb");
    modules_lock(server->modules);
    int result = add_to_module(server, path, parcel, answer, error);
    modules_unlock(server->modules);
    return result;
}

int instrumented_take_unit(struct instrumented *run, const char *path, int fd,
                           struct ir_answer *answer, struct error *error)
{
    struct parcel parcel = {0};
    struct error cause, refusal;
    int result = 0;
    answer->is_failure =
        read_parcel(&parcel, fd, &cause) || check_agreement(run->first, &parcel.unit, &cause);
    if (answer->is_failure) {
        error_format(&refusal, 0, "cannot count %s: %s", path, cause.message);
        snprintf(answer->message, sizeof answer->message, "%s", refusal.message);
    } else {
        result = take(run, path, &parcel, answer, error);
    }
    unit_free(&parcel.unit);
    free(parcel.globals);
    return result;
}
