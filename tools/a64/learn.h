// Learns src/isa/a64.forms by watching what LLVM's disassembler makes of words that differ in a
// bit.
#pragma once

extern "C" {
#include "isa/a64_tables.h"
}

#include <random>
#include <string>
#include <vector>

using Words = std::vector<uint32_t>;
using Strings = std::vector<std::string>;

// oracle.cpp: LLVM, with every extension.

struct Operand {
    bool written;
    std::vector<uint8_t> registers;
    bool operator==(const Operand &) const = default;
};

constexpr unsigned no_opcode = 0;
unsigned opcode_of(uint32_t word);
std::string name_of(unsigned opcode);
isa_flow flow_of(unsigned opcode);
bool has_target(unsigned opcode);
std::vector<Operand> operands_of(uint32_t word); // the implicit ones last
std::string text_of(uint32_t word);              // without aliases, at address 0

// discover.cpp

struct Encoding {
    unsigned opcode;
    uint32_t free_bits;
    Words samples;
};

std::vector<Encoding> discover_encodings();
uint32_t random_word();

// fields.cpp

struct Field {
    uint32_t mask = 0;
    uint16_t kind = 0, scale = 0;
    std::vector<uint16_t> lists; // an operand's table
    Strings strings;             // a piece's table
    std::string example;         // a piece's text in the first sample
};

inline const std::string reserved = "?";
std::vector<Field> learn_operands(const Encoding &encoding);
std::vector<Field> learn_pieces(const Encoding &encoding);

// meaning.cpp

struct Form {
    a64_form packed{};
    std::string name;
    std::vector<Field> operands, pieces;
    Field number{.kind = A64_UNSIGNED};
};

Form learn_form(const Encoding &encoding);

// pack.cpp

std::string pack_forms(std::vector<Form> forms);

// main.cpp

[[noreturn]] void fail(const std::string &message);
bool matches(const std::string &text, const char *pattern); // as the shell's extglob
