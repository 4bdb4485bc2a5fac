#include "throughput/model/rules.h"

#include "throughput/model/catalog.h"
#include "throughput/model/change.h"
#include "throughput/model/forms.h"
#include "throughput/model/pattern.h"

#include <string.h>

enum { MAX_RULE_LENGTH = 511 };

struct reader {
    struct uarch *uarch;
    struct port_groups groups;
    bool applies; /* the present section names the model */
    struct error *error;
};

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text;
}

/* "[SNB-BDW ZEN1]" */
static int read_section(struct reader *reader, char *names)
{
    const struct uarch_entry *own = uarch_entry_named(reader->uarch->name);
    reader->applies = false;
    for (char *range; (range = strsep(&names, "[ ]"));) {
        if (!*range)
            continue;
        const struct uarch_entry *first = uarch_entry_named(strsep(&range, "-"));
        const struct uarch_entry *last = range ? uarch_entry_named(range) : first;
        if (!first || !last)
            return error_set(reader->error, "the section names an unknown model");
        reader->applies |= own && uarch_entry_index(first) <= uarch_entry_index(own) &&
                           uarch_entry_index(own) <= uarch_entry_index(last);
    }
    return 0;
}

static int set_parameter(struct reader *reader, const char *name, const char *text)
{
    float value;
    if (rule_number_parse(text, &value, reader->error) < 0)
        return -1;
#define X(type, field)                                                                             \
    if (strcmp(name, #field) == 0) {                                                               \
        reader->uarch->parameters.field = (type)value;                                             \
        return 0;                                                                                  \
    }
    UARCH_PARAMETERS(X)
#undef X
    return error_set(reader->error, "unknown parameter \"%s\"", name);
}

static int mark_isa_sets(struct reader *reader, char *patterns, bool lacks)
{
    const char *names[ZYDIS_ISA_SET_MAX_VALUE + 1];
    for (size_t set = 0; set < LENGTH_OF(names); set++)
        names[set] = ZydisISASetGetString(set);
    for (const char *pattern; (pattern = strsep(&patterns, " "));) {
        bool found = false;
        for (size_t set = 0; set < LENGTH_OF(names); set++) {
            if ((*pattern == '*' || *pattern == *names[set]) &&
                form_pattern_matches(pattern, names[set])) {
                reader->uarch->forms->lacks[set] = lacks;
                found = true;
            }
        }
        if (!found)
            return error_set(reader->error, "no instruction set matches \"%s\"", pattern);
    }
    return 0;
}

static int add_ports(struct reader *reader, char *names, bool are_pipes)
{
    for (const char *name; (name = strsep(&names, " "));)
        if (uarch_add_port(reader->uarch, name, are_pipes, reader->error) < 0)
            return -1;
    return 0;
}

static int add_group(struct reader *reader, const char *name, char *text)
{
    struct port_groups *groups = &reader->groups;
    port_set ports;
    if (port_set_parse(reader->uarch, groups, text, &ports, reader->error) < 0)
        return -1;
    if (groups->count == MAX_PORT_GROUPS || strlen(name) >= UARCH_PORT_NAME_SIZE)
        return error_set(reader->error, "there are too many sets, or the name is too long");
    memcpy(groups->items[groups->count].name, name, strlen(name) + 1);
    groups->items[groups->count++].ports = ports;
    return 0;
}

static int read_assignment(struct reader *reader, const char *name, char *value)
{
    if (!strcmp(name, "has") || !strcmp(name, "lacks"))
        return mark_isa_sets(reader, value, !strcmp(name, "lacks"));
    if (!strcmp(name, "ports") || !strcmp(name, "pipes"))
        return add_ports(reader, value, !strcmp(name, "pipes"));
    if (!strncmp(name, "set ", strlen("set ")))
        return add_group(reader, name + strlen("set "), value);
    if (!strcmp(name, "unindexed_ports"))
        return port_set_parse(reader->uarch, &reader->groups, value,
                              &reader->uarch->forms->unindexed_ports, reader->error);
    return set_parameter(reader, name, value);
}

static int change_accesses(struct reader *reader, struct access_cost *accesses, const char *pattern,
                           const struct cost_change *change)
{
    static const char *const classes[ACCESS_CLASSES] = {"integer", "128", "256", "512"};
    const struct form_cost *values = &change->values;
    int count = 0;
    if (values->use_count > LENGTH_OF(accesses->uses))
        return error_set(reader->error, "the access has too many sets of ports");
    for (unsigned i = 0; i < ACCESS_CLASSES; i++) {
        if (!form_pattern_matches(pattern, classes[i]))
            continue;
        count++;
        accesses[i].latency = values->latency < 0 ? accesses[i].latency : values->latency;
        accesses[i].slots = change->sets_slots ? values->slots : accesses[i].slots;
        accesses[i].use_count = change->sets_uses ? values->use_count : accesses[i].use_count;
        memcpy(accesses[i].uses, values->uses, values->use_count * sizeof *values->uses);
    }
    return count;
}

static int read_correction(struct reader *reader, const char *pattern, char *settings)
{
    struct uarch *uarch = reader->uarch;
    struct cost_change change;
    if (cost_change_parse(uarch, &reader->groups, settings, &change, reader->error) < 0)
        return -1;
    int count;
    if (!strncmp(pattern, "load ", strlen("load ")))
        count = change_accesses(reader, uarch->loads, pattern + strlen("load "), &change);
    else if (!strncmp(pattern, "store ", strlen("store ")))
        count = change_accesses(reader, uarch->stores, pattern + strlen("store "), &change);
    else
        count = cost_change_apply(uarch, pattern, &change, reader->error);
    return count ? count : error_set(reader->error, "nothing matches \"%s\"", pattern);
}

static int read_line(struct reader *reader, const char *start, size_t length)
{
    char line[MAX_RULE_LENGTH + 1];
    if (length > MAX_RULE_LENGTH)
        return error_set(reader->error, "the line is longer than %d bytes", MAX_RULE_LENGTH);
    *(char *)mempcpy(line, start, length) = '\0';
    *strchrnul(line, '#') = '\0';
    if (*line == '[')
        return read_section(reader, line);
    char *divider = strpbrk(line, ":=");
    if (!divider)
        return *trim(line) ? error_set(reader->error, "the line has neither ':' nor '='") : 0;
    bool is_correction = *divider == ':';
    *divider = '\0';
    return (is_correction ? read_correction : read_assignment)(reader, trim(line),
                                                               trim(divider + 1));
}

static int read_file(struct reader *reader, const struct rule_file *file, struct error *error)
{
    reader->applies = false;
    const char *line = file->text;
    for (unsigned number = 1; *line; number++) {
        const char *end = strchrnul(line, '\n');
        bool matters = *line == '[' || (reader->applies && *line != '#');
        if (matters && read_line(reader, line, (size_t)(end - line)) < 0)
            return error_set(error, "%s:%u: %s", file->name, number, reader->error->message);
        line = end + (*end != '\0');
    }
    return 0;
}

int uarch_apply_rules(struct uarch *uarch, const struct rule_file *files, size_t count,
                      struct error *error)
{
    struct error cause;
    struct reader reader = {.uarch = uarch, .error = &cause};
    for (size_t i = 0; i < count; i++)
        if (read_file(&reader, &files[i], error) < 0)
            return -1;
    return 0;
}
