/* What every report of an IR-level profile must say: that it is one, and what it could not count
 * or counted besides the program. */
#include <string.h>

#include "report/ir/ir.h"

enum { MOST_NAMES = 3 };

struct unknowns {
    struct intern names;
    uint64_t executions;
};

static bool add_unknown(struct unknowns *unknowns, const struct ir_walk *walk)
{
    const struct ir_instruction *instruction = &walk->instruction;
    unknowns->executions += walk->runs.executions;
    if (ir_is_intrinsic(instruction))
        return intern_add(&unknowns->names, instruction->name, instruction->name_length) >= 0;
    const char *name = instruction->flags & IR_INLINE_ASM ? "inline assembly"
                                                          : ir_opcode_name(instruction->opcode);
    return intern_add(&unknowns->names, name, strlen(name)) >= 0;
}

static bool has_unknown(const struct code *code, int32_t block)
{
    for (size_t i = code->block_starts[block]; i < code->block_starts[block + 1]; i++)
        if (code_facts(code, i)->is_unknown)
            return true;
    return false;
}

static bool find_unknowns(const struct tally *tally, struct unknowns *unknowns)
{
    for (int32_t block = 0; (size_t)block < tally->profile->blocks.count; block++) {
        if (!tally->blocks[block].executions || !has_unknown(&tally->code, block))
            continue;
        for (struct ir_walk walk = {.tally = tally, .block = block}; ir_walk_next(&walk);)
            if (walk.facts->is_unknown && !add_unknown(unknowns, &walk))
                return false;
    }
    return true;
}

static bool add_note(struct content *content, const struct unknowns *unknowns)
{
    const char *names[MOST_NAMES] = {"", "", ""};
    size_t count = intern_count(&unknowns->names);
    for (size_t i = 0; i < count && i < MOST_NAMES; i++)
        names[i] = intern_key(&unknowns->names, (int32_t)i, NULL);
    return profile_strings_add(
        &content->notes,
        "Sonde has no rule for %s of the instructions that ran (%s%s%s%s%s%s), so any operations "
        "and accesses of theirs are left out.",
        figure_exact(unknowns->executions).text, names[0], count > 1 ? ", " : "", names[1],
        count > 2 ? ", " : "", names[2], count > MOST_NAMES ? " and others" : "");
}

/* Each of them gives a unit a constructor, such as asan.module_ctor. */
static bool note_sanitizer(struct content *content)
{
    ARRAY_EACH (function, &content->profile->functions)
        if (strstr(function->symbol ?: function->name, "san.module_ctor"))
            return profile_strings_add(&content->notes,
                                       "The program was built with a sanitizer, and the counts "
                                       "include its checks.");
    return true;
}

static bool note_padding(struct content *content)
{
    const struct tally *tally = &content->tally;
    uint64_t executions = 0;
    for (int32_t block = 0; (size_t)block < tally->profile->blocks.count; block++)
        for (struct ir_walk walk = {.tally = tally, .block = block};
             tally->blocks[block].executions && ir_walk_next(&walk);)
            executions += walk.instruction.flags & IR_COUNTS_PADDING ? walk.runs.executions : 0;
    return !executions ||
           profile_strings_add(&content->notes,
                               "%s vector operations are counted with all their lanes, though "
                               "some only pad the last iteration of a loop.",
                               figure_exact(executions).text);
}

bool ir_note_unknowns(struct content *content)
{
    if (!profile_is_ir(content->profile))
        return true;
    struct unknowns unknowns = {0};
    bool added = find_unknowns(&content->tally, &unknowns) &&
                 (!unknowns.executions || add_note(content, &unknowns));
    intern_free(&unknowns.names);
    return added && note_sanitizer(content) && note_padding(content);
}

void ir_write_level(const struct content *content, FILE *out)
{
    const struct profile_unit *first = content->profile->units.items;
    bool differs = false;
    ARRAY_EACH (unit, &content->profile->units)
        differs |= strcmp(unit->llvm_version, first->llvm_version) != 0 ||
                   strcmp(unit->target, first->target) != 0;
    if (profile_is_ir(content->profile))
        fprintf(out, "LLVM IR of the instrumented code only (LLVM %s, %s%s)", first->llvm_version,
                first->target, differs ? ", and others" : "");
}
