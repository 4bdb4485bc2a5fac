#include "schedule.h"

#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <bit>

using namespace llvm;

static const Target &find_target(const Triple &triple)
{
    InitializeAllTargetInfos();
    InitializeAllTargetMCs();
    InitializeAllDisassemblers();
    std::string problem;
    const Target *target = TargetRegistry::lookupTarget(triple, problem);
    if (!target)
        fail(problem);
    return *target;
}

Schedule::Schedule(const char *triple_name, const CoreSpec &spec)
    : spec(spec), pipes(ports_named(spec, split(spec.pipes))),
      address_ports(ports_named(spec, split(spec.address_ports))),
      data_ports(ports_named(spec, split(spec.data_ports)))
{
    Triple triple(triple_name);
    const Target &target = find_target(triple);
    static const MCTargetOptions options;
    registers.reset(target.createMCRegInfo(triple));
    instructions.reset(target.createMCInstrInfo());
    subtarget.reset(target.createMCSubtargetInfo(triple, spec.cpu, ""));
    assembly.reset(target.createMCAsmInfo(*registers, triple, options));
    context = std::make_unique<MCContext>(triple, assembly.get(), registers.get(), subtarget.get());
    disassembler.reset(target.createMCDisassembler(*subtarget, *context));
    resource_ports.push_back(0); // LLVM counts resources from 1
    for (unsigned i = 1; i < subtarget->getSchedModel().getNumProcResourceKinds(); i++)
        resource_ports.push_back(ports_of(i));
}

uint32_t Schedule::ports_of(unsigned resource) const
{
    const MCProcResourceDesc &description = *subtarget->getSchedModel().getProcResource(resource);
    if (description.SubUnitsIdxBegin) {
        uint32_t ports = 0;
        for (unsigned i = 0; i < description.NumUnits; i++)
            ports |= ports_of(description.SubUnitsIdxBegin[i]);
        return ports;
    }
    for (const std::string &entry : split(spec.resources)) {
        size_t equals = entry.find('=');
        if (spec.prefix + entry.substr(0, equals) == description.Name)
            return ports_named(spec, split(entry.substr(equals + 1), ','));
    }
    fail(std::string("no port is given for ") + description.Name);
}

std::optional<MCInst> Schedule::decode(ArrayRef<uint8_t> bytes) const
{
    MCInst instruction;
    // Some prefixes come as instructions of their own.
    for (uint64_t size; !bytes.empty(); bytes = bytes.drop_front(size)) {
        instruction = MCInst();
        if (disassembler->getInstruction(instruction, size, bytes, 0, nulls()) ==
            MCDisassembler::Fail)
            return {};
    }
    return instruction;
}

const MCSchedClassDesc *Schedule::class_of(const MCInst &instruction) const
{
    const MCSchedModel &model = subtarget->getSchedModel();
    unsigned index = instructions->get(instruction.getOpcode()).getSchedClass();
    while (index && model.getSchedClassDesc(index)->isVariant())
        index = subtarget->resolveVariantSchedClass(index, &instruction, instructions.get(),
                                                    model.getProcessorID());
    const MCSchedClassDesc *description = model.getSchedClassDesc(index);
    return index && description->isValid() ? description : nullptr;
}

port_role Schedule::role_of(uint32_t ports, bool accesses_memory) const
{
    if (!(ports & ~pipes))
        return ROLE_PIPE;
    if (accesses_memory && !(ports & ~address_ports))
        return ROLE_LOAD;
    return accesses_memory && !(ports & ~data_ports) ? ROLE_STORE_DATA : ROLE_COMPUTE;
}

// LLVM lists each use again under every group that has all its ports. Going from the narrowest set
// up, and taking what each set really has from the sets around it, leaves each use once.
std::vector<Use> Schedule::uses(const MCSchedClassDesc &description, bool accesses_memory) const
{
    std::map<std::pair<int, uint32_t>, int> listed;
    for (auto *entry = subtarget->getWriteProcResBegin(&description);
         entry != subtarget->getWriteProcResEnd(&description); entry++) {
        uint32_t ports = resource_ports[entry->ProcResourceIdx];
        int &cycles = listed[{std::popcount(ports), ports}];
        cycles = std::max(cycles, entry->ReleaseAtCycle - entry->AcquireAtCycle);
    }
    std::vector<Use> uses;
    for (auto [set, cycles] : listed) {
        uint32_t ports = set.second;
        for (const Use &inner : uses)
            cycles -= inner.ports & ~ports ? 0 : inner.cycles;
        if (ports && cycles > 0)
            uses.push_back({ports, cycles, role_of(ports, accesses_memory)});
    }
    return uses;
}

std::vector<int> Schedule::latencies(const MCSchedClassDesc &description) const
{
    std::vector<int> cycles;
    for (unsigned i = 0; i < description.NumWriteLatencyEntries; i++)
        cycles.push_back(
            std::max<int>(0, subtarget->getWriteLatencyEntry(&description, i)->Cycles));
    return cycles;
}
