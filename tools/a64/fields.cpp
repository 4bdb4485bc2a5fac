// A field is the bits whose flipping changes one operand, or one piece of the text. Its table comes
// from trying each of its values.
#include "learn.h"

#include <bit>
#include <cstring>
#include <optional>

namespace
{

constexpr int widest_table = 10;

uint32_t scatter(uint32_t value, uint32_t mask)
{
    uint32_t word = 0;
    for (; mask; mask &= mask - 1, value >>= 1)
        word |= value & 1 ? mask & -mask : 0;
    return word;
}

// A word of the opcode in which a field has this value.
std::optional<uint32_t> word_with(const Encoding &encoding, uint32_t mask, uint32_t value)
{
    for (uint32_t sample : encoding.samples)
        if (uint32_t word = (sample & ~mask) | scatter(value, mask);
            opcode_of(word) == encoding.opcode)
            return word;
    return {};
}

template <class Parts> Words find_masks(const Encoding &encoding, Parts parts_of)
{
    Words masks;
    for (uint32_t sample : encoding.samples) {
        auto before = parts_of(sample);
        masks.resize(before.size());
        for (uint32_t rest = encoding.free_bits; rest; rest &= rest - 1) {
            uint32_t bit = rest & -rest;
            if (opcode_of(sample ^ bit) != encoding.opcode)
                continue;
            auto after = parts_of(sample ^ bit);
            for (size_t i = 0; i < masks.size(); i++)
                masks[i] |= before[i] == after.at(i) ? 0 : bit;
        }
    }
    return masks;
}

uint16_t pack_list(const std::vector<uint8_t> &registers)
{
    if (registers.empty())
        return 0;
    unsigned stride = registers.size() > 1 ? (registers[1] - registers[0]) & 15 : 0;
    return registers[0] | registers.size() << A64_COUNT_SHIFT | stride << A64_STRIDE_SHIFT;
}

// Cuts the text into a fixed number of pieces, most of them empty. What may be left out comes last,
// except for a closing bracket, so the same piece is always in the same place.
Strings pieces_of(uint32_t word)
{
    constexpr size_t places = 40;
    std::string text = text_of(word);
    Strings pieces(places);
    if (size_t end = text.rfind(']'); end != text.npos && matches(text.substr(end), "]?(!)")) {
        pieces.back() = text.substr(end);
        text.erase(end);
    }
    size_t place = 0;
    for (size_t i = 0; i < text.size(); i++) {
        bool is_fraction = text[i] == '.' && pieces[place].find('#') != text.npos;
        place += (strchr(",.[]", text[i]) && !is_fraction) || i == text.find(' ');
        pieces.at(place) += text[i];
    }
    return pieces;
}

std::optional<long> number_in(const std::string &piece)
{
    if (!matches(piece, "?(,) #?(-)@(0|[1-9]*([0-9]))"))
        return {};
    return std::stol(piece.substr(piece.find('#') + 1));
}

// True if the piece is a multiple of the field's value, with or without a sign.
bool learn_number(const Encoding &encoding, size_t place, Field &piece)
{
    uint32_t values = 1U << std::popcount(piece.mask);
    auto number_at = [&](uint32_t value) {
        auto word = word_with(encoding, piece.mask, value);
        return word ? number_in(pieces_of(*word)[place]) : std::nullopt;
    };
    if (!piece.mask || number_at(1).value_or(0) <= 0)
        return false;
    Field number = piece;
    number.scale = *number_at(1);
    number.kind = number_at(values - 1).value_or(0) < 0 ? A64_SIGNED : A64_UNSIGNED;
    a64_field packed = {number.mask, 0, number.kind, number.scale};
    for (uint32_t value = 0; value < values; value += 1 + values / 256)
        if (number_at(value) != a64_number(&packed, scatter(value, piece.mask)))
            return false;
    piece = number;
    return true;
}

bool learn_wide_piece(const Encoding &encoding, Field &piece)
{
    std::string name = name_of(encoding.opcode);
    if (has_target(encoding.opcode) && matches(piece.example, "?(,) 0x*")) {
        piece.kind = name == "ADR"    ? A64_BYTE_TARGET
                     : name == "ADRP" ? A64_PAGE_TARGET
                                      : A64_TARGET;
        piece.scale = name == "ADR" ? 1 : name == "ADRP" ? 4096 : A64_LENGTH;
    } else if (matches(name, "@(AND|ANDS|EOR|ORR|DUPM)@(Wri|Xri|_ZI)") &&
               matches(piece.example, ", #*")) {
        piece.kind = name.ends_with("Wri") ? A64_BITMASK_32 : A64_BITMASK_64;
        piece.mask = name.ends_with("_ZI") ? 0x3ffe0 : 0x7ffc00;
    } else if (matches(piece.example, "?(,) s[0-3]_*")) {
        piece.kind = A64_SYSTEM_REGISTER;
    }
    return piece.kind != A64_LISTED;
}

void learn_table(const Encoding &encoding, size_t place, Field &piece)
{
    if (std::popcount(piece.mask) > widest_table)
        fail("no spelling fits \"" + piece.example + "\" of " + name_of(encoding.opcode));
    for (uint32_t value = 0; value < 1U << std::popcount(piece.mask); value++) {
        auto word = word_with(encoding, piece.mask, value);
        piece.strings.push_back(word ? pieces_of(*word)[place] : reserved);
    }
}

void add_text(std::vector<Field> &pieces, const std::string &text)
{
    if (text.empty())
        return;
    if (pieces.empty() || pieces.back().mask)
        pieces.push_back({.strings = {""}});
    pieces.back().example = pieces.back().strings[0] += text;
}

} // namespace

std::vector<Field> learn_operands(const Encoding &encoding)
{
    Words masks = find_masks(encoding, operands_of);
    std::vector<Field> operands;
    for (size_t i = 0; i < masks.size(); i++) {
        Field operand{.mask = masks[i]};
        operand.kind = operands_of(encoding.samples[0])[i].written ? A64_WRITTEN : A64_READ;
        for (uint32_t value = 0; value < 1U << std::popcount(masks[i]); value++) {
            auto word = word_with(encoding, masks[i], value);
            operand.lists.push_back(word ? pack_list(operands_of(*word)[i].registers) : 0);
        }
        if (operand.mask || operand.lists[0])
            operands.push_back(operand);
    }
    return operands;
}

std::vector<Field> learn_pieces(const Encoding &encoding)
{
    constexpr uint32_t extension_bits = 0xfc00;
    Words masks = find_masks(encoding, pieces_of);
    Strings examples = pieces_of(encoding.samples[0]);
    std::vector<Field> pieces;
    for (size_t place = 0; place < masks.size(); place++) {
        Field piece{.mask = masks[place], .example = examples[place]};
        // Beside sp, "uxtx" is also written "lsl".
        if (matches(name_of(encoding.opcode), "@(ADD|SUB)*rx?(64)") && piece.mask & extension_bits)
            piece.mask &= extension_bits;
        if (!piece.mask) {
            add_text(pieces, piece.example);
            continue;
        }
        if (learn_wide_piece(encoding, piece) || learn_number(encoding, place, piece))
            add_text(pieces, piece.example.substr(0, piece.example.find(' ') + 1));
        else
            learn_table(encoding, place, piece);
        pieces.push_back(piece);
    }
    return pieces;
}
