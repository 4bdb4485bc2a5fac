/* Reads a model file. Keys that mean nothing to a prediction are ignored. */
#include "throughput/yaml/reader.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static int expect_list(struct osaca_reader *reader, osaca_node *map, const char *key,
                       bool is_required, osaca_node **list)
{
    static const struct yaml_tree_node empty = {.kind = TREE_LIST};
    *list = osaca_get(reader, map, key);
    if (!*list && is_required)
        return osaca_fail(reader, map, "`%s` is missing", key);
    if (!*list)
        *list = &empty;
    return (*list)->kind == TREE_LIST ? 0 : osaca_fail(reader, *list, "`%s` must be a list", key);
}

/* Names go into reports and the overlay's path. */
static void copy_plain(char name[UARCH_NAME_SIZE], const char *text)
{
    snprintf(name, UARCH_NAME_SIZE, "%s", text);
    for (; *name; name++)
        if (*name < ' ' || *name > '~' || *name == '"' || *name == '\\')
            *name = '?';
}

static int read_identity(struct osaca_reader *reader, osaca_node *root)
{
    osaca_node *isa = osaca_get(reader, root, "isa");
    const char *text = yaml_tree_text(&reader->tree, isa);
    bool is_x86 = strcasecmp(text, "x86") == 0;
    if (!is_x86 && strcasecmp(text, "aarch64") != 0)
        return osaca_fail(reader, isa ? isa : root, "an OSACA model needs `isa`: x86 or AArch64");
    if (uarch_new("", is_x86 ? UARCH_X86 : UARCH_A64, &reader->uarch, reader->error))
        return -1;
    const char *code = yaml_tree_text(&reader->tree, osaca_get(reader, root, "arch_code"));
    const char *title =
        yaml_tree_text(&reader->tree, osaca_get(reader, root, "micro_architecture"));
    copy_plain(reader->uarch->name, *code ? code : "custom");
    copy_plain(reader->uarch->title, *title ? title : "a user's model");
    return 0;
}

/* OSACA's names for dividers and the data paths of loads: 0DV, 2D. */
static bool is_pipe(const char *name)
{
    const char *rest = name + strspn(name, "0123456789");
    return strstr(name, "DV") || (rest > name && strcmp(rest, "D") == 0);
}

static int read_ports(struct osaca_reader *reader, osaca_node *root)
{
    osaca_node *ports;
    if (expect_list(reader, root, "ports", true, &ports))
        return -1;
    YAML_TREE_EACH(port, &reader->tree, ports)
    {
        const char *name = yaml_tree_text(&reader->tree, port);
        char plain[UARCH_NAME_SIZE];
        copy_plain(plain, name);
        if (uarch_port_named(reader->uarch, name) >= 0)
            return osaca_fail(reader, port, "the port '%s' is listed twice", name);
        if (uarch_add_port(reader->uarch, name, is_pipe(name), reader->error) < 0)
            return user_text_blame(reader->name, port->line, reader->error);
        if (strchr(plain, '?'))
            return osaca_fail(reader, port, "the name of a port must be plain ASCII");
    }
    return ports->first ? 0 : osaca_fail(reader, ports, "`ports` is empty");
}

static int read_by_kind(struct osaca_reader *reader, osaca_node *root, const char *key,
                        struct osaca_kind_values *values)
{
    osaca_node *map = osaca_get(reader, root, key), *kind = NULL;
    if (!map)
        return 0;
    if (map->kind != TREE_MAP)
        return osaca_fail(reader, map, "`%s` must map kinds of register to numbers", key);
    YAML_TREE_EACH(node, &reader->tree, map)
    {
        if (kind && node->kind != TREE_NULL) {
            struct osaca_by_kind item = {.data = osaca_register(reader, kind)};
            if (osaca_read_cycles(reader, node, key, &item.value))
                return -1;
            if (!array_push(&values->values, item))
                return error_no_memory(reader->error);
        }
        kind = kind ? NULL : node;
    }
    return 0;
}

/* With no `node`, this is the rule for every access. */
static int add_rule(struct osaca_reader *reader, osaca_node *node, osaca_node *pressure,
                    struct osaca_access *access)
{
    if (access->rules.count == OSACA_MAX_ACCESS_RULES)
        return osaca_fail(reader, pressure, "more than %d kinds of access", OSACA_MAX_ACCESS_RULES);
    struct osaca_access_rule *rule = array_extend(&access->rules, 1);
    if (!rule)
        return error_no_memory(reader->error);
    rule->address = osaca_address(reader, node);
    rule->data =
        osaca_register(reader, osaca_get(reader, node, "dst") ?: osaca_get(reader, node, "src"));
    return osaca_read_pressure(reader, pressure, &rule->cost);
}

static int read_access(struct osaca_reader *reader, osaca_node *root, const char *key,
                       struct osaca_access *access)
{
    char other[64];
    osaca_node *rules, *pressure;
    if (expect_list(reader, root, key, false, &rules))
        return -1;
    YAML_TREE_EACH(rule, &reader->tree, rules)
    {
        if (!(pressure = osaca_get(reader, rule, "port_pressure")))
            return osaca_fail(reader, rule, "an item of `%s` needs `port_pressure`", key);
        if (add_rule(reader, rule, pressure, access))
            return -1;
    }
    snprintf(other, sizeof other, "%s_default", key);
    if ((pressure = osaca_get(reader, root, other)) && add_rule(reader, NULL, pressure, access))
        return -1;
    snprintf(other, sizeof other, "%s_multiplier", key);
    return read_by_kind(reader, root, other, &access->multipliers);
}

