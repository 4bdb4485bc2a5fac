// Usage: make-a64-forms FILE
// The file is written only if Sonde's own decoder, reading it, agrees with LLVM on seeded words.
#include "learn.h"

#include <fnmatch.h>
#include <fstream>
#include <map>
#include <set>

namespace
{

std::string file;

struct Registers {
    std::set<int> reads, writes;
    bool operator==(const Registers &) const = default;
};

Registers llvm_registers(uint32_t word)
{
    Registers result;
    for (const Operand &operand : operands_of(word))
        (operand.written ? result.writes : result.reads)
            .insert(operand.registers.begin(), operand.registers.end());
    return result;
}

Registers own_registers(const a64_instruction &instruction)
{
    auto set_of = [](const a64_registers &list) {
        return std::set<int>(list.items, list.items + list.count);
    };
    Registers result{set_of(instruction.reads), set_of(instruction.writes)};
    const a64_access &access = instruction.access;
    result.reads.insert({access.base, access.index, access.step_register});
    result.reads.erase(A64_NO_REGISTER);
    if (access.indexing != A64_OFFSET)
        result.writes.insert(access.base);
    return result;
}

bool has_same_text(const a64_instruction &instruction)
{
    char text[A64_TEXT_SIZE];
    a64_spell(&instruction, 0, text);
    bool has_two_spellings =
        matches(instruction.opcode, "@(ADD|SUB)*rx?(64)") && matches(text, "*sp*");
    return has_two_spellings || text == text_of(instruction.word);
}

// The tables do not tell the kinds of msr apart, nor see that a copy names one register twice.
bool is_harmless(const std::string &expected, const std::string &found)
{
    return (expected.starts_with("MSR") && found.starts_with("MSR")) ||
           (expected == "nothing" && matches(found, "@(CPY|SET|MOPSSET)+([A-Z])"));
}

struct Check {
    size_t words = 0, instructions = 0;
    std::map<std::string, uint32_t> faults; // with an example

    void compare(uint32_t word)
    {
        a64_instruction own;
        unsigned opcode = opcode_of(word);
        std::string expected = opcode == no_opcode ? "nothing" : name_of(opcode);
        std::string found = a64_decode(word, &own) ? own.opcode : "nothing";
        words++;
        instructions += opcode != no_opcode;
        if (found != expected && is_harmless(expected, found))
            return;
        if (found != expected)
            faults[expected + " is taken for " + found] = word;
        else if (opcode != no_opcode && own_registers(own) != llvm_registers(word))
            faults[expected + " has other registers"] = word;
        else if (opcode != no_opcode && !has_same_text(own))
            faults[expected + " has another text"] = word;
    }
};

void check_against_llvm(const std::vector<Encoding> &encodings)
{
    Check check;
    for (unsigned i = 0; i < 3'000'000; i++)
        check.compare(random_word());
    for (const Encoding &encoding : encodings) {
        for (unsigned i = 0; i < 100; i++) {
            uint32_t word = encoding.samples[0] ^ (random_word() & encoding.free_bits);
            check.compare(word);
            check.compare(word ^ 1U << i % 32);
        }
    }
    for (auto &[fault, word] : check.faults)
        fprintf(stderr, "%08x: %s\n", word, fault.c_str());
    if (!check.faults.empty())
        fail("the tables and LLVM disagree");
    printf("%zu AArch64 forms agree with LLVM on %zu words, %zu of them instructions\n",
           encodings.size(), check.words, check.instructions);
}

} // namespace

const struct a64_tables *a64_built_in(void)
{
    return reinterpret_cast<const struct a64_tables *>(file.data());
}

void fail(const std::string &message)
{
    fprintf(stderr, "make-a64-forms: %s\n", message.c_str());
    exit(1);
}

bool matches(const std::string &text, const char *pattern)
{
    return fnmatch(pattern, text.c_str(), FNM_EXTMATCH) == 0;
}

int main(int count, char **arguments)
{
    if (count != 2)
        fail("give the file to write");
    std::vector<Encoding> encodings = discover_encodings();
    std::vector<Form> forms;
    for (const Encoding &encoding : encodings)
        forms.push_back(learn_form(encoding));
    file = pack_forms(forms);
    check_against_llvm(encodings);
    if (!(std::ofstream(arguments[1], std::ios::binary) << file << std::flush))
        fail(std::string("cannot write ") + arguments[1]);
}
