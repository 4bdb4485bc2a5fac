/* Critical paths and loop-carried chains, against running the kernel with unlimited resources. */
#include "random.h"

#include "throughput/predict/prediction.h"

#include <string.h>

enum {
    REGISTERS = 6,
    POINTER = REGISTERS + 1, /* moves by one word in each iteration */
    FIXED,                   /* a pointer that stays */
    REACH = 5,               /* words from a pointer */
    LOAD_LATENCY = 4,
    FORWARDING = 7,
    SETTLING = 600,
    PERIOD = 2520, /* a multiple of the iterations that a cycle here is likely to span */
    WORDS = SETTLING + PERIOD + REACH + 1,
};

static unsigned random_register(uint64_t *random)
{
    return 1 + random_below(random, REGISTERS);
}

static void add_access(struct kernel_instruction *instruction, uint64_t *random, unsigned flags)
{
    unsigned base = random_below(random, 3) ? POINTER : FIXED;
    int64_t offset = 8 * (int64_t)random_below(random, REACH);
    instruction->accesses[instruction->access_count++] =
        (struct kernel_access){{.base = base, .offset = offset}, 8, flags};
    instruction->cost.load_latency = flags & ACCESS_LOADS ? LOAD_LATENCY : 0;
    kernel_add_operand(instruction, base, READ_ADDRESS);
}

static void make_random(struct kernel_instruction *instruction, uint64_t *random)
{
    instruction->cost.latency = (float)random_below(random, 9);
    instruction->cost.accumulator_latency = instruction->cost.latency / 2;
    for (unsigned n = random_below(random, 3); n--;) {
        unsigned number = random_register(random);
        kernel_add_operand(instruction, number, random_below(random, 4) ? READ_DATA : READ_ADDEND);
    }
    kernel_add_operand(instruction, random_register(random), WRITE_RESULT);
    unsigned flags = random_below(random, 6);
    if (flags && flags <= (ACCESS_LOADS | ACCESS_STORES))
        add_access(instruction, random, flags);
}

static void make_step(struct kernel_instruction *instruction)
{
    kernel_add_operand(instruction, POINTER, READ_UPDATE);
    kernel_add_operand(instruction, POINTER, WRITE_UPDATE);
    kernel_add_assignment(instruction, POINTER, (struct kernel_sum){.base = POINTER, .offset = 8});
}

static void make_kernel(struct kernel *kernel, uint64_t random)
{
    kernel_clear(kernel);
    size_t count = 2 + random_below(&random, 14), step = random_below(&random, count);
    assert_non_null(array_extend(&kernel->instructions, count));
    for (size_t i = 0; i < count; i++)
        if (i == step)
            make_step(&kernel->instructions.items[i]);
        else
            make_random(&kernel->instructions.items[i], &random);
}

/* When each value is ready. A word that was never stored has a negative time. */
struct machine {
    double registers[REGISTERS + 1], words[2][WORDS], latest;
    size_t pointer;
};

static void execute(struct machine *machine, const struct kernel_instruction *instruction)
{
    if (instruction->assignment_count) {
        machine->pointer++;
        return;
    }
    const struct kernel_access *access = instruction->accesses;
    bool moves = access->address.base == POINTER;
    double *word = &machine->words[moves][moves * machine->pointer + access->address.offset / 8];
    double latency = instruction->cost.latency, done = latency;
    if (access->flags & ACCESS_LOADS)
        done += *word < 0 ? LOAD_LATENCY : *word + FORWARDING;
    for (unsigned i = 0; i < instruction->read_count; i++) {
        struct kernel_operand read = instruction->reads[i];
        if (read.role != READ_ADDRESS)
            done = fmax(done, machine->registers[read.number] +
                                  (read.role == READ_ADDEND ? latency / 2 : latency));
    }
    machine->registers[instruction->writes[0].number] = done;
    if (access->flags & ACCESS_STORES)
        *word = done;
    machine->latest = fmax(machine->latest, done);
}

static void check_against_run(const struct kernel *kernel, const struct prediction *result)
{
    static struct machine machine;
    memset(&machine, 0, sizeof machine);
    for (size_t i = 0; i < WORDS; i++)
        machine.words[0][i] = machine.words[1][i] = -1;
    double settled = 0;
    for (size_t iteration = 1; iteration <= SETTLING + PERIOD; iteration++) {
        ARRAY_EACH (instruction, &kernel->instructions)
            execute(&machine, instruction);
        if (iteration == 1)
            assert_close(result->critical_path, machine.latest);
        if (iteration == SETTLING)
            settled = machine.latest;
    }
    assert_close(result->loop_carried, (machine.latest - settled) / PERIOD);
}

static bool has_carried_edge(const struct prediction *result, uint32_t from, uint32_t to)
{
    for (size_t i = 0; i < result->edge_count; i++)
        if (result->edges[i].from == from && result->edges[i].to == to && result->edges[i].carried)
            return true;
    return false;
}

static void check_detail(const struct prediction *result)
{
    double critical = 0, carried = 0;
    for (size_t i = 0; i < result->instruction_count; i++) {
        critical += result->rows[i].critical_path;
        carried += result->rows[i].loop_carried;
    }
    assert_close(critical, result->critical_path);
    assert_close(carried, result->loop_carried);
    for (size_t c = 0; c < result->chain_count; c++) {
        const struct prediction_chain *chain = &result->chains[c];
        assert_true(chain->cycles <= (c ? chain[-1].cycles : result->loop_carried) + 1e-9);
        for (size_t i = 0; i < chain->length; i++)
            assert_true(has_carried_edge(result, chain->instructions[i],
                                         chain->instructions[(i + 1) % chain->length]));
    }
}

static void random_kernels_match_a_run(void **state)
{
    (void)state;
    struct error error;
    struct uarch *uarch;
    assert_int_equal(uarch_new("plain", UARCH_X86, &uarch, &error), 0);
    uarch->parameters.store_forwarding = FORWARDING;
    struct predictor *predictor = predictor_new();
    struct kernel kernel = {0};
    unsigned long_chains = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        make_kernel(&kernel, seed);
        const struct prediction *result = predictor_run(
            predictor, uarch, &kernel, (struct prediction_options){.detailed = true}, &error);
        assert_non_null(result);
        check_against_run(&kernel, result);
        check_detail(result);
        long_chains += result->chain_count && result->chains[0].iterations > 1;
    }
    assert_true(long_chains > 20);
    kernel_free(&kernel);
    predictor_free(predictor);
    uarch_free(uarch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_kernels_match_a_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