static int read_number(struct osaca_reader *reader, osaca_node *map, const char *key, float *value)
{
    return osaca_read_cycles(reader, osaca_get(reader, map, key), key, value);
}

static int read_parameters(struct osaca_reader *reader, osaca_node *root)
{
    struct osaca_model *model = reader->model;
    struct uarch_parameters *parameters = &reader->uarch->parameters;
    bool is_x86 = reader->uarch->isa == UARCH_X86;
    float forwarding = 0, width = 0;
    model->update_latency = 1;
    if (read_by_kind(reader, root, "load_latency", &model->load_latencies) ||
        read_number(reader, root, "p_index_latency", &model->update_latency) ||
        read_number(reader, root, "store_to_load_forward_latency", &forwarding) ||
        read_number(reader, root, "dispatched_uOps_per_cycle", &width) ||
        read_number(reader, root, "dispatched_uops_per_cycle", &width))
        return -1;
    parameters->issue_width = (int)width;
    parameters->stack_engine = is_x86;
    parameters->store_forwarding =
        forwarding + osaca_kind_value(&model->load_latencies, is_x86 ? "gpr" : "x", 0);
    parameters->vector_store_forwarding =
        forwarding + osaca_kind_value(&model->load_latencies, is_x86 ? "xmm" : "d", 0);
    return 0;
}

static int add_form(struct osaca_reader *reader, osaca_node *name, struct shape *pattern,
                    const struct osaca_form *form)
{
    struct osaca_model *model = reader->model;
    const char *text = yaml_tree_text(&reader->tree, name);
    if (!*text || !shape_set_mnemonic(pattern, text, strlen(text)))
        return osaca_fail(reader, name, "a name must be text of 1 to %d characters",
                          SHAPE_MNEMONIC_SIZE - 1);
    if (model->forms.count == OSACA_MAX_FORMS)
        return osaca_fail(reader, name, "more than %d forms", OSACA_MAX_FORMS);
    int32_t number = shape_index_add(&model->index, pattern);
    if (number >= 0 && (size_t)number < model->forms.count)
        model->forms.items[number].repeats++;
    else if (number < 0 || !array_push(&model->forms, *form))
        return error_no_memory(reader->error);
    return 0;
}

static int read_operands(struct osaca_reader *reader, osaca_node *node, struct shape *pattern)
{
    osaca_node *operands;
    if (expect_list(reader, node, "operands", false, &operands))
        return -1;
    YAML_TREE_EACH(operand, &reader->tree, operands)
    {
        if (pattern->count == SHAPE_MAX_OPERANDS)
            return osaca_fail(reader, operand, "more than %d operands", SHAPE_MAX_OPERANDS);
        if (osaca_read_operand(reader, operand, &pattern->operands[pattern->count++]))
            return -1;
    }
    return 0;
}

static int read_form(struct osaca_reader *reader, osaca_node *node)
{
    osaca_node *names = osaca_get(reader, node, "name");
    osaca_node *pressure = osaca_get(reader, node, "port_pressure");
    struct shape pattern = {0};
    struct osaca_form form = {.cost = {.slots = 1, .flags = COST_USER},
                              .has_latency = osaca_get(reader, node, "latency"),
                              .has_throughput = osaca_get(reader, node, "throughput"),
                              .has_ports = pressure,
                              .line = node->line};
    if (!names)
        return osaca_fail(reader, node, "a form needs a `name`");
    if (read_operands(reader, node, &pattern) ||
        read_number(reader, node, "latency", &form.cost.latency) ||
        read_number(reader, node, "throughput", &form.throughput) ||
        (pressure && osaca_read_pressure(reader, pressure, &form.cost)))
        return -1;
    if (names->kind != TREE_LIST)
        return add_form(reader, names, &pattern, &form);
    YAML_TREE_EACH(name, &reader->tree, names)
    if (add_form(reader, name, &pattern, &form))
        return -1;
    return 0;
}

static int read_model(struct osaca_reader *reader)
{
    osaca_node *root = reader->tree.nodes.items, *forms;
    if (read_identity(reader, root) || read_ports(reader, root) || read_parameters(reader, root) ||
        read_access(reader, root, "load_throughput", &reader->model->loads) ||
        read_access(reader, root, "store_throughput", &reader->model->stores) ||
        expect_list(reader, root, "instruction_forms", true, &forms))
        return -1;
    YAML_TREE_EACH(form, &reader->tree, forms)
    if (read_form(reader, form))
        return -1;
    return 0;
}

int osaca_model_read(const char *path, struct osaca_model *model, struct uarch **uarch,
                     struct error *error)
{
    struct user_text text;
    struct osaca_reader reader = {.model = model, .error = error};
    bool failed = user_text_read(path, &text, error) || yaml_tree_read(&text, &reader.tree, error);
    array_free(&text.bytes);
    reader.name = text.name;
    failed = failed || read_model(&reader);
    yaml_tree_free(&reader.tree);
    *uarch = reader.uarch;
    return failed ? -1 : 0;
}
