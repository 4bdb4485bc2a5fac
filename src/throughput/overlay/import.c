/* Compares results with what the overlay and the model hold, and stores those that are new. */
#include "throughput/overlay/import.h"

#include "isa/a64_tables.h"
#include "throughput/overlay/user_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_near(double value, double aim)
{
    return fabs(value - aim) <= 0.05 * aim * (1 + 1e-9); /* 1.05 is within, however it rounds */
}

double import_snap(double cycles, enum overlay_field field)
{
    enum { LARGEST = 100 };
    double best = -1;
    for (int n = 1; n <= LARGEST; n++) {
        double aim = cycles < 1 && field == OVERLAY_THROUGHPUT ? 1.0 / n : n;
        if (is_near(cycles, aim) && (best < 0 || fabs(cycles - aim) < fabs(cycles - best)))
            best = aim;
    }
    return best;
}

/* A name may cover several of the model's forms, and the nearest of their values counts. */
struct search {
    const struct user_model *model;
    const struct import_result *result;
    double stored; /* negative if there is none */
};

static void consider(struct search *search, double value)
{
    double measured = search->result->cycles;
    if (search->stored < 0 || fabs(value - measured) < fabs(search->stored - measured))
        search->stored = value;
}

static void consider_form(struct search *search, const char *key, const struct spellings *spellings)
{
    const struct uarch *uarch = search->model->uarch;
    struct form_cost cost;
    bool matches = false;
    for (unsigned at = 0; at < spellings->count; at++)
        matches |= shape_matches(&search->result->pattern, &spellings->items[at]);
    if (!matches || !uarch_find(uarch, key, &cost) || cost.flags & COST_INDEPENDENT)
        return;
    if (search->result->field == OVERLAY_THROUGHPUT) {
        int width = uarch->parameters.issue_width;
        consider(search, fmax(user_cost_throughput(&cost), width ? (double)cost.slots / width : 0));
        return;
    }
    consider(search, cost.latency);
    consider(search, cost.latency + cost.load_latency);
    if (cost.accumulator_latency)
        consider(search, cost.accumulator_latency);
}

static int consider_x86_key(const char *key, void *context)
{
    struct search *search = context;
    const struct shape *pattern = &search->result->pattern;
    int place = shape_memory_place(pattern);
    struct spellings spellings;
    shape_spell_x86_key(key, place < 0 ? 0 : pattern->operands[place].has, &spellings);
    consider_form(search, key, &spellings);
    return 0;
}

/* The spellings of a mnemonic begin alike, but for these. */
static void search_x86(struct search *search)
{
    const char *mnemonic = search->result->pattern.mnemonic;
    int alike = *mnemonic == 'v' ? 4 : strchr("cjs", *mnemonic) ? 1 : 2;
    char keys[8];
    snprintf(keys, sizeof keys, "%.*s*", alike, mnemonic);
    uarch_each_form(UARCH_X86, keys, consider_x86_key, search);
}

/* Spelling every opcode for every result would be slow. */
static bool may_be_called(const char *opcode, const char *mnemonic)
{
    static const char *const aliased[] = {"ADD",   "AND",  "BFM",  "CPY",   "CS",  "DUP",  "EXTR",
                                          "INS",   "MADD", "MSUB", "NOT",   "OR",  "SBFM", "SEL",
                                          "SMADD", "SUB",  "UBFM", "UMADD", "UMOV"};
    for (size_t at = 0; at < LENGTH_OF(aliased); at++)
        if (strncmp(opcode, aliased[at], strlen(aliased[at])) == 0)
            return true;
    return strncasecmp(opcode, mnemonic, 2) == 0;
}

