/* What a model knows of the forms of its ISA. */
#include "throughput/output/output.h"

/* The kinds from the first gap on are those that can be listed. */
enum kind { WITH_DATA, COMPOSED, CORRECTED, OF_USER, ABSENT, NO_DATA, NO_PORT, NO_LATENCY, KINDS };
enum { FIRST_GAP = NO_DATA };

static const char *const kind_names[KINDS] = {
    [WITH_DATA] = "with data",
    [COMPOSED] = "composed of a register form and an access",
    [CORRECTED] = "corrected",
    [OF_USER] = "from your model or overlay",
    [ABSENT] = "that the core does not have",
    [NO_DATA] = "lacking throughput, latency and ports",
    [NO_PORT] = "that take no port",
    [NO_LATENCY] = "that have no latency",
};

struct census {
    const struct uarch *uarch;
    size_t counts[KINDS];
    unsigned listed; /* a bit for each kind */
    FILE *out;
};

static unsigned kinds_of(const struct uarch *uarch, const char *key)
{
    struct form_cost cost = {0};
    bool has_data = uarch_find(uarch, key, &cost);
    if (cost.flags & COST_ABSENT)
        return 1 << ABSENT;
    if (!has_data)
        return 1 << NO_DATA;
    return 1 << WITH_DATA | !!(cost.flags & COST_COMPOSED) << COMPOSED |
           !!(cost.flags & COST_CORRECTED) << CORRECTED | !!(cost.flags & COST_USER) << OF_USER |
           (cost.use_count == 0) << NO_PORT | (cost.latency + cost.load_latency == 0) << NO_LATENCY;
}

static int count_form(const char *key, void *context)
{
    struct census *census = context;
    unsigned kinds = kinds_of(census->uarch, key);
    for (size_t kind = 0; kind < KINDS; kind++)
        census->counts[kind] += kinds >> kind & 1;
    if (kinds & census->listed)
        fprintf(census->out, "  %s\n", key);
    return 0;
}

void loop_write_coverage(const struct uarch *uarch, bool is_verbose, FILE *out)
{
    struct census census = {.uarch = uarch, .out = out};
    int total = uarch_each_form(uarch->isa, "*", count_form, &census);
    fprintf(out, "The model of %s, over the %d forms of its instruction set:\n", uarch->name,
            total);
    for (size_t kind = 0; kind < KINDS; kind++)
        if (kind != ABSENT || uarch->isa != UARCH_X86)
            fprintf(out, "%7zu %s\n", census.counts[kind], kind_names[kind]);
    if (uarch->isa == UARCH_X86)
        fputs("These include forms that the core lacks, which only their encoding tells.\n", out);
    if (uarch->borrowed_from)
        fprintf(out, "It is borrowed: it has the tables of %s.\n", uarch->borrowed_from);
    if (!uarch->validated)
        fputs("It is unvalidated: it has not been compared with timed loops.\n", out);
    for (size_t kind = FIRST_GAP; is_verbose && kind < KINDS; kind++) {
        fprintf(out, "\nForms %s:\n", kind_names[kind]);
        census.listed = 1 << kind;
        uarch_each_form(uarch->isa, "*", count_form, &census);
    }
}
