// Lays the forms out as a64_tables.h describes. Equal strings, tables, fields and lists are shared.
#include "learn.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

namespace
{

using Entries = std::vector<uint16_t>;

uint16_t narrow(size_t value)
{
    if (value >= A64_RESERVED)
        fail("an entry does not fit in 16 bits");
    return value;
}

struct Packer {
    std::string strings;
    Entries entries;
    std::vector<a64_field> fields;
    std::map<std::string, uint32_t> known_strings;
    std::map<Entries, uint32_t> known_lists;
    std::map<std::tuple<uint32_t, uint32_t, uint16_t, uint16_t>, uint16_t> known_fields;

    uint32_t add_string(const std::string &text)
    {
        auto [place, is_new] = known_strings.try_emplace(text, strings.size());
        if (is_new)
            strings += text + '\0';
        return place->second;
    }

    uint32_t add_list(const Entries &list)
    {
        auto [place, is_new] = known_lists.try_emplace(list, entries.size());
        if (is_new)
            entries.insert(entries.end(), list.begin(), list.end());
        return place->second;
    }

    uint16_t add_field(const Field &field)
    {
        Entries table = field.lists;
        for (const std::string &text : field.strings)
            table.push_back(text == reserved ? uint16_t{A64_RESERVED} : narrow(add_string(text)));
        a64_field packed = {field.mask, add_list(table), field.kind, field.scale};
        auto [place, is_new] = known_fields.try_emplace(
            {packed.mask, packed.table, packed.kind, packed.scale}, narrow(fields.size()));
        if (is_new)
            fields.push_back(packed);
        return place->second;
    }

    uint32_t add_fields(const std::vector<Field> &list)
    {
        Entries numbers;
        for (const Field &field : list)
            numbers.push_back(add_field(field));
        return add_list(numbers);
    }

    a64_form add_form(const Form &form)
    {
        a64_form packed = form.packed;
        packed.operands = add_fields(form.operands);
        packed.operand_count = form.operands.size();
        packed.pieces = add_fields(form.pieces);
        packed.piece_count = form.pieces.size();
        packed.number = add_field(form.number);
        return packed;
    }

    void add_buckets(const std::vector<a64_form> &forms, struct a64_tables &header)
    {
        for (uint32_t bucket = 0; bucket < A64_BUCKETS; bucket++) {
            header.buckets[bucket] = entries.size();
            for (size_t i = 0; i < forms.size(); i++)
                if ((bucket & forms[i].mask >> A64_BUCKET_SHIFT) ==
                    forms[i].value >> A64_BUCKET_SHIFT)
                    entries.push_back(narrow(i));
        }
        header.buckets[A64_BUCKETS] = entries.size();
    }
};

template <class Items> uint32_t append(std::string &file, const Items &items)
{
    uint32_t offset = file.size();
    file.append(reinterpret_cast<const char *>(items.data()), items.size() * sizeof items[0]);
    return offset;
}

} // namespace

std::string pack_forms(std::vector<Form> forms)
{
    // Where encodings overlap, the one that fixes more bits is the exception.
    std::ranges::stable_sort(forms, {},
                             [](const Form &form) { return -std::popcount(form.packed.mask); });
    Packer packer;
    packer.add_field(Form().number);
    std::vector<a64_form> packed;
    for (const Form &form : forms)
        packed.push_back(packer.add_form(form));
    for (size_t i = 0; i < forms.size(); i++) // after the pieces, whose offsets have only 16 bits
        packed[i].opcode = packer.add_string(forms[i].name);

    struct a64_tables header = {};
    packer.add_buckets(packed, header);
    std::string file(sizeof header, '\0');
    header.form_count = packed.size();
    header.forms = append(file, packed);
    header.fields = append(file, packer.fields);
    header.entries = append(file, packer.entries);
    header.strings = append(file, packer.strings);
    return file.replace(0, sizeof header, reinterpret_cast<const char *>(&header), sizeof header);
}
