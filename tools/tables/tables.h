// What the parts of the generator share. docs/models.md describes the whole.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <Zydis/Zydis.h>
extern "C" {
#include "throughput/model/x86_access.h"
}

// How one of LLVM's scheduling models becomes a table. Lists are separated by blanks.
struct CoreSpec {
    const char *cpu;    // LLVM's name, which is also the table's
    const char *prefix; // of LLVM's resources
    // "RESOURCE=PORT,PORT" for each that is not a group; "RESOURCE=" is left out.
    const char *resources;
    const char *ports; // in the order shown
    const char *pipes, *address_ports, *data_ports;
};
extern const std::vector<CoreSpec> x86_cores, a64_cores;

struct Use {
    uint32_t ports;
    int cycles;
    port_role role;
    auto operator<=>(const Use &) const = default;
};

struct Cost {
    int latency = 0, load_latency = 0, update_latency = 0, accumulator_latency = 0;
    int slots = 0, flags = 0;
    std::vector<Use> uses;
    auto operator<=>(const Cost &) const = default;
};

// A core's costs by key. Every core of an ISA has the same keys.
using Table = std::map<std::string, std::optional<Cost>>;

struct Sample {
    std::vector<uint8_t> bytes;
    x86_access access;
    int merit; // the higher, the more typical of its form
};

std::map<std::string, Sample> sweep_x86(); // prefers encodings that LLVM knows
Table x86_table(const CoreSpec &spec, const std::map<std::string, Sample> &samples);
Table a64_table(const CoreSpec &spec);
void write_tables(const std::string &path, const std::vector<CoreSpec> &specs,
                  const std::vector<Table> &tables, const std::map<std::string, Sample> &samples);

std::vector<std::string> split(const std::string &text, char separator = ' ');
uint32_t ports_named(const CoreSpec &spec, const std::vector<std::string> &names);
[[noreturn]] void fail(const std::string &message);
