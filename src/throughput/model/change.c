#include "throughput/model/change.h"

#include "throughput/model/forms.h"

#include <math.h>
#include <string.h>

/* Not strtof, which follows the locale of the program that links the library. */
int rule_number_parse(const char *text, float *number, struct error *error)
{
    float digits = 0, scale = 0;
    const char *at = text;
    for (; (*at >= '0' && *at <= '9') || (*at == '.' && !scale); at++) {
        digits = *at == '.' ? digits : digits * 10 + (float)(*at - '0');
        scale = *at == '.' ? 1 : scale * 10;
    }
    *number = scale ? digits / scale : digits;
    return *at || at == text ? error_set(error, "\"%s\" is not a number", text) : 0;
}

static port_set ports_named(const struct uarch *uarch, const struct port_groups *groups,
                            const char *name)
{
    for (unsigned i = groups->count; i--;)
        if (strcmp(groups->items[i].name, name) == 0)
            return groups->items[i].ports;
    int port = uarch_port_named(uarch, name);
    return port < 0 ? 0 : (port_set)1 << port;
}

int port_set_parse(const struct uarch *uarch, const struct port_groups *groups, char *text,
                   port_set *ports, struct error *error)
{
    *ports = 0;
    for (const char *name; (name = strsep(&text, "|"));) {
        port_set named = ports_named(uarch, groups, name);
        if (!named)
            return error_set(error, "%s has no port or set \"%s\"", uarch->name, name);
        *ports |= named;
    }
    return 0;
}

/* Takes "load:" or the like off the text. */
static enum port_role take_role(char **text)
{
    static const char *const labels[] = {
        [ROLE_LOAD] = "load:", [ROLE_STORE_ADDRESS] = "address:", [ROLE_STORE_DATA] = "data:"};
    for (enum port_role role = ROLE_LOAD; role < LENGTH_OF(labels); role++) {
        if (strncmp(*text, labels[role], strlen(labels[role])) == 0) {
            *text += strlen(labels[role]);
            return role;
        }
    }
    return ROLE_COMPUTE;
}

static enum port_role role_on(const struct uarch *uarch, port_set ports, enum port_role role)
{
    return ports & ~uarch->pipes ? role : ROLE_PIPE;
}

static int parse_uses(const struct uarch *uarch, const struct port_groups *groups, char *text,
                      struct form_cost *cost, struct error *error)
{
    for (char *use; (use = strsep(&text, "+")) && strcmp(use, "none") != 0;) {
        float cycles = 1;
        port_set ports;
        if (strchr(use, '*') && rule_number_parse(strsep(&use, "*"), &cycles, error) < 0)
            return -1;
        enum port_role role = take_role(&use);
        if (port_set_parse(uarch, groups, use, &ports, error) < 0)
            return -1;
        if (!form_cost_add(cost, ports, cycles, role_on(uarch, ports, role)))
            return error_set(error, "there are more than %d sets of ports", UARCH_MAX_USES);
    }
    return 0;
}

static float *latency_named(struct form_cost *cost, const char *name)
{
    return !strcmp(name, "latency")               ? &cost->latency
           : !strcmp(name, "load_latency")        ? &cost->load_latency
           : !strcmp(name, "update_latency")      ? &cost->update_latency
           : !strcmp(name, "accumulator_latency") ? &cost->accumulator_latency
                                                  : NULL;
}

static int parse_flag(const char *name, struct form_cost *cost, struct error *error)
{
    unsigned flag = !strcmp(name, "independent") ? COST_INDEPENDENT
                    : !strcmp(name, "rough")     ? COST_ROUGH
                    : !strcmp(name, "absent")    ? COST_ABSENT
                                                 : 0;
    cost->flags |= flag;
    return flag ? 0 : error_set(error, "unknown setting \"%s\"", name);
}

static int parse_setting(const struct uarch *uarch, const struct port_groups *groups, char *value,
                         struct cost_change *change, struct error *error)
{
    const char *name = strsep(&value, "=");
    float slots, *latency = latency_named(&change->values, name);
    if (!value)
        return parse_flag(name, &change->values, error);
    if (latency)
        return rule_number_parse(value, latency, error);
    if (!strcmp(name, "scale") || !strcmp(name, "least"))
        return rule_number_parse(value, *name == 's' ? &change->scale : &change->least, error);
    if (!strcmp(name, "uses") || !strcmp(name, "add")) {
        change->sets_uses |= !strcmp(name, "uses");
        return parse_uses(uarch, groups, value, &change->values, error);
    }
    if (!strcmp(name, "move") && strchr(value, '>')) {
        if (port_set_parse(uarch, groups, strsep(&value, ">"), &change->old_ports, error) < 0)
            return -1;
        return port_set_parse(uarch, groups, value, &change->new_ports, error);
    }
    if (strcmp(name, "slots") != 0)
        return error_set(error, "unknown setting \"%s\"", name);
    change->sets_slots = true;
    int status = rule_number_parse(value, &slots, error);
    change->values.slots = (uint16_t)slots;
    return status;
}

