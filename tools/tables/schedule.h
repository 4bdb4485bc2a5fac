// One of LLVM's scheduling models, read through its machine-code layer.
#pragma once

#include "tables.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>

class Schedule
{
  public:
    std::unique_ptr<llvm::MCRegisterInfo> registers;
    std::unique_ptr<llvm::MCInstrInfo> instructions;
    std::unique_ptr<llvm::MCSubtargetInfo> subtarget;

    Schedule(const char *triple, const CoreSpec &spec);

    std::optional<llvm::MCInst> decode(llvm::ArrayRef<uint8_t> bytes) const;
    // Null if the model does not describe the instruction.
    const llvm::MCSchedClassDesc *class_of(const llvm::MCInst &instruction) const;
    // Accesses have the roles ROLE_LOAD, for any address, and ROLE_STORE_DATA.
    std::vector<Use> uses(const llvm::MCSchedClassDesc &description, bool accesses_memory) const;
    // Of each result, in the order of the operands.
    std::vector<int> latencies(const llvm::MCSchedClassDesc &description) const;

  private:
    const CoreSpec &spec;
    std::unique_ptr<llvm::MCAsmInfo> assembly;
    std::unique_ptr<llvm::MCContext> context;
    std::unique_ptr<llvm::MCDisassembler> disassembler;
    std::vector<uint32_t> resource_ports;
    uint32_t pipes, address_ports, data_ports;

    uint32_t ports_of(unsigned resource) const;
    port_role role_of(uint32_t ports, bool accesses_memory) const;
};
