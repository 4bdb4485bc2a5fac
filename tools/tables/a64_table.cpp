// The costs of AArch64 opcodes. Where LLVM's cost depends on the operands, the plain key is for
// distinct registers and no shift, and two more keys are made: "OPCODE scaled" (a small shift left,
// or a scaled index) and "OPCODE shifted" (any other shift).
#include "schedule.h"

extern "C" {
#include "isa/a64_tables.h"
}

#include <fstream>
#include <random>
#include <sstream>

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

// The decoder's forms by opcode. tools/a64 has made them just before.
std::map<std::string, a64_form> read_forms()
{
    std::ostringstream stream;
    if (!(stream << std::ifstream(A64_FORMS, std::ios::binary).rdbuf()))
        fail("cannot read " A64_FORMS);
    std::string file = stream.str();
    auto *header = reinterpret_cast<const a64_tables *>(file.data());
    std::map<std::string, a64_form> forms;
    for (const a64_form &form :
         ArrayRef(reinterpret_cast<const a64_form *>(&file[header->forms]), header->form_count))
        forms[&file[header->strings + form.opcode]] = form;
    return forms;
}

// A core's disassembler knows only the instructions that the core has.
bool is_present(const Schedule &schedule, const a64_form &form)
{
    std::minstd_rand random;
    for (unsigned tries = 0; tries < 20; tries++) {
        uint32_t word = form.value | ((random() ^ random() << 16) & ~form.mask);
        if (schedule.decode({reinterpret_cast<const uint8_t *>(&word), sizeof word}))
            return true;
    }
    return false;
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

void read_latencies(const Schedule &schedule, const a64_form &form, const MCSchedClassDesc &timing,
                    Cost &cost)
{
    std::vector<int> latencies = schedule.latencies(timing);
    int longest = latencies.empty() ? 0 : *std::max_element(latencies.begin(), latencies.end());
    (form.traits & A64_LOADS ? cost.load_latency : cost.latency) = longest;
    if (form.traits & A64_STORES) // the time to a load is a parameter of the core
        cost.latency = 0;
    if (form.indexing != A64_OFFSET) // an addition, whatever the access takes
        cost.update_latency = 1;
    if (int gain = forwarding_gain(schedule, timing); gain && cost.latency)
        cost.accumulator_latency = std::max(1, cost.latency - gain);
}

std::optional<Cost> read_cost(const Schedule &schedule, const a64_form &form, unsigned opcode,
                              int immediate)
{
    Cost cost;
    if (!is_present(schedule, form)) {
        cost.flags = COST_ABSENT;
        return cost;
    }
    const MCSchedClassDesc *timing = schedule.class_of(example(schedule, opcode, immediate));
    if (!timing)
        return {};
    cost.slots = std::max<int>(1, timing->NumMicroOps);
    cost.uses = schedule.uses(*timing, form.traits & (A64_LOADS | A64_STORES));
    for (Use &use : cost.uses)
        if (use.role == ROLE_LOAD && !(form.traits & A64_LOADS))
            use.role = ROLE_STORE_ADDRESS;
    read_latencies(schedule, form, *timing, cost);
    return cost;
}

bool takes_shift(StringRef name)
{
    return name.ends_with("rs") || name.ends_with("rx") || name.ends_with("rx64") ||
           name.ends_with("roW") || name.ends_with("roX");
}

// LLVM leaves out V2's cryptography, which is optional but is in the processors that are sold.
void set_features(MCSubtargetInfo &subtarget, StringRef cpu)
{
    subtarget.setDefaultFeatures(
        cpu, cpu, cpu == "neoverse-v2" ? "+aes,+sha2,+sha3,+sm4,+sve-aes,+sve-sha3,+sve-sm4" : "");
}

} // namespace

Table a64_table(const CoreSpec &spec)
{
    constexpr int shift_right_by_9 = 1 << 6 | 9;
    static const std::map<std::string, a64_form> forms = read_forms();
    // LLVM gives the M1 the schedule of the far narrower A7. V2 has as many pipes of each kind.
    CoreSpec stand_in = spec;
    bool is_m1 = spec.cpu == StringRef("apple-m1");
    stand_in.cpu = is_m1 ? "neoverse-v2" : spec.cpu;
    Schedule schedule("aarch64-linux-gnu", stand_in);
    set_features(*schedule.subtarget, is_m1 ? "apple-a14" : spec.cpu); // the same core
    Table table;
    for (unsigned opcode = 0; opcode < schedule.instructions->getNumOpcodes(); opcode++) {
        std::string name = schedule.instructions->getName(opcode).str();
        if (!forms.contains(name))
            continue;
        auto cost = [&](int immediate) {
            return read_cost(schedule, forms.at(name), opcode, immediate);
        };
        table[name] = cost(name.starts_with("MOV")); // moving 0 is an idiom
        if (takes_shift(name))
            table[name + " scaled"] = cost(1);
        if (name.ends_with("rs"))
            table[name + " shifted"] = cost(shift_right_by_9);
    }
    return table;
}
