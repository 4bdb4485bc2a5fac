/* Finds the cost of a form, and puts an x86 form's operation and access together. */
#include "throughput/model/forms.h"
#include "throughput/model/x86_access.h"

#include <string.h>

bool uarch_built_in_cost(const struct uarch *uarch, unsigned form, struct form_cost *cost)
{
    const struct uarch_forms *forms = uarch->forms;
    if (forms->corrections && forms->corrections[form]) {
        *cost = forms->corrected.items[forms->corrections[form] - 1];
        return true;
    }
    unsigned family = forms->tables.forms[form].family;
    if (!forms->family_costs || forms->family_costs[family] == PACKED_NONE)
        return false;
    packed_cost_read(&forms->tables, forms->family_costs[family], cost);
    return true;
}

static bool given_cost(const struct uarch_forms *forms, const char *key, struct form_cost *cost)
{
    int32_t number = forms->given.count ? intern_find(&forms->given_keys, key, strlen(key)) : -1;
    if (number >= 0)
        *cost = forms->given.items[number];
    return number >= 0;
}

static void add_uses(struct form_cost *cost, const struct access_cost *access, unsigned count)
{
    for (unsigned i = 0; count && i < access->use_count; i++) {
        const struct port_use *use = &access->uses[i];
        if (!form_cost_add(cost, use->ports, use->cycles * count, use->role))
            cost->flags |= COST_ROUGH;
    }
}

/*
 * On Intel's cores a load shares the slot of an operation, and a store's address and data share
 * one. On AMD's an access travels with its operation.
 */
static unsigned slots_with_access(const struct uarch *uarch, const struct packed_form *form,
                                  unsigned slots)
{
    unsigned elements = form->access == ACCESS_INTEGER ? 1 : form->loads + form->stores;
    if (elements > 1) /* a gather or scatter */
        return slots + 1 + elements * uarch->parameters.gather_slots + form->stores;
    if (uarch->parameters.micro_fusion)
        return slots + form->loads - (form->loads && slots && !form->unfused) + form->stores;
    const struct access_cost *access = form->stores ? uarch->stores : uarch->loads;
    unsigned least = access[form->access].slots ? access[form->access].slots : 1;
    return slots > least ? slots : least;
}

static void add_access(const struct uarch *uarch, const struct packed_form *form,
                       struct form_cost *cost)
{
    if (!form->loads && !form->stores)
        return;
    if (!form->stores || !uarch->parameters.shares_address)
        add_uses(cost, &uarch->loads[form->access], form->loads);
    add_uses(cost, &uarch->stores[form->access], form->stores);
    if (form->loads && !cost->load_latency)
        cost->load_latency = uarch->loads[form->access].latency;
    cost->slots = slots_with_access(uarch, form, cost->slots);
}

/* Whether its memory forms are nothing but the access. */
static bool is_plain_move(const char *key)
{
    static const char *const starts[] = {"mov ", "movap", "movup", "movdq", "movnt"};
    for (size_t i = 0; i < LENGTH_OF(starts); i++)
        if (strncmp(key + (*key == 'v'), starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool twin_cost(const struct uarch *uarch, const char *key, struct form_cost *cost)
{
    char twin[UARCH_KEY_SIZE];
    for (unsigned guess = 0; guess < X86_TWIN_GUESSES; guess++) {
        if (!x86_register_twin(key, guess, twin) ||
            packed_form_named(&uarch->forms->tables, twin) < 0)
            continue;
        if (!uarch_find(uarch, twin, cost))
            return false;
        if (is_plain_move(key))
            *cost = (struct form_cost){.flags = cost->flags};
        cost->flags |= COST_COMPOSED;
        return true;
    }
    return false;
}

/* Drops what a user's model need not tell apart: idioms, masking, and AArch64's shifts. */
static bool more_general_key(const struct uarch *uarch, const char *key,
                             char general[UARCH_KEY_SIZE])
{
    const char *mark = uarch->isa == UARCH_A64 ? strchr(key, ' ') : strchr(key, '{');
    if (mark) {
        const char *rest = uarch->isa == UARCH_A64 ? "" : mark + strlen("{k}");
        stpcpy(mempcpy(general, key, (size_t)(mark - key)), rest);
        return true;
    }
    if (uarch->isa == UARCH_A64 || !(mark = strstr(key, ",same")))
        return false;
    const char *kind = strchr(key, ' ') + 1;
    *(char *)mempcpy(mempcpy(general, key, (size_t)(mark + 1 - key)), kind, strcspn(kind, ",")) =
        '\0';
    return true;
}

bool uarch_find(const struct uarch *uarch, const char *key, struct form_cost *cost)
{
    cost->flags = 0;
    if (given_cost(uarch->forms, key, cost))
        return true;
    int number = packed_form_named(&uarch->forms->tables, key);
    if (number < 0)
        return false;
    const struct packed_form *form = &uarch->forms->tables.forms[number];
    if (uarch_built_in_cost(uarch, (unsigned)number, cost)) {
        add_access(uarch, form, cost);
        return !(cost->flags & COST_ABSENT);
    }
    char general[UARCH_KEY_SIZE];
    if (more_general_key(uarch, key, general) && uarch_find(uarch, general, cost))
        return true;
    if (!twin_cost(uarch, key, cost))
        return false;
    add_access(uarch, form, cost);
    return true;
}

static bool stores_with_index(const ZydisDecodedInstruction *instruction,
                              const ZydisDecodedOperand *operands)
{
    for (unsigned i = 0; i < instruction->operand_count_visible; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && operands[i].mem.index)
            return operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    return false;
}

/* Compilers use tzcnt for any core, since one without it runs it as bsf. */
static bool core_lacks(const struct uarch *uarch, const ZydisDecodedInstruction *instruction)
{
    return uarch->forms->lacks[instruction->meta.isa_set] &&
           instruction->mnemonic != ZYDIS_MNEMONIC_TZCNT;
}

bool uarch_x86_cost(const struct uarch *uarch, const ZydisDecodedInstruction *instruction,
                    const ZydisDecodedOperand *operands, struct form_cost *cost,
                    char key[UARCH_KEY_SIZE])
{
    x86_form_key(instruction, operands, key);
    cost->flags = COST_ABSENT;
    if (core_lacks(uarch, instruction) || !uarch_find(uarch, key, cost)) {
        *cost = (struct form_cost){.flags = cost->flags & COST_ABSENT};
        return false;
    }
    if (uarch->forms->unindexed_ports && stores_with_index(instruction, operands))
        for (unsigned i = 0; i < cost->use_count; i++)
            if (cost->uses[i].role == ROLE_STORE_ADDRESS &&
                cost->uses[i].ports & ~uarch->forms->unindexed_ports)
                cost->uses[i].ports &= ~uarch->forms->unindexed_ports;
    return true;
}
