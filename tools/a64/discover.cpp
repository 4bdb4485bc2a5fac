// Finds the opcodes and their free bits without trying all 2^32 words: a sweep of the upper bits,
// which choose most opcodes, and then the neighbours of each find, where the rare ones are.
#include "learn.h"

#include <map>

namespace
{

constexpr size_t sample_count = 12;

struct Search {
    std::map<unsigned, Encoding> found;
    Words pending;

    unsigned visit(uint32_t word)
    {
        unsigned opcode = opcode_of(word);
        if (opcode == no_opcode)
            return opcode;
        auto [place, is_new] = found.try_emplace(opcode, Encoding{opcode, 0, {word}});
        place->second.free_bits |= word ^ place->second.samples[0];
        if (is_new)
            pending.push_back(word);
        return opcode;
    }

    void visit_neighbours(uint32_t word)
    {
        for (unsigned high = 0; high < 32; high++)
            for (unsigned low = 0; low <= high; low++)
                visit(word ^ (1U << high | 1U << low));
        // Many a rare opcode is a common one with a register field of all zeros or all ones.
        for (uint32_t field : {0x1fU, 0x3e0U, 0x3ffU, 0x7c00U, 0x1f0000U})
            for (unsigned bit = 0; bit < 32; bit++)
                visit((word | field) ^ 1U << bit), visit((word & ~field) ^ 1U << bit);
    }

    void walk(uint32_t word)
    {
        unsigned opcode = opcode_of(word);
        for (unsigned step = 0; step < 200; step++)
            if (uint32_t next = word ^ 1U << random_word() % 32; visit(next) == opcode)
                word = next;
    }
};

// Register 31 changes the text of other operands, so samples avoid it where they can.
void draw_samples(Encoding &encoding)
{
    Words samples;
    for (unsigned tries = 0; tries < 5000 && samples.size() < sample_count; tries++) {
        uint32_t word = encoding.samples[0] ^ (random_word() & encoding.free_bits);
        auto is_31 = [&](uint32_t field) { return (word & encoding.free_bits & field) == field; };
        if (!is_31(0x1f) && !is_31(0x3e0) && opcode_of(word) == encoding.opcode)
            samples.push_back(word);
    }
    if (!samples.empty())
        encoding.samples = samples;
}

} // namespace

uint32_t random_word()
{
    static std::mt19937 generator(1);
    return generator();
}

std::vector<Encoding> discover_encodings()
{
    constexpr uint32_t system_instructions = 0xd5000000;
    Search search;
    for (uint32_t upper = 0; upper < 1 << 22; upper++)
        for (uint32_t lower : {0U, random_word() % 1024})
            search.visit(upper << 10 | lower);
    for (uint32_t middle = 0; middle < 1 << 18; middle++)
        search.visit(system_instructions | middle << 5 | 31);
    for (size_t i = 0; i < search.pending.size(); i++) {
        search.visit_neighbours(search.pending[i]);
        search.walk(search.pending[i]);
    }
    std::vector<Encoding> encodings;
    for (auto &[opcode, encoding] : search.found) {
        draw_samples(encoding);
        encodings.push_back(encoding);
    }
    return encodings;
}
