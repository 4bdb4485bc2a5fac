#include "learn.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

namespace
{

int register_number(StringRef name)
{
    static const std::pair<StringRef, int> special[] = {{"FP", 29},         {"LR", 30},
                                                        {"SP", A64_SP},     {"WSP", A64_SP},
                                                        {"NZCV", A64_NZCV}, {"FFR", A64_FFR}};
    for (auto [known, number] : special)
        if (name == known)
            return number;
    if (name.starts_with("ZA") || name == "ZT0")
        return A64_ZA;
    int number;
    if (name.drop_front(name.starts_with("PN") ? 2 : 1).getAsInteger(10, number))
        return -1; // the zero register, and controls that no loop changes
    return number + (name[0] == 'W' || name[0] == 'X' ? A64_X0 : name[0] == 'P' ? A64_P0 : A64_V0);
}

struct Oracle {
    Triple triple{"aarch64-linux-gnu"};
    MCTargetOptions options;
    std::unique_ptr<MCRegisterInfo> registers;
    std::unique_ptr<MCInstrInfo> instructions;
    std::unique_ptr<MCSubtargetInfo> subtarget;
    std::unique_ptr<MCAsmInfo> assembly;
    std::unique_ptr<MCContext> context;
    std::unique_ptr<MCDisassembler> disassembler;
    std::unique_ptr<MCInstPrinter> printer;

    Oracle()
    {
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64Disassembler();
        std::string problem;
        const Target *target = TargetRegistry::lookupTarget(triple, problem);
        if (!target)
            fail(problem);
        registers.reset(target->createMCRegInfo(triple));
        instructions.reset(target->createMCInstrInfo());
        subtarget.reset(target->createMCSubtargetInfo(triple, "", "+all"));
        assembly.reset(target->createMCAsmInfo(*registers, triple, options));
        context = std::make_unique<MCContext>(triple, &*assembly, &*registers, &*subtarget);
        disassembler.reset(target->createMCDisassembler(*subtarget, *context));
        printer.reset(target->createMCInstPrinter(triple, 0, *assembly, *instructions, *registers));
        printer->applyTargetSpecificCLOption("no-aliases");
        printer->setPrintBranchImmAsAddress(true);
    }

    MCInst decode(uint32_t word) const
    {
        MCInst instruction;
        uint64_t size;
        ArrayRef bytes(reinterpret_cast<const uint8_t *>(&word), sizeof word);
        if (disassembler->getInstruction(instruction, size, bytes, 0, nulls()) ==
            MCDisassembler::Fail)
            instruction.setOpcode(no_opcode);
        return instruction;
    }

    // A list has a name such as "Q31_Q0".
    Operand operand(MCRegister which, bool written) const
    {
        Operand operand{written, {}};
        for (StringRef rest = registers->getName(which); !rest.empty();
             rest = rest.split('_').second)
            if (int number = register_number(rest.split('_').first); number >= 0)
                operand.registers.push_back(number);
        return operand;
    }
};

const Oracle &oracle()
{
    static const Oracle instance;
    return instance;
}

// For the opcodes that LLVM prints as aliases even when told not to, or in a way of their own.
std::string plain_text(const MCInst &instruction, uint32_t word, StringRef name)
{
    auto bits = [&](unsigned high, unsigned low) {
        return std::to_string(a64_bits(word, high, low));
    };
    auto operand = [&](unsigned index) {
        std::string text;
        raw_string_ostream stream(text);
        oracle().printer->printRegName(stream, instruction.getOperand(index).getReg());
        return text;
    };
    if (name.starts_with("SBFM") || name.starts_with("UBFM") || name == "BFMWri" ||
        name == "BFMXri")
        return name.drop_back(3).lower() + " " + operand(0) + ", " +
               operand(name[0] == 'B' ? 2 : 1) + ", #" + bits(21, 16) + ", #" + bits(15, 10);
    if (name.size() == 6 && (name.starts_with("MOVZ") || name.starts_with("MOVN")))
        return name.take_front(4).lower() + " " + operand(0) + ", #" + bits(20, 5) +
               (a64_bits(word, 22, 21) ? ", lsl #" + std::to_string(16 * a64_bits(word, 22, 21))
                                       : "");
    if (word >> 24 == 0xd4) // svc, brk and the like
        return name.lower() + " #" + bits(20, 5);
    if (name.ends_with("SPPCi") || name == "ZERO_M") // shown without their operands
        return name.substr(0, name.find_first_of("i_")).lower();
    if (!name.starts_with("SYS") && !name.starts_with("MRS") && !name.starts_with("MRRS") &&
        !name.starts_with("MSR"))
        return "";
    std::string data = a64_bits(word, 4, 0) == 31 ? "xzr" : "x" + bits(4, 0);
    std::string mnemonic = name.take_while(isupper).take_front(4).lower();
    std::string place =
        name.starts_with("SYS")
            ? "#" + bits(18, 16) + ", c" + bits(15, 12) + ", c" + bits(11, 8) + ", #" + bits(7, 5)
            : "s" + bits(20, 19) + "_" + bits(18, 16) + "_c" + bits(15, 12) + "_c" + bits(11, 8) +
                  "_" + bits(7, 5);
    return mnemonic + " " + (a64_bits(word, 21, 21) ? data + ", " + place : place + ", " + data);
}

// "{ z0.d - z2.d }" becomes "{ z0.d, z1.d, z2.d }", as a list that wraps round is printed.
void expand_ranges(std::string &text)
{
    for (size_t dash; (dash = text.find(" - z")) != std::string::npos;) {
        size_t start = text.rfind('z', dash), dot = text.find('.', start);
        std::string suffix = dot < dash ? text.substr(dot, dash - dot) : "", between = ", ";
        for (int i = atoi(&text[start + 1]) + 1; i < atoi(&text[dash + 4]); i++)
            between += "z" + std::to_string(i) + suffix + ", ";
        text.replace(dash, 3, between);
    }
}

} // namespace

