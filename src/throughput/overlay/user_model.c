#include "throughput/overlay/user_model.h"

#include "throughput/input/input.h"

#include <stdio.h>
#include <string.h>

int user_model_open(struct user_model *model, const char *path, const char *arch,
                    const enum uarch_isa *isa_or_null, struct error *error)
{
    if (path && !(model->path = strdup(path)))
        return error_no_memory(error);
    if (path                   ? osaca_model_read(path, &model->osaca, &model->uarch, error)
        : isa_or_null && !arch ? uarch_open_default(*isa_or_null, &model->uarch, error)
                               : uarch_open(arch, &model->uarch, error))
        return -1;
    model->own_ports = model->uarch->port_count;
    model->overlay.isa = model->uarch->isa;
    overlay_locate(&model->overlay, model->uarch->name, path);
    return 0;
}

void user_model_free(struct user_model *model)
{
    free(model->path);
    osaca_model_free(&model->osaca);
    overlay_clear(&model->overlay);
    intern_free(&model->portless);
}

/* The busiest set of ports is a union of the sets of some uses. */
double user_cost_throughput(const struct form_cost *cost)
{
    double most = 0;
    for (unsigned chosen = 1; chosen < 1U << cost->use_count; chosen++) {
        port_set ports = 0;
        double cycles = 0;
        for (unsigned at = 0; at < cost->use_count; at++)
            if (chosen >> at & 1) {
                ports |= cost->uses[at].ports;
                cycles += cost->uses[at].cycles;
            }
        if (ports && cycles / __builtin_popcountll(ports) > most)
            most = cycles / __builtin_popcountll(ports);
    }
    return most;
}

/* A form whose ports are not known gets a column of its own, so that its throughput counts. */
static void add_own_port(struct user_model *model, const struct kernel_instruction *instruction,
                         double cycles, struct form_cost *cost)
{
    char name[UARCH_PORT_NAME_SIZE];
    struct error ignored;
    if (cycles <= 0)
        return;
    int32_t number = intern_add(&model->portless, instruction->key, strlen(instruction->key));
    snprintf(name, sizeof name, "form%d", number + 1);
    int port = number < 0 ? -1 : uarch_add_port(model->uarch, name, true, &ignored);
    if (port < 0 || !form_cost_add(cost, (port_set)1 << port, (float)cycles, ROLE_PIPE))
        cost->flags |= COST_ROUGH;
}

static void drop_own_ports(struct user_model *model)
{
    struct uarch *uarch = model->uarch;
    while (uarch->port_count > model->own_ports)
        uarch->pipes &= ~((port_set)1 << --uarch->port_count);
    intern_free(&model->portless);
    model->portless = (struct intern){0};
}

static void make_known(struct kernel_instruction *instruction, const struct form_cost *cost)
{
    instruction->cost = *cost;
    instruction->traits &= ~(uint32_t)TRAIT_UNKNOWN;
    if (strstr(instruction->key, ",same"))
        instruction->cost.flags |= COST_INDEPENDENT;
}

static void apply_file(struct user_model *model, struct kernel_instruction *instruction,
                       const struct spellings *spellings)
{
    struct form_cost cost;
    const struct osaca_form *form = osaca_model_cost(&model->osaca, instruction, spellings, &cost);
    if (!form)
        return;
    if (!form->has_ports)
        add_own_port(model, instruction, form->throughput, &cost);
    make_known(instruction, &cost);
}

static void add_built_in_access(const struct uarch *uarch, const struct kernel_access *access,
                                struct form_cost *cost)
{
    enum access_class class = !(access->flags & ACCESS_VECTOR) ? ACCESS_INTEGER
                              : access->size <= 16             ? ACCESS_128
                              : access->size <= 32             ? ACCESS_256
                                                               : ACCESS_512;
    const struct access_cost *parts[] = {access->flags & ACCESS_LOADS ? &uarch->loads[class] : NULL,
                                         access->flags & ACCESS_STORES ? &uarch->stores[class]
                                                                       : NULL};
    for (size_t part = 0; part < LENGTH_OF(parts); part++)
        for (unsigned at = 0; parts[part] && at < parts[part]->use_count; at++) {
            const struct port_use *use = &parts[part]->uses[at];
            form_cost_add(cost, use->ports, use->cycles, use->role);
        }
    if (parts[0])
        cost->load_latency = parts[0]->latency;
}

