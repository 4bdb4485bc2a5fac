// Writes tables in the layout of throughput/model/packed.h.
#include "tables.h"
#include "throughput/model/packed.h"

#include <cstring>
#include <fstream>

namespace
{

template <typename Narrow> Narrow fit(size_t value)
{
    if (value >= Narrow(-1))
        fail("a value is too large for the layout: " + std::to_string(value));
    return Narrow(value);
}

class Packer
{
  public:
    Packer(const std::vector<CoreSpec> &specs, const std::vector<Table> &tables,
           const std::map<std::string, Sample> &samples)
    {
        for (const auto &entry : tables[0])
            add_form(entry.first, tables,
                     samples.contains(entry.first) ? samples.at(entry.first).access : x86_access{});
        for (size_t core = 0; core < specs.size(); core++)
            add_core(specs[core], core);
    }

    std::string finish()
    {
        // A braced list is evaluated in order.
        packed_header header = {uint32_t(forms.size()), uint32_t(cores.size()), append(forms),
                                append(slots),          append(cores),          append(costs),
                                append(uses),           append(strings)};
        memcpy(file.data(), &header, sizeof header);
        return file;
    }

  private:
    std::string file = std::string(sizeof(packed_header), 0);
    std::vector<packed_form> forms;
    std::vector<uint16_t> slots = std::vector<uint16_t>(PACKED_HASH_SLOTS, PACKED_NONE);
    std::vector<packed_core> cores;
    std::vector<packed_cost> costs;
    std::vector<packed_use> uses;
    std::vector<char> strings;
    std::map<std::string, uint16_t> string_offsets;
    std::map<Cost, uint16_t> cost_numbers;
    std::map<std::vector<Use>, uint16_t> first_uses;
    std::map<std::vector<uint16_t>, uint16_t> families; // by their cost on each core

    template <typename Item> uint32_t append(const std::vector<Item> &items)
    {
        file.resize((file.size() + 3) / 4 * 4);
        uint32_t offset = file.size();
        file.append(reinterpret_cast<const char *>(items.data()), items.size() * sizeof(Item));
        return offset;
    }

    // A string that ends another shares its bytes.
    uint16_t add_string(const std::string &text)
    {
        if (!string_offsets.contains(text)) {
            for (size_t i = 0; i <= text.size(); i++)
                string_offsets.try_emplace(text.substr(i), fit<uint16_t>(strings.size() + i));
            strings.insert(strings.end(), text.c_str(), text.c_str() + text.size() + 1);
        }
        return string_offsets[text];
    }

    uint16_t add_uses(const std::vector<Use> &list)
    {
        if (list.size() > UARCH_MAX_USES - 6) // an access needs the rest
            fail("a form has too many sets of ports");
        auto [found, is_new] = first_uses.try_emplace(list, fit<uint16_t>(uses.size()));
        if (is_new)
            for (const Use &use : list)
                uses.push_back({use.ports, fit<uint16_t>(use.cycles), uint16_t(use.role)});
        return found->second;
    }

    uint16_t add_cost(const Cost &cost)
    {
        auto [found, is_new] = cost_numbers.try_emplace(cost, fit<uint16_t>(costs.size()));
        if (is_new)
            costs.push_back({fit<uint16_t>(cost.latency), fit<uint16_t>(cost.slots),
                             add_uses(cost.uses), uint8_t(cost.uses.size()), uint8_t(cost.flags),
                             fit<uint8_t>(cost.load_latency), fit<uint8_t>(cost.update_latency),
                             fit<uint8_t>(cost.accumulator_latency), 0});
        return found->second;
    }

    // Where a key divides into parts that many keys share.
    static size_t head_size(const std::string &key)
    {
        size_t blank = key.rfind(' ');
        return blank != key.npos
                   ? blank
                   : std::min(key.size(), key.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    }

    void add_form(const std::string &key, const std::vector<Table> &tables,
                  const x86_access &access)
    {
        std::vector<uint16_t> row;
        for (const Table &table : tables)
            row.push_back(table.at(key) ? add_cost(*table.at(key)) : uint16_t(PACKED_NONE));
        uint16_t family = families.try_emplace(row, fit<uint16_t>(families.size())).first->second;
        if (forms.size() > PACKED_HASH_SLOTS * 2 / 3)
            fail("there are too many forms for the hash table");
        uint32_t slot = packed_hash(key.c_str());
        while (slots[slot] != PACKED_NONE)
            slot = (slot + 1) % PACKED_HASH_SLOTS;
        slots[slot] = forms.size();
        forms.push_back({add_string(key.substr(0, head_size(key))),
                         add_string(key.substr(head_size(key))), family, uint16_t(access.loads),
                         uint16_t(access.stores), uint16_t(access.kind), access.unfused, 0});
    }

    void add_core(const CoreSpec &spec, size_t core)
    {
        std::vector<uint16_t> column(families.size());
        for (const auto &[row, family] : families)
            column[family] = row[core];
        cores.push_back({add_string(spec.cpu), add_string(spec.ports),
                         ports_named(spec, split(spec.pipes)), append(column)});
    }
};

} // namespace

void write_tables(const std::string &path, const std::vector<CoreSpec> &specs,
                  const std::vector<Table> &tables, const std::map<std::string, Sample> &samples)
{
    std::string bytes = Packer(specs, tables, samples).finish();
    std::ofstream out(path, std::ios::binary);
    if (!(out << bytes << std::flush))
        fail("cannot write " + path);
    printf("%s: %zu forms, %zu cores, %zu bytes\n", path.c_str(), tables[0].size(), specs.size(),
           bytes.size());
}
