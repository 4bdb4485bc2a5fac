/* Makes, opens and changes models. */
#include "throughput/model/catalog.h"
#include "throughput/model/embedded.h"
#include "throughput/model/forms.h"
#include "throughput/model/host.h"
#include "throughput/model/rules.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

int uarch_new(const char *name, enum uarch_isa isa, struct uarch **result, struct error *error)
{
    struct uarch *uarch = calloc(1, sizeof *uarch);
    if (!uarch || !(uarch->forms = calloc(1, sizeof *uarch->forms))) {
        free(uarch);
        return error_no_memory(error);
    }
    snprintf(uarch->name, sizeof uarch->name, "%s", name);
    snprintf(uarch->title, sizeof uarch->title, "%s", name);
    uarch->isa = isa;
    uarch->forms->tables = packed_tables_of(isa);
    *result = uarch;
    return 0;
}

void uarch_free(struct uarch *uarch)
{
    if (!uarch)
        return;
    array_free(&uarch->forms->corrected);
    free(uarch->forms->corrections);
    intern_free(&uarch->forms->given_keys);
    array_free(&uarch->forms->given);
    free(uarch->forms);
    free(uarch);
}

int uarch_port_named(const struct uarch *uarch, const char *name)
{
    for (unsigned i = 0; i < uarch->port_count; i++)
        if (strcmp(uarch->ports[i], name) == 0)
            return (int)i;
    return -1;
}

int uarch_add_port(struct uarch *uarch, const char *name, bool is_pipe, struct error *error)
{
    int port = uarch_port_named(uarch, name);
    if (port >= 0)
        return port;
    if (!*name || strlen(name) >= UARCH_PORT_NAME_SIZE)
        return error_set(error, "the name of a port must have 1 to %d bytes",
                         UARCH_PORT_NAME_SIZE - 1);
    if (uarch->port_count == UARCH_MAX_PORTS)
        return error_set(error, "a model may have at most %d ports", UARCH_MAX_PORTS);
    memcpy(uarch->ports[uarch->port_count], name, strlen(name) + 1);
    uarch->pipes |= (port_set)is_pipe << uarch->port_count;
    return (int)uarch->port_count++;
}

int uarch_set(struct uarch *uarch, const char *key, const struct form_cost *cost,
              struct error *error)
{
    struct uarch_forms *forms = uarch->forms;
    int32_t number = intern_find(&forms->given_keys, key, strlen(key));
    if (number < 0) {
        if (!array_extend(&forms->given, 1))
            return error_no_memory(error);
        if ((number = intern_add(&forms->given_keys, key, strlen(key))) < 0) {
            forms->given.count--;
            return error_no_memory(error);
        }
    }
    forms->given.items[number] = *cost;
    return 0;
}

static int attach_table(struct uarch *uarch, const char *name, struct error *error)
{
    struct uarch_forms *forms = uarch->forms;
    const struct packed_core *core = packed_core_named(&forms->tables, name);
    if (!core)
        return error_set(error, "the generated data has no table %s", name);
    forms->family_costs = (const void *)(forms->tables.file + core->costs);
    const char *ports = forms->tables.strings + core->ports;
    for (size_t length; (length = strcspn(ports, " ")); ports += length + (ports[length] == ' '))
        memcpy(uarch->ports[uarch->port_count++], ports, length);
    uarch->pipes = core->pipes;
    return 0;
}

static int fill(struct uarch *uarch, const struct uarch_entry *entry, struct error *error)
{
    const struct model_data *data = model_data_of(entry->isa);
    const struct rule_file files[] = {{data->cores_name, data->cores},
                                      {data->corrections_name, data->corrections}};
    snprintf(uarch->title, sizeof uarch->title, "%s", entry->title);
    uarch->borrowed_from = entry->borrowed_from;
    uarch->validated = entry->validated;
    if (attach_table(uarch, uarch_entry_table(entry), error) < 0)
        return -1;
    return uarch_apply_rules(uarch, files, LENGTH_OF(files), error);
}

static int open_entry(const struct uarch_entry *entry, struct uarch **result, struct error *error)
{
    struct uarch *uarch;
    if (uarch_new(entry->name, entry->isa, &uarch, error) < 0)
        return -1;
    if (fill(uarch, entry, error) < 0) {
        uarch_free(uarch);
        return -1;
    }
    *result = uarch;
    return 0;
}

static int open_host(const struct host_model *host, struct uarch **result, struct error *error)
{
    if (open_entry(uarch_entry_named(host->name), result, error) < 0)
        return -1;
    if (!host->exact)
        snprintf((*result)->host_note, sizeof(*result)->host_note,
                 "this processor (%s) has no model; %s is the nearest", host->processor,
                 host->name);
    return 0;
}

int uarch_open(const char *name, struct uarch **result, struct error *error)
{
    if (name && strcasecmp(name, "host") != 0 && strcasecmp(name, "native") != 0) {
        const struct uarch_entry *entry = uarch_entry_named(name);
        return entry ? open_entry(entry, result, error) : uarch_unknown_name(name, error);
    }
    struct host_model host;
    if (!host_model_detect(&host))
        return error_set(error, "this machine is neither x86-64 nor AArch64; name an architecture");
    return open_host(&host, result, error);
}

int uarch_open_default(enum uarch_isa isa, struct uarch **result, struct error *error)
{
    struct host_model host;
    if (host_model_detect(&host) && uarch_entry_named(host.name)->isa == isa)
        return open_host(&host, result, error);
    if (uarch_open(isa == UARCH_X86 ? "SPR" : "V2", result, error) < 0)
        return -1;
    snprintf((*result)->host_note, sizeof(*result)->host_note,
             "the code is for %s and this machine is not; %s is assumed",
             isa == UARCH_X86 ? "x86-64" : "AArch64", (*result)->name);
    return 0;
}