static void add_access(const struct user_model *model, const struct kernel_instruction *instruction,
                       const struct shape *shape, struct form_cost *cost)
{
    unsigned data = shape->count && model->uarch->isa == UARCH_X86 ? shape->count - 1U : 0;
    if (shape->operands[data].class == SHAPE_MEMORY && data)
        data--;
    if (model->path)
        osaca_model_add_access(&model->osaca, instruction, shape, shape->operands[data].kind, cost);
    for (unsigned at = 0; !model->path && at < instruction->access_count; at++)
        add_built_in_access(model->uarch, &instruction->accesses[at], cost);
}

/* Known ports keep their proportions. */
static void set_throughput(struct user_model *model, const struct kernel_instruction *instruction,
                           double cycles, struct form_cost *cost)
{
    double present = user_cost_throughput(cost);
    if (!present)
        add_own_port(model, instruction, cycles, cost);
    for (unsigned at = 0; present && at < cost->use_count; at++)
        cost->uses[at].cycles *= (float)(cycles / present);
}

static bool apply_overlay(struct user_model *model, struct kernel_instruction *instruction,
                          const struct spellings *spellings)
{
    bool is_new = instruction->traits & TRAIT_UNKNOWN;
    const char *twin_kind = NULL;
    int32_t number = shape_index_find(&model->overlay.index, spellings);
    if (number < 0 && is_new && instruction->access_count)
        number = shape_index_find_twin(&model->overlay.index, spellings, &twin_kind);
    if (number < 0 || (!is_new && strstr(instruction->key, ",same")))
        return false;
    const double *values = model->overlay.values.items[number].of;
    double latency = values[OVERLAY_LATENCY], throughput = values[OVERLAY_THROUGHPUT];
    if (latency < 0 && throughput < 0)
        return false;
    struct form_cost cost = instruction->cost;
    if (is_new)
        cost = (struct form_cost){.slots = 1,
                                  .update_latency = 1,
                                  .flags = (latency < 0 || throughput < 0 ? COST_ROUGH : 0) |
                                           (twin_kind ? COST_COMPOSED : 0)};
    if (throughput >= 0)
        set_throughput(model, instruction, throughput, &cost);
    if (is_new)
        add_access(model, instruction, spellings->items, &cost);
    if (latency >= 0) {
        cost.latency = (float)latency;
        cost.accumulator_latency = 0;
    }
    if (latency >= 0 && !twin_kind && osaca_is_plain_load(instruction)) {
        cost.load_latency = cost.latency;
        cost.latency = 0;
    }
    cost.flags |= COST_USER;
    make_known(instruction, &cost);
    return true;
}

static void write_note(struct user_model *model, size_t overlaid)
{
    FILE *out = fmemopen(model->note, sizeof model->note, "w");
    if (!out)
        return;
    if (model->path)
        fprintf(out, "the model is read from %s%s", model->path, overlaid ? "; " : "");
    if (overlaid)
        fprintf(out, "the overlay %s is applied to %zu instruction%s", model->overlay.path,
                overlaid, overlaid == 1 ? "" : "s");
    fclose(out);
    loop_clean_text(model->note);
}

void user_model_amend(struct user_model *model, struct kernel *kernel)
{
    size_t overlaid = 0;
    *model->note = '\0';
    if (!model->path && !model->overlay.values.count)
        return;
    drop_own_ports(model);
    ARRAY_EACH (instruction, &kernel->instructions) {
        struct spellings spellings;
        shape_spell(model->uarch->isa, instruction, &spellings);
        if (model->path && spellings.count)
            apply_file(model, instruction, &spellings);
        overlaid += spellings.count && apply_overlay(model, instruction, &spellings);
    }
    write_note(model, overlaid);
}
