#include "verdict/machine/fields.h"

#include <math.h>
#include <string.h>

enum { COMMENT_COLUMN = 42 };

/* Three digits, or more where that saves an exponent. */
static int put_value(const struct machine_quantity *quantity, double value, FILE *out)
{
    const struct machine_unit *unit = quantity->units;
    if (strcmp(unit->name, "KiB") == 0 && value >= unit[1].value)
        unit++;
    value /= unit->value;
    return fprintf(out, "%.*g%s%s", value < 999 ? 3 : 15, value < 999 ? value : round(value),
                   strlen(unit->name) > 1 ? " " : "", unit->name);
}

static void put_field(const struct machine_field *field, const void *owner, const char *indent,
                      bool is_explained, FILE *out)
{
    struct machine_rate value = {0};
    memcpy(&value, (const char *)owner + field->offset,
           field->is_pair ? sizeof value : sizeof(double));
    if (!value.one)
        return;
    int column = fprintf(out, "%s%s: %s", indent, field->key, value.all ? "[" : "");
    column += put_value(field->quantity, value.one, out);
    if (value.all) {
        column += fprintf(out, ", ");
        column += put_value(field->quantity, value.all, out);
        column += fprintf(out, "]");
    }
    if (is_explained && field->meaning)
        fprintf(out, "%*s # %s", column < COMMENT_COLUMN ? COMMENT_COLUMN - column : 0, "",
                field->meaning);
    fputc('\n', out);
}

static void put_text(const char *key, const char *text, FILE *out)
{
    if (!*text)
        return;
    fprintf(out, "%s: \"", key);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(out, *at < ' ' || *at == 0x7f || strchr("\"\\", *at) ? "\\x%02x" : "%c", *at);
    fputs("\"\n", out);
}

void machine_write(const struct machine *machine, FILE *out)
{
    put_text("cpu", machine->cpu, out);
    put_text("arch", machine->arch, out);
    for (const struct machine_field *field = machine_fields; field->key; field++)
        put_field(field, machine, "", true, out);
    for (enum machine_level at = 0; at < MACHINE_LEVELS; at++) {
        fprintf(out, "\n%s:\n", machine_level_names[at]);
        for (const struct machine_field *field = machine_level_fields; field->key; field++)
            put_field(field, &machine->levels[at], "  ", at == MACHINE_L1 || at == MACHINE_L3, out);
    }
}