int cost_change_parse(const struct uarch *uarch, const struct port_groups *groups, char *text,
                      struct cost_change *change, struct error *error)
{
    *change = (struct cost_change){
        .scale = 1,
        .values = {
            .latency = -1, .load_latency = -1, .update_latency = -1, .accumulator_latency = -1}};
    for (char *setting; (setting = strsep(&text, " "));)
        if (*setting && parse_setting(uarch, groups, setting, change, error) < 0)
            return -1;
    return 0;
}

static void change_latency(float *latency, float value)
{
    *latency = value < 0 ? *latency : value;
}

static unsigned count_micro_ops(const struct form_cost *cost)
{
    float count = 0;
    for (unsigned i = 0; i < cost->use_count; i++)
        count += cost->uses[i].role == ROLE_COMPUTE ? cost->uses[i].cycles : 0;
    return (unsigned)count;
}

static void change_uses(const struct uarch *uarch, const struct cost_change *change,
                        struct form_cost *cost)
{
    if (change->sets_uses)
        cost->use_count = 0;
    for (struct port_use *use = cost->uses; use < cost->uses + cost->use_count; use++) {
        use->cycles = fmaxf(use->cycles * change->scale, fminf(use->cycles, 1));
        use->cycles = fmaxf(use->cycles, change->least);
        if (use->ports == change->old_ports) {
            use->ports = change->new_ports;
            use->role = role_on(uarch, use->ports, use->role);
        }
    }
    for (unsigned i = 0; i < change->values.use_count; i++) {
        const struct port_use *use = &change->values.uses[i];
        form_cost_add(cost, use->ports, use->cycles, use->role);
    }
}

static void change_cost(const struct uarch *uarch, const struct cost_change *change,
                        struct form_cost *cost)
{
    change_latency(&cost->latency, change->values.latency);
    change_latency(&cost->load_latency, change->values.load_latency);
    change_latency(&cost->update_latency, change->values.update_latency);
    change_latency(&cost->accumulator_latency, change->values.accumulator_latency);
    change_uses(uarch, change, cost);
    if (change->sets_slots)
        cost->slots = change->values.slots;
    else if (change->sets_uses && uarch->parameters.micro_fusion)
        cost->slots = count_micro_ops(cost);
    if (change->sets_uses && change->values.latency >= 0) /* nothing is left of LLVM's guess */
        cost->flags &= ~COST_ROUGH;
    cost->flags |= change->values.flags | COST_CORRECTED;
}

enum { REMEMBERED_COSTS = 64 };

/* Forms that shared a cost before the change share one after it, as far as `recent` reaches. */
struct application {
    struct uarch *uarch;
    const struct cost_change *change;
    struct {
        uint32_t before;
        uint16_t after;
    } recent[REMEMBERED_COSTS];
};

static uint32_t cost_identity(const struct uarch_forms *forms, unsigned form)
{
    if (forms->corrections[form])
        return PACKED_NONE + forms->corrections[form];
    return forms->family_costs ? forms->family_costs[forms->tables.forms[form].family]
                               : PACKED_NONE;
}

static int change_form(unsigned form, void *context)
{
    struct application *application = context;
    const struct cost_change *change = application->change;
    struct uarch_forms *forms = application->uarch->forms;
    uint32_t before = cost_identity(forms, form);
    __auto_type recent = &application->recent[before % REMEMBERED_COSTS];
    if (!recent->after || recent->before != before) {
        struct form_cost cost = {.slots = 1};
        if (!uarch_built_in_cost(application->uarch, form, &cost) && !change->sets_uses &&
            !(change->values.flags & COST_ABSENT))
            return 0;
        change_cost(application->uarch, change, &cost);
        if (forms->corrected.count == UINT16_MAX || !array_push(&forms->corrected, cost))
            return -1;
        recent->before = before;
        recent->after = (uint16_t)forms->corrected.count;
    }
    forms->corrections[form] = recent->after;
    return 0;
}

int cost_change_apply(struct uarch *uarch, const char *pattern, const struct cost_change *change,
                      struct error *error)
{
    struct uarch_forms *forms = uarch->forms;
    if (!forms->corrections &&
        !(forms->corrections = calloc(forms->tables.form_count, sizeof(uint16_t))))
        return error_no_memory(error);
    struct application application = {.uarch = uarch, .change = change};
    int count = packed_each_form(&forms->tables, pattern, change_form, &application);
    return count < 0 ? error_no_memory(error) : count;
}
