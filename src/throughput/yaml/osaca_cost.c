/* What an instruction costs in a user's OSACA model. */
#include "throughput/yaml/osaca.h"

#include <string.h>

static bool accesses(const struct kernel_instruction *instruction, unsigned flag)
{
    for (unsigned at = 0; at < instruction->access_count; at++)
        if (instruction->accesses[at].flags & flag)
            return true;
    return false;
}

static bool has_role(const struct kernel_operand *operands, unsigned count, enum kernel_role role)
{
    for (unsigned at = 0; at < count; at++)
        if (operands[at].role == role)
            return true;
    return false;
}

static bool is_for_kind(const struct shape_operand *data, const char *kind)
{
    return !*data->kind || strcmp(data->kind, kind) == 0;
}

float osaca_kind_value(const struct osaca_kind_values *values, const char *kind, float otherwise)
{
    ARRAY_EACH (item, &values->values)
        if (is_for_kind(&item->data, kind))
            return item->value;
    return otherwise;
}

static void add_rule(const struct osaca_access *access, const struct shape_operand *address,
                     const char *kind, struct form_cost *cost)
{
    float multiplier = osaca_kind_value(&access->multipliers, kind, 1);
    ARRAY_EACH (rule, &access->rules) {
        if (!is_for_kind(&rule->data, kind) || !shape_operand_matches(&rule->address, address))
            continue;
        for (const struct port_use *use = rule->cost.uses;
             use < rule->cost.uses + rule->cost.use_count; use++)
            if (!form_cost_add(cost, use->ports, use->cycles * multiplier, use->role))
                cost->flags |= COST_ROUGH;
        return;
    }
    cost->flags |= COST_ROUGH;
}

void osaca_model_add_access(const struct osaca_model *model,
                            const struct kernel_instruction *instruction, const struct shape *shape,
                            const char *kind, struct form_cost *cost)
{
    int place = shape_memory_place(shape);
    struct shape_operand address = {.class = SHAPE_MEMORY, .has = SHAPE_BASE};
    if (place >= 0)
        address = shape->operands[place];
    if (accesses(instruction, ACCESS_LOADS)) {
        add_rule(&model->loads, &address, kind, cost);
        cost->load_latency = osaca_kind_value(&model->load_latencies, kind, 0);
        cost->flags |= cost->load_latency ? 0 : COST_ROUGH;
    }
    if (accesses(instruction, ACCESS_STORES))
        add_rule(&model->stores, &address, kind, cost);
}

static const struct osaca_form *form_with_data(const struct osaca_model *model, int32_t number)
{
    const struct osaca_form *form = number < 0 ? NULL : &model->forms.items[number];
    return form && (form->has_ports || form->has_throughput) ? form : NULL;
}

bool osaca_is_plain_load(const struct kernel_instruction *instruction)
{
    return accesses(instruction, ACCESS_LOADS) && !accesses(instruction, ACCESS_STORES) &&
           !has_role(instruction->reads, instruction->read_count, READ_DATA) &&
           !has_role(instruction->reads, instruction->read_count, READ_ADDEND);
}

const struct osaca_form *osaca_model_cost(const struct osaca_model *model,
                                          const struct kernel_instruction *instruction,
                                          const struct spellings *spellings, struct form_cost *cost)
{
    const char *kind = NULL;
    const struct osaca_form *form =
        form_with_data(model, shape_index_find(&model->index, spellings));
    if (!form && instruction->access_count)
        form = form_with_data(model, shape_index_find_twin(&model->index, spellings, &kind));
    if (!form)
        return NULL;
    *cost = form->cost;
    cost->update_latency = model->update_latency;
    if (kind) {
        osaca_model_add_access(model, instruction, spellings->items, kind, cost);
        cost->flags |= COST_COMPOSED;
    } else if (osaca_is_plain_load(instruction)) {
        cost->load_latency = cost->latency;
        cost->latency = 0;
    }
    if (!form->has_latency && has_role(instruction->writes, instruction->write_count, WRITE_RESULT))
        cost->flags |= COST_ROUGH;
    return form;
}

static void free_access(struct osaca_access *access)
{
    array_free(&access->rules);
    array_free(&access->multipliers.values);
}

void osaca_model_free(struct osaca_model *model)
{
    shape_index_free(&model->index);
    array_free(&model->forms);
    free_access(&model->loads);
    free_access(&model->stores);
    array_free(&model->load_latencies.values);
}
