/* Keeps what a verdict needs of each path's prediction, which lasts only until the next. */
#include "verdict/judge/model.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

struct path {
    const struct uarch *uarch;
    const struct kernel_instruction *code;
    const struct prediction *prediction;
};

bool judge_loads_have(const struct judge_loads *loads, uint64_t address)
{
    for (unsigned at = 0; at < loads->count; at++)
        if (loads->items[at] == address)
            return true;
    return false;
}

static void add_load(struct judge_loads *loads, uint64_t address)
{
    if (loads->count < JUDGE_MAX_LOADS && !judge_loads_have(loads, address))
        loads->items[loads->count++] = address;
}

static bool has_operand(const struct kernel_operand *operands, unsigned count, unsigned number,
                        enum kernel_role role)
{
    for (unsigned at = 0; at < count; at++)
        if (operands[at].number == number && operands[at].role == role)
            return true;
    return false;
}

static bool has_access(const struct kernel_instruction *instruction, enum kernel_access_flag flag)
{
    for (unsigned at = 0; at < instruction->access_count; at++)
        if (instruction->accesses[at].flags & flag)
            return true;
    return false;
}

/* A base that the instruction itself steps on, as in `pop`, leads to no new place. Nor does the
 * stack pointer, whose updates around a call form a chain of their own. */
static bool gives_address(const struct path *path, const struct prediction_edge *edge)
{
    const struct kernel_instruction *from = &path->code[edge->from], *to = &path->code[edge->to];
    if (path->uarch->isa == UARCH_X86 && edge->via == KERNEL_STACK_POINTER)
        return false;
    return to->access_count && has_operand(to->reads, to->read_count, edge->via, READ_ADDRESS) &&
           !has_operand(from->writes, from->write_count, edge->via, WRITE_UPDATE);
}

#define EACH_EDGE(edge, path)                                                                      \
    for (const struct prediction_edge *(edge) = (path)->prediction->edges;                         \
         (edge) && (edge) < (path)->prediction->edges + (path)->prediction->edge_count; (edge)++)

static bool is_member(const struct prediction_chain *chain, uint32_t instruction)
{
    for (size_t at = 0; at < chain->length; at++)
        if (chain->instructions[at] == instruction)
            return true;
    return false;
}

/* Whichever field of a node is loaded first takes the miss, so all loads from its address count. */
static void add_chased(struct judge_core *core, const struct path *path,
                       const struct prediction_edge *link)
{
    add_load(&core->chased, path->code[link->to].address);
    EACH_EDGE(edge, path)
    if (edge->from == link->from && edge->via == link->via && gives_address(path, edge))
        add_load(&core->chased, path->code[edge->to].address);
}

/* Returns whether the slowest chain is one of them. */
static bool find_chases(struct judge_core *core, const struct path *path)
{
    const struct prediction *prediction = path->prediction;
    uint64_t chases = 0; /* a bit for each of the slowest chains */
    EACH_EDGE(edge, path)
    {
        if (!edge->carried || !has_access(&path->code[edge->to], ACCESS_LOADS) ||
            !gives_address(path, edge))
            continue;
        for (size_t at = 0; at < prediction->chain_count && at < 64; at++)
            if (is_member(&prediction->chains[at], edge->to))
                chases |= (uint64_t)1 << at;
        if (core->chased.count < JUDGE_MAX_LOADS)
            add_chased(core, path, edge);
    }
    core->chases = fmax(core->chases, __builtin_popcountll(chases));
    return chases & 1;
}

/* Edges come in the order of their targets, so one pass follows loaded values through a path. */
static void find_indirect(struct judge_core *core, const struct path *path)
{
    uint64_t derived[KERNEL_MAX_INSTRUCTIONS / 64 + 1];
    memset(derived, 0, (path->prediction->instruction_count / 64 + 1) * sizeof *derived);
    EACH_EDGE(edge, path)
    {
        if (!has_access(&path->code[edge->from], ACCESS_LOADS) &&
            !(derived[edge->from / 64] >> edge->from % 64 & 1))
            continue;
        derived[edge->to / 64] |= (uint64_t)1 << edge->to % 64;
        if (gives_address(path, edge))
            add_load(&core->indirect, path->code[edge->to].address);
    }
}

/* An x86 key starts with the mnemonic. One of AArch64 is the mnemonic in capitals, then its form.
 */
