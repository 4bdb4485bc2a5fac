// The costs of AArch64 opcodes. Where LLVM's cost depends on the operands, the plain key is for
// distinct registers and no shift, and two more keys are made: "OPCODE scaled" (a small shift left,
// or a scaled index) and "OPCODE shifted" (any other shift).
#include "schedule.h"

using namespace llvm;

namespace
{

MCInst example(const Schedule &schedule, unsigned opcode, int immediate)
{
    MCInst instruction;
    instruction.setOpcode(opcode);
    const MCInstrDesc &description = schedule.instructions->get(opcode);
    for (unsigned i = 0; i < description.getNumOperands(); i++) {
        int kind = description.operands()[i].RegClass;
        if (kind < 0) {
            instruction.addOperand(MCOperand::createImm(immediate));
            continue;
        }
        const MCRegisterClass &choices = schedule.registers->getRegClass(kind);
        instruction.addOperand(
            MCOperand::createReg(choices.getRegister((i + 1) % choices.getNumRegs())));
    }
    return instruction;
}

bool needs_sve(const Schedule &schedule, const MCInstrDesc &description)
{
    for (const MCOperandInfo &operand : description.operands()) {
        if (operand.RegClass < 0)
            continue;
        StringRef name =
            schedule.registers->getRegClassName(&schedule.registers->getRegClass(operand.RegClass));
        if (name.starts_with("ZPR") || name.starts_with("PPR") || name.starts_with("PNR"))
            return true;
    }
    return false;
}

// A pre- or post-indexed access has its new base as its first result.
bool updates_base(StringRef name, const MCInstrDesc &description)
{
    return description.getNumDefs() &&
           (name.ends_with_insensitive("pre") || name.ends_with_insensitive("post"));
}

// The most cycles by which an operand may come late from an instruction of the same kind.
int forwarding_gain(const Schedule &schedule, const MCSchedClassDesc &description)
{
    if (!description.NumWriteLatencyEntries)
        return 0;
    unsigned own = schedule.subtarget->getWriteLatencyEntry(&description, 0)->WriteResourceID;
    int gain = 0;
    for (const MCReadAdvanceEntry &entry : schedule.subtarget->getReadAdvanceEntries(description))
        if (!entry.WriteResourceID || entry.WriteResourceID == own)
            gain = std::max(gain, entry.Cycles);
    return gain;
}

void read_latencies(const Schedule &schedule, unsigned opcode, const MCSchedClassDesc &timing,
                    Cost &cost)
{
    const MCInstrDesc &description = schedule.instructions->get(opcode);
    std::vector<int> latencies = schedule.latencies(timing);
    if (updates_base(schedule.instructions->getName(opcode), description)) {
        cost.update_latency = 1;
        if (latencies.size() > 1) { // some models put the base last
            auto update =
                latencies.front() <= latencies.back() ? latencies.begin() : latencies.end() - 1;
            cost.update_latency = std::max(1, *update);
            latencies.erase(update);
        }
    }
    int longest = latencies.empty() ? 0 : *std::max_element(latencies.begin(), latencies.end());
    (description.mayLoad() ? cost.load_latency : cost.latency) = longest;
    if (int gain = forwarding_gain(schedule, timing);
        gain && cost.latency && !description.mayStore())
        cost.accumulator_latency = std::max(1, cost.latency - gain);
}

std::optional<Cost> read_cost(const Schedule &schedule, unsigned opcode, int immediate)
{
    const MCInstrDesc &description = schedule.instructions->get(opcode);
    Cost cost;
    if (needs_sve(schedule, description) && !schedule.subtarget->checkFeatures("+sve")) {
        cost.flags = COST_ABSENT;
        return cost;
    }
    const MCSchedClassDesc *timing = schedule.class_of(example(schedule, opcode, immediate));
    if (!timing)
        return {};
    cost.slots = std::max<int>(1, timing->NumMicroOps);
    cost.uses = schedule.uses(*timing, description.mayLoad() || description.mayStore());
    for (Use &use : cost.uses)
        if (use.role == ROLE_LOAD && !description.mayLoad())
            use.role = ROLE_STORE_ADDRESS;
    read_latencies(schedule, opcode, *timing, cost);
    return cost;
}

bool takes_shift(StringRef name)
{
    return name.ends_with("rs") || name.ends_with("rx") || name.ends_with("rx64") ||
           name.ends_with("roW") || name.ends_with("roX");
}

} // namespace

Table a64_table(const CoreSpec &spec)
{
    constexpr int shift_right_by_9 = 1 << 6 | 9;
    Schedule schedule("aarch64-linux-gnu", spec);
    Table table;
    for (unsigned opcode = 0; opcode < schedule.instructions->getNumOpcodes(); opcode++) {
        if (schedule.instructions->get(opcode).isPseudo())
            continue;
        std::string name = schedule.instructions->getName(opcode).str();
        table[name] = read_cost(schedule, opcode, name.starts_with("MOV")); // moving 0 is an idiom
        if (takes_shift(name))
            table[name + " scaled"] = read_cost(schedule, opcode, 1);
        if (name.ends_with("rs"))
            table[name + " shifted"] = read_cost(schedule, opcode, shift_right_by_9);
    }
    return table;
}
