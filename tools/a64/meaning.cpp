// What LLVM does not say of an opcode, and its text does: the parts and size of its access, and
// which operand is an addend.
#include "learn.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace
{

constexpr uint32_t field_d = 0x1f, field_n = 0x3e0, field_m = 0x1f0000;

// "ld1 { v0.2d }, [x1, x2], x3" is the mnemonic, data, address and step.
struct Text {
    std::string mnemonic, data, address, step;

    explicit Text(const std::string &text)
    {
        size_t blank = text.find(' '), open = text.find(", ["), close = text.find(']', open);
        mnemonic = text.substr(0, blank);
        data = blank == text.npos ? "" : text.substr(blank + 1, open - blank - 1);
        if (open == text.npos || text.find('[', close) != text.npos)
            return;
        address = text.substr(open + 3, close - open - 3);
        step = text.substr(close + 1);
    }
};

unsigned bytes_of(char letter)
{
    const char *letters = "bhsdq", *found = strchr(letters, letter);
    return letter == 'w' ? 4 : letter == 'x' ? 8 : found && letter ? 1 << (found - letters) : 0;
}

unsigned list_length(const Text &text)
{
    return std::max<long>(1, std::count(text.data.begin(), text.data.end(), '.'));
}

unsigned scalar_size(const Text &text)
{
    const std::string &name = text.mnemonic;
    if (matches(name, "??64b*"))
        return 64;
    unsigned count = matches(name, "@(*p|*p@(sw|a|l|al|t|at|lt|alt))") &&
                             !matches(name, "?(rcw?(s))swp?(t)?(a)?(l)")
                         ? 2
                         : 1;
    size_t last = text.data.rfind(' ') + 1;
    if (matches(name, "ld*s[bhw]") || (text.data[last] == 'w' && matches(name, "*[bh]")))
        return count * bytes_of(name.back());
    return count * bytes_of(text.data[last]);
}

unsigned neon_size(const Text &text)
{
    size_t end = text.data.find(" }"), dot = text.data.rfind('.');
    unsigned lanes = text.mnemonic.ends_with('r') ? 1 : std::max(1, atoi(&text.data[dot + 1]));
    return list_length(text) * lanes * bytes_of(text.data[end - 1]);
}

// Each lane of the register takes one element from memory, which may be narrower than the lane.
void read_sve_size(const Text &text, a64_form &form)
{
    constexpr unsigned vector = 8;
    const std::string &name = text.mnemonic;
    if (matches(name, "ld1r*")) {
        form.size = matches(name, "ld1rq?")   ? 16
                    : matches(name, "ld1ro?") ? 32
                                              : bytes_of(name.back());
        return;
    }
    size_t dot = text.data.find('.');
    unsigned unit = dot != std::string::npos
                        ? vector * bytes_of(name.back()) / bytes_of(text.data[dot + 1])
                    : text.data[0] == 'p' ? 1
                                          : vector;
    form.traits |= A64_SCALABLE;
    form.size = unit * list_length(text);
    form.offset_unit = text.address.ends_with("mul vl") ? unit : 0;
}

void read_size(const Text &text, a64_form &form)
{
    if (matches(text.data, "?({ )@(z|p)*"))
        read_sve_size(text, form);
    else
        form.size = text.data.starts_with("{") ? neon_size(text) : scalar_size(text);
}

uint8_t traits_of(const std::string &mnemonic)
{
    if (matches(mnemonic,
                "@(cas|swp|rcw|@(ld|st)?(t|f|bf)@(add|clr|eor|set|?([su])max|?([su])min))*"))
        return A64_LOADS | A64_STORES;
    return mnemonic.starts_with("ld") ? A64_LOADS : mnemonic.starts_with("st") ? A64_STORES : 0;
}

void read_address(const Text &text, Form &form)
{
    bool has_index = matches(text.address, "*, [wxz]*");
    form.packed.indexing = text.step == "!"    ? A64_PRE_INDEXED
                           : text.step.empty() ? A64_OFFSET
                                               : A64_POST_INDEXED;
    if (matches(text.address, "?(*, )z*"))
        form.packed.traits |= A64_SCATTERED;
    std::erase_if(form.operands, [](auto &operand) {
        return operand.mask == field_n && operand.kind == A64_WRITTEN;
    });
    for (Field &operand : form.operands) {
        if (operand.mask == field_n)
            operand.kind = A64_BASE;
        else if (operand.mask == field_m && (has_index || matches(form.name, "*_POST")))
            operand.kind = has_index ? A64_INDEX : A64_STEP;
    }
    if (has_index && matches(form.name, "*ro[WX]"))
        form.packed.shift = form.packed.size ? std::countr_zero(form.packed.size) : 3;
    else if (has_index && matches(text.address, "*#[0-9]"))
        form.packed.shift = text.address.back() - '0';
}

// The offset or step follows the base.
void find_number(Form &form, bool has_address)
{
    bool is_past_base = false;
    for (const Field &piece : form.pieces) {
        bool is_number = piece.kind == A64_SIGNED || piece.kind == A64_UNSIGNED;
        if (piece.kind == A64_TARGET || (has_address && is_past_base && is_number))
            form.number = piece;
        is_past_base |= piece.mask == field_n;
    }
}

void find_accumulator(const std::string &mnemonic, std::vector<Field> &operands)
{
    bool is_last = matches(mnemonic, "@(?(f|fn)m@(add|sub|ad|sb)|[su]m@(add|sub)l)");
    bool is_destination = matches(mnemonic, "@(*ml[as]*|*dot|[su]aba*|[su]adalp|[su]?(r)sra)");
    auto found = std::find_if(operands.rbegin(), operands.rend(), [&](const Field &operand) {
        return operand.kind == A64_READ &&
               (is_last ? operand.mask : is_destination && operand.mask == field_d);
    });
    if (found == operands.rend())
        return;
    found->kind = A64_ACCUMULATOR;
    std::rotate(found.base() - 1, found.base(), operands.end());
}

} // namespace

Form learn_form(const Encoding &encoding)
{
    Form form{.name = name_of(encoding.opcode),
              .operands = learn_operands(encoding),
              .pieces = learn_pieces(encoding)};
    form.packed.mask = ~encoding.free_bits;
    form.packed.value = encoding.samples[0] & form.packed.mask;
    form.packed.flow = flow_of(encoding.opcode);
    Text text(text_of(encoding.samples[0]));
    bool is_literal = has_target(encoding.opcode) && text.mnemonic.starts_with("ldr");
    bool has_address = !text.address.empty() && !matches(text.mnemonic, "@(adr|cpy*)");
    if (is_literal)
        text.data.erase(text.data.find(','));
    if (is_literal || has_address)
        form.packed.traits = traits_of(text.mnemonic);
    if (form.packed.traits)
        read_size(text, form.packed);
    if (has_address)
        read_address(text, form);
    find_number(form, has_address);
    find_accumulator(text.mnemonic, form.operands);
    return form;
}