/* With no fields set an opcode shows its plain name, and with a zero register its alias. */
static void search_a64(struct search *search)
{
    const struct a64_form *forms = A64_PART(struct a64_form, forms);
    for (uint32_t at = 0; at < a64_built_in()->form_count; at++) {
        if (!may_be_called(A64_PART(char, strings) + forms[at].opcode,
                           search->result->pattern.mnemonic))
            continue;
        const uint32_t fields[] = {0, 0x00010441, 0x1f, 0x3e0, 0x7c00};
        for (size_t field = 0; field < LENGTH_OF(fields); field++) {
            uint32_t word = forms[at].value | (fields[field] & ~forms[at].mask);
            struct a64_instruction decoded;
            struct spellings spellings;
            shape_spell_a64(word, &spellings);
            if (a64_decode(word, &decoded))
                consider_form(search, decoded.opcode, &spellings);
        }
    }
}

static void search_file(struct search *search)
{
    const struct osaca_model *osaca = &search->model->osaca;
    struct spellings spellings = {1, {search->result->pattern}};
    int32_t number = shape_index_find(&osaca->index, &spellings);
    const struct osaca_form *form = number < 0 ? NULL : &osaca->forms.items[number];
    if (!form || (!form->has_ports && !form->has_throughput))
        return;
    if (search->result->field == OVERLAY_THROUGHPUT)
        consider(search,
                 form->has_throughput ? form->throughput : user_cost_throughput(&form->cost));
    else if (form->has_latency)
        consider(search, form->cost.latency);
}

static double model_value(const struct user_model *model, const struct import_result *result)
{
    struct search search = {model, result, -1};
    (model->path ? search_file : model->uarch->isa == UARCH_X86 ? search_x86 : search_a64)(&search);
    return search.stored;
}

static int conflict(const struct import *import, const struct user_model *model,
                    const struct import_result *result, double stored, const char *holder,
                    struct error *error)
{
    char name[SHAPE_NAME_SIZE];
    shape_name(model->uarch->isa, &result->pattern, name);
    error_format(error, 0,
                 "the %s of %s is measured as %.4g, but %s has %.4g; nothing was written "
                 "(--overwrite takes the measurement)",
                 overlay_field_names[result->field], name, result->cycles, holder, stored);
    return result->line ? user_text_blame(import->name, result->line, error) : -1;
}

static int take(const struct import *import, struct user_model *model, struct import_result *result,
                struct error *error)
{
    double snapped = import_snap(result->cycles, result->field);
    result->outcome = IMPORT_REJECTED;
    if (snapped < 0)
        return 0;
    struct overlay_values *values = overlay_entry(&model->overlay, &result->pattern, error);
    if (!values)
        return -1;
    double *value = &values->of[result->field];
    /* Benchmarks are run only for forms that the model cannot give. */
    double stored = *value >= 0 || !result->line ? *value : model_value(model, result);
    result->outcome = IMPORT_KNOWN;
    if (stored >= 0 && (is_near(result->cycles, stored) || is_near(snapped, stored)))
        return 0;
    if (stored >= 0 && !import->overwrites)
        return conflict(import, model, result, stored,
                        *value >= 0 ? "the overlay or an earlier line" : "the model", error);
    result->outcome = IMPORT_ADDED;
    *value = snapped;
    return 0;
}

static int take_all(struct import *import, struct user_model *model, struct error *error)
{
    memset(import->counts, 0, sizeof import->counts);
    if (overlay_read(&model->overlay, error))
        return -1;
    ARRAY_EACH (result, &import->results) {
        if (take(import, model, result, error))
            return -1;
        import->counts[result->outcome]++;
    }
    return 0;
}

/* Another process may have written meanwhile, so the results are compared again. */
static int write_locked(struct import *import, struct user_model *model, struct error *error)
{
    int lock = overlay_lock(&model->overlay, error);
    if (lock < 0)
        return -1;
    int status = take_all(import, model, error);
    if (!status && import->counts[IMPORT_ADDED])
        status = overlay_write(&model->overlay, error);
    close(lock);
    return status;
}

int import_store(struct import *import, struct user_model *model, struct error *error)
{
    int status = take_all(import, model, error);
    if (!status && import->counts[IMPORT_ADDED])
        status = write_locked(import, model, error);
    /* Only what is in the file counts from now on. */
    return overlay_read(&model->overlay, status ? &(struct error){0} : error) ?: status;
}