static void name_instruction(const struct path *path, uint32_t index, char name[UARCH_KEY_SIZE])
{
    const char *key = path->code[index].key;
    size_t length = strcspn(key, " ");
    if (path->uarch->isa == UARCH_A64) {
        length = strspn(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (length > 3 && strchr("WXSDHQ", key[length - 1]) && strchr("rip", key[length]))
            length--; /* the letter of the register's size */
    }
    for (size_t at = 0; at < length; at++)
        name[at] = (char)tolower((unsigned char)key[at]);
    name[length] = '\0';
}

static bool is_divider(const struct uarch *uarch, unsigned port)
{
    const char *name = uarch->ports[port];
    return uarch->pipes >> port & 1 && (strstr(name, "DV") || strstr(name, "SQRT"));
}

/* A bit for each port_role in which the path can use one of the ports. */
static unsigned roles_of(const struct path *path, port_set ports)
{
    unsigned roles = 0;
    for (size_t at = 0; at < path->prediction->instruction_count; at++) {
        const struct form_cost *cost = &path->code[at].cost;
        for (const struct port_use *use = cost->uses; use < cost->uses + cost->use_count; use++)
            roles |= use->ports & ports ? 1U << use->role : 0;
    }
    return roles;
}

static bool computes(const struct path *path, unsigned port)
{
    return roles_of(path, (port_set)1 << port) & (1U << ROLE_COMPUTE | 1U << ROLE_PIPE);
}

/* Ports that only access memory are not kept busy by what an instruction does with the data. */
static void name_port_work(struct judge_core *core, const struct path *path, unsigned port)
{
    const struct prediction *prediction = path->prediction;
    unsigned roles = roles_of(path, prediction->busiest_ports);
    if (roles && !computes(path, port)) {
        bool loads = roles >> ROLE_LOAD & 1, stores = roles >> ROLE_STORE_ADDRESS;
        JUDGE_APPEND(core->port_work, "%s",
                     !stores ? "loads"
                     : loads ? "loads and stores"
                             : "stores");
        return;
    }
    uint32_t most = 0;
    for (uint32_t at = 0; at < prediction->instruction_count; at++)
        if (prediction->rows[at].ports[port] > prediction->rows[most].ports[port])
            most = at;
    char name[UARCH_KEY_SIZE];
    name_instruction(path, most, name);
    JUDGE_APPEND(core->port_work, "%s", name);
}

static void describe_ports(struct judge_core *core, const struct path *path)
{
    unsigned busiest = 0;
    core->ports[0] = core->port_work[0] = '\0';
    core->is_divider_busiest = false;
    for (unsigned port = 0; port < path->uarch->port_count; port++) {
        if (!(path->prediction->busiest_ports >> port & 1))
            continue;
        if (!core->is_divider_busiest && (!*core->ports || computes(path, port)))
            busiest = port;
        core->is_divider_busiest |= is_divider(path->uarch, port);
        JUDGE_APPEND(core->ports, "%s%s", *core->ports ? ", " : "", path->uarch->ports[port]);
    }
    name_port_work(core, path, busiest);
}

enum step { STEP_ADD = 1, STEP_MULTIPLY = 2, STEP_OTHER = 4 };

/* What the target of an edge does with the value, if it is floating-point arithmetic. */
static unsigned step_of(const struct path *path, const struct prediction_edge *edge)
{
    const struct kernel_instruction *to = &path->code[edge->to];
    char key[UARCH_KEY_SIZE];
    name_instruction(path, edge->to, key);
    const char *name = key + (key[0] == 'v');
    bool is_real = name[0] == 'f' ||
                   (path->uarch->isa == UARCH_X86 && strlen(name) == 5 && strchr("sp", name[3]));
    if (to->traits & (TRAIT_MOVE | TRAIT_VECTOR_MOVE))
        return 0;
    if (!is_real)
        return STEP_OTHER;
    if (has_operand(to->reads, to->read_count, edge->via, READ_ADDEND) ||
        (strstr(name, "231") && has_operand(to->writes, to->write_count, edge->via, WRITE_RESULT)))
        return STEP_ADD;
    name += name[0] == 'f';
    if (strncmp(name, "add", 3) == 0 || strncmp(name, "sub", 3) == 0)
        return STEP_ADD;
    return strncmp(name, "mul", 3) == 0 ? STEP_MULTIPLY : STEP_OTHER;
}

/* A sum or a product whose partial results serve nothing else, so that it can be split. */
static bool is_reduction(const struct path *path)
{
    const struct prediction_row *rows = path->prediction->rows;
    unsigned steps = 0;
    EACH_EDGE(edge, path)
    if (rows[edge->from].marks & ROW_LOOP_CARRIED)
        steps |= edge->carried ? step_of(path, edge) : STEP_OTHER;
    return steps == STEP_ADD || steps == STEP_MULTIPLY;
}

static bool divides(const struct path *path, uint32_t index)
{
    for (unsigned port = 0; port < path->uarch->port_count; port++)
        if (path->prediction->rows[index].ports[port] > 0 && is_divider(path->uarch, port))
            return true;
    return false;
}

/* Names the first few kinds of instruction that take time on the chain. */
static void describe_chain(struct judge_core *core, const struct path *path,
                           const struct prediction_chain *chain)
{
    enum { MOST_NAMES = 3 };
    char names[MOST_NAMES + 1][UARCH_KEY_SIZE];
    unsigned count = 0;
    for (size_t at = 0; at < chain->length; at++) {
        uint32_t index = chain->instructions[at];
        core->does_chain_divide |= divides(path, index);
        if (count > MOST_NAMES || path->prediction->rows[index].loop_carried <= 0)
            continue;
        name_instruction(path, index, names[count]);
        unsigned first = 0;
        while (strcmp(names[first], names[count]) != 0)
            first++;
        if (first == count++)
            JUDGE_APPEND(core->chain_work, "%s%s", first ? ", " : "",
                         first < MOST_NAMES ? names[first] : "...");
        else
            count--;
    }
    core->is_chain_through_memory = chain->through_memory;
    core->is_reduction = !chain->through_memory && is_reduction(path);
}

static enum prediction_limit limit_without_chains(const struct prediction *prediction)
{
    enum prediction_limit most = LIMIT_PORTS;
    for (enum prediction_limit at = LIMIT_PORTS; at < PREDICTION_LIMIT_COUNT; at++)
        if (prediction->limits[at] > prediction->limits[most] * (1 + 1e-9))
            most = at;
    return most;
}

/* Of the busiest port, with each use shared evenly among those that can take it. */
static double access_cycles(const struct path *path, bool of_loads)
{
    double cycles[UARCH_MAX_PORTS] = {0}, most = 0;
    for (size_t at = 0; at < path->prediction->instruction_count; at++) {
        const struct form_cost *cost = &path->code[at].cost;
        for (const struct port_use *use = cost->uses; use < cost->uses + cost->use_count; use++) {
            if (of_loads ? use->role != ROLE_LOAD : use->role < ROLE_STORE_ADDRESS)
                continue;
            for (port_set left = use->ports; left; left &= left - 1)
                most = fmax(most, cycles[__builtin_ctzll(left)] +=
                                  use->cycles / __builtin_popcountll(use->ports));
        }
    }
    return most;
}

static void add_sums(struct judge_core *core, const struct prediction *prediction, double runs)
{
    enum prediction_limit second = limit_without_chains(prediction);
    core->runs += runs;
    core->cycles += runs * prediction->cycles;
    core->limited[prediction->bottleneck] += runs * prediction->cycles;
    core->unchained += runs * prediction->limits[second];
    core->unchained_limited[second] += runs * prediction->limits[second];
    core->chain += runs * prediction->loop_carried;
    core->critical_path += runs * prediction->critical_path;
    core->slots += runs * prediction->slots;
    core->instructions += runs * prediction->instruction_count;
    core->unknown_instructions += runs * prediction->unknown_count;
}

void judge_core_add(struct judge_core *core, const struct uarch *uarch, const struct kernel *kernel,
                    const struct prediction *prediction, double runs)
{
    struct path path = {uarch, kernel->instructions.items, prediction};
    add_sums(core, prediction, runs);
    core->load_cycles += runs * access_cycles(&path, true);
    core->store_cycles += runs * access_cycles(&path, false);
    core->window = uarch->parameters.reorder_buffer;
    core->scheduler = uarch->parameters.scheduler_size;
    if (!prediction->rows)
        return;
    bool is_chase = find_chases(core, &path);
    find_indirect(core, &path);
    if (runs * prediction->cycles <= core->heaviest)
        return;
    core->heaviest = runs * prediction->cycles;
    core->is_chain_a_chase = is_chase;
    core->is_reduction = core->is_chain_through_memory = core->does_chain_divide = false;
    core->chain_work[0] = '\0';
    describe_ports(core, &path);
    if (prediction->chain_count)
        describe_chain(core, &path, prediction->chains);
}
