#include "isa/counters.h"

#include <string.h>

#define AS_ROW(name, key, label, group) {key, label, GROUP_##group},
static const struct {
    const char *key, *label;
    enum counter_group group;
} rows[] = {COUNTER_TABLE(AS_ROW)};

#define AS_LABEL(name, label) label,
static const char *const group_labels[] = {COUNTER_GROUP_TABLE(AS_LABEL)};

const char *counter_key(enum counter counter)
{
    return rows[counter].key;
}

const char *counter_label(enum counter counter)
{
    return rows[counter].label;
}

enum counter_group counter_group(enum counter counter)
{
    return rows[counter].group;
}

const char *counter_group_label(enum counter_group group)
{
    return group_labels[group];
}

bool counter_is_ir_only(enum counter counter)
{
    return counter == COUNTER_FLOPS_QUAD || counter == COUNTER_FLOPS_SCALABLE ||
           counter == COUNTER_FLOPS_OTHER_WIDTH || counter == COUNTER_FLOPS_OTHER_FORM;
}

int counter_find(const char *key)
{
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        if (strcmp(rows[counter].key, key) == 0)
            return counter;
    return -1;
}

void counters_add(struct counters *sum, const struct counters *added)
{
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        sum->values[counter] += added->values[counter];
}
