// The costs of x86 forms without their accesses. LLVM counts an access's micro-ops and latency in
// with the rest, and not always alike, so a memory form that does the same work as its register
// form takes that form's figures.
#include "schedule.h"

#include <algorithm>

namespace
{

// LLVM's latency for whatever it knows only to be slow.
constexpr int placeholder_latency = 100;

int cycles_in(const std::vector<Use> &uses, port_role role)
{
    int cycles = 0;
    for (const Use &use : uses)
        cycles += use.role == role ? use.cycles : 0;
    return cycles;
}

// The latency still includes the load's.
std::optional<Cost> read_cost(const Schedule &schedule, const Sample &sample, bool counts_accesses)
{
    std::optional<llvm::MCInst> instruction = schedule.decode(sample.bytes);
    const llvm::MCSchedClassDesc *description =
        instruction ? schedule.class_of(*instruction) : nullptr;
    if (!description)
        return {};
    Cost cost;
    cost.uses = schedule.uses(*description, sample.access.loads || sample.access.stores);
    for (int latency : schedule.latencies(*description))
        cost.latency = std::max(cost.latency, latency);
    cost.flags = cost.latency >= placeholder_latency ? COST_ROUGH : 0;
    cost.slots =
        std::max<int>(1, description->NumMicroOps); // what the renamer does takes a slot too
    if (counts_accesses) {
        int accesses = cycles_in(cost.uses, ROLE_LOAD) + cycles_in(cost.uses, ROLE_STORE_DATA);
        cost.slots = std::max(cost.slots - accesses,
                              std::min(cost.slots, cycles_in(cost.uses, ROLE_COMPUTE)));
    }
    std::erase_if(cost.uses, [](const Use &use) { return use.role >= ROLE_LOAD; });
    return cost;
}

const Cost *register_twin(const Table &table, const std::string &key)
{
    char twin[UARCH_KEY_SIZE];
    for (unsigned guess = 0; guess < X86_TWIN_GUESSES; guess++)
        if (x86_register_twin(key.c_str(), guess, twin) && table.contains(twin))
            return table.at(twin) ? &*table.at(twin) : nullptr;
    return nullptr;
}

int load_latency(const Table &table, const x86_access &access)
{
    static const char *const plain_loads[ACCESS_CLASSES] = {"mov r64,m64", "movups xmm,m128",
                                                            "vmovups ymm,m256", "vmovups zmm,m512"};
    const std::optional<Cost> &load = table.at(plain_loads[access.kind]);
    return access.loads && load ? load->latency : 0;
}

void remove_access(Cost &cost, const Cost *twin, int load_latency, bool stores)
{
    if (twin && !cost.uses.empty() && twin->uses == cost.uses) {
        cost = *twin;
    } else if (cost.uses.empty() && !cost.flags && cost.slots <= 2) { // nothing but the access
        cost.latency = cost.slots = 0;
    } else if (!cost.flags) {
        cost.latency = std::max(1, cost.latency - load_latency - stores);
    }
}

} // namespace

Table x86_table(const CoreSpec &spec, const std::map<std::string, Sample> &samples)
{
    Schedule schedule("x86_64-linux-gnu", spec);
    bool is_intel = !std::string(spec.cpu).starts_with("znver");
    Table whole;
    for (const auto &[key, sample] : samples)
        whole[key] = read_cost(schedule, sample, is_intel);
    Table table = whole;
    for (auto &[key, cost] : table) {
        const x86_access &access = samples.at(key).access;
        if (cost && (access.loads || access.stores))
            remove_access(*cost, register_twin(whole, key), load_latency(whole, access),
                          access.stores);
    }
    return table;
}
