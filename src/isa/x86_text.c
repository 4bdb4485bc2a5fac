/* Names of opcodes, and disassembly. */
#include <stdio.h>
#include <string.h>

#include "isa/ir_facts.h"
#include "isa/x86_facts.h"

/* An opcode is a Zydis mnemonic, except that two string instructions are told from their SSE
 * namesakes. */
enum { OPCODE_STRING_MOVSD = ZYDIS_MNEMONIC_MAX_VALUE + 1, OPCODE_STRING_CMPSD, OPCODE_COUNT };

uint16_t x86_opcode(const struct x86_instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    bool is_string = instruction->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP;
    if (is_string && mnemonic == ZYDIS_MNEMONIC_MOVSD)
        return OPCODE_STRING_MOVSD;
    if (is_string && mnemonic == ZYDIS_MNEMONIC_CMPSD)
        return OPCODE_STRING_CMPSD;
    return mnemonic;
}

size_t facts_opcode_count(void)
{
    return OPCODE_COUNT;
}

const char *facts_opcode_name(uint16_t opcode)
{
    if (opcode >= FACTS_FIRST_IR_OPCODE)
        return ir_opcode_name(opcode - FACTS_FIRST_IR_OPCODE);
    switch (opcode) {
    case OPCODE_STRING_MOVSD:
        return "movsd (string)";
    case OPCODE_STRING_CMPSD:
        return "cmpsd (string)";
    case ZYDIS_MNEMONIC_PFCPIT1: /* Zydis misspells these two */
        return "pfrcpit1";
    case ZYDIS_MNEMONIC_PFSQRT:
        return "pfrsqrt";
    default:
        return ZydisMnemonicGetString(opcode);
    }
}

static void init_formatter(ZydisFormatter *formatter)
{
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
                              ZYDIS_SIGNEDNESS_AUTO);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED);
}

static const char *integer_suffix(unsigned bits)
{
    static const char *const by_bytes[] = {"", "b", "w", "", "l", "", "", "", "q"};
    return bits <= 64 ? by_bytes[bits / 8] : "";
}

static const char *x87_suffix(const ZydisDecodedOperand *memory)
{
    switch (memory->element_type) {
    case ZYDIS_ELEMENT_TYPE_FLOAT32:
        return "s";
    case ZYDIS_ELEMENT_TYPE_FLOAT64:
        return "l";
    case ZYDIS_ELEMENT_TYPE_FLOAT80:
        return "t";
    case ZYDIS_ELEMENT_TYPE_INT:
        return memory->size == 16 ? "s" : integer_suffix(memory->size);
    default:
        return "";
    }
}

/* A suffix gives the size of a memory operand where nothing else in the line does. */
static const char *size_suffix(const struct x86_instruction *instruction,
                               const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    struct work work = x86_work(instruction);
    if (decoded->meta.category == ZYDIS_CATEGORY_X87_ALU)
        return x87_suffix(memory);
    if (work.kind == WORK_FP_OTHER) /* cvtsi2sd */
        return work.lanes == 1 && strstr(ZydisMnemonicGetString(decoded->mnemonic), "si2")
                   ? integer_suffix(memory->size)
                   : "";
    for (int i = 0; i < decoded->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        bool is_shift_count = operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT && i > 0 &&
                              work.kind == WORK_INTEGER;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_shift_count &&
            decoded->mnemonic != ZYDIS_MNEMONIC_CRC32)
            return "";
    }
    bool has_many_sizes = decoded->mnemonic == ZYDIS_MNEMONIC_MOV ||
                          (work.kind == WORK_INTEGER && memory->size <= 64 &&
                           decoded->meta.category != ZYDIS_CATEGORY_SETCC &&
                           decoded->mnemonic != ZYDIS_MNEMONIC_CMPXCHG8B);
    return has_many_sizes ? integer_suffix(memory->size) : "";
}

static void spell_mnemonic(const struct x86_instruction *instruction, char *word, size_t size)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = decoded->mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
        mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
        snprintf(word, size, "mov%c%s%s", mnemonic == ZYDIS_MNEMONIC_MOVZX ? 'z' : 's',
                 integer_suffix(operands[1].size), integer_suffix(operands[0].size));
    } else if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP) {
        snprintf(word, size, "%.4s%s", ZydisMnemonicGetString(mnemonic),
                 integer_suffix(operands[0].size));
    } else {
        const char *suffix = "";
        for (int i = 0; i < decoded->operand_count_visible; i++)
            if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
                suffix = size_suffix(instruction, &operands[i]);
        snprintf(word, size, "%s%s", facts_opcode_name(mnemonic), suffix);
    }
}

/* Zydis's AT&T style puts size suffixes on vector mnemonics, none on x87 ones and no star on an
 * indirect target. This keeps its prefixes and operands and replaces the word between them. */
static void respell(const struct x86_instruction *instruction, const char *draft,
                    char text[FACTS_TEXT_SIZE])
{
    const char *start = strstr(draft, ZydisMnemonicGetString(instruction->decoded.mnemonic));
    if (!start) {
        snprintf(text, FACTS_TEXT_SIZE, "%s", facts_opcode_name(x86_opcode(instruction)));
        return;
    }
    char word[32];
    spell_mnemonic(instruction, word, sizeof word);
    const char *operands = strchr(start, ' ');
    enum isa_flow flow = x86_flow(instruction);
    bool is_indirect = flow == FLOW_INDIRECT_JUMP || flow == FLOW_INDIRECT_CALL;
    snprintf(text, FACTS_TEXT_SIZE, "%.*s%s%s%s%s", (int)(start - draft), draft, word,
             operands ? " " : "", is_indirect ? "*" : "", operands ? operands + 1 : "");
}

size_t facts_disassemble(const uint8_t *bytes, size_t size, uint64_t address,
                         char text[FACTS_TEXT_SIZE])
{
    if (ir_is_marked(bytes, size))
        return ir_facts_disassemble(bytes, size, text);
    struct x86_instruction instruction;
    ZydisDecodedInstruction *decoded = &instruction.decoded;
    if (!ZYAN_SUCCESS(x86_decode(bytes, size, &instruction))) {
        snprintf(text, FACTS_TEXT_SIZE, "(bad)");
        return 0;
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP && decoded->operand_count_visible > 1)
        decoded->operand_count_visible = 1; /* the register field means nothing */

    ZydisFormatter formatter;
    char draft[FACTS_TEXT_SIZE];
    init_formatter(&formatter);
    if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, decoded, instruction.operands,
                                                      decoded->operand_count_visible, draft,
                                                      sizeof draft, address, NULL)))
        draft[0] = '\0';
    respell(&instruction, draft, text);
    return decoded->length;
}