unsigned opcode_of(uint32_t word)
{
    return oracle().decode(word).getOpcode();
}

std::string name_of(unsigned opcode)
{
    return oracle().instructions->getName(opcode).str();
}

bool has_target(unsigned opcode)
{
    return any_of(oracle().instructions->get(opcode).operands(),
                  [](auto &operand) { return operand.OperandType == MCOI::OPERAND_PCREL; });
}

isa_flow flow_of(unsigned opcode)
{
    const MCInstrDesc &description = oracle().instructions->get(opcode);
    if (matches(name_of(opcode), "@(SVC|HVC|SMC|BRK|HLT)"))
        return FLOW_SYSTEM;
    if (description.isReturn())
        return FLOW_RETURN;
    if (description.isCall())
        return has_target(opcode) ? FLOW_CALL : FLOW_INDIRECT_CALL;
    if (!description.isBranch())
        return FLOW_NEXT;
    return !has_target(opcode)       ? FLOW_INDIRECT_JUMP
           : description.isBarrier() ? FLOW_JUMP
                                     : FLOW_BRANCH;
}

std::vector<Operand> operands_of(uint32_t word)
{
    MCInst instruction = oracle().decode(word);
    const MCInstrDesc &description = oracle().instructions->get(instruction.getOpcode());
    std::vector<Operand> operands;
    for (unsigned i = 0; i < instruction.getNumOperands(); i++)
        if (const MCOperand &operand = instruction.getOperand(i); operand.isReg())
            operands.push_back(oracle().operand(operand.getReg(), i < description.getNumDefs()));
    for (MCPhysReg read : description.implicit_uses())
        if (!description.isCall()) // a call is said to read sp, for the sake of the compiler
            operands.push_back(oracle().operand(read, false));
    for (MCPhysReg written : description.implicit_defs())
        operands.push_back(oracle().operand(written, true));
    return operands;
}

std::string text_of(uint32_t word)
{
    MCInst instruction = oracle().decode(word);
    StringRef name = oracle().instructions->getName(instruction.getOpcode());
    std::string text = plain_text(instruction, word, name);
    if (!text.empty())
        return text;
    bool moves_bitmask = (name == "ORRWri" || name == "ORRXri") && a64_bits(word, 9, 5) == 31;
    if (moves_bitmask) {
        text = text_of(word - (1 << 5));
        return text.replace(text.find("30, #"), 2, "zr");
    }
    raw_string_ostream stream(text);
    oracle().printer->printInst(&instruction, 0, "", *oracle().subtarget, stream);
    std::replace(text.begin(), text.end(), '\t', ' ');
    expand_ranges(text);
    text = text.substr(0, text.find("//"));
    if (matches(text, "* z*, #0, lsl #8")) // any other multiple of 256 is shown as such
        text.erase(text.rfind(','));
    // Without aliases, LLVM shows a shift on an index that is not scaled.
    if (size_t shift = text.find(", lsl #");
        name.ends_with("roX") && !a64_bits(word, 12, 12) && shift != text.npos)
        text.replace(shift, text.npos, "]");
    return StringRef(text).trim().str();
}
