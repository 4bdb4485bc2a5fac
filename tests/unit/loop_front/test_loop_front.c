#include "../base/support.h"

#include "throughput/input/assembler.h"
#include "throughput/output/words.h"

enum { SLOTS = 24, NOP = 0x66, BRANCH = 0x75, JUMP = 0xeb, RETURN = 0xf3 };

/* Instructions of two bytes each. */
struct program {
    uint8_t bytes[SLOTS][2];
    int targets[SLOTS]; /* -1 for none */
};

static struct program random_program(uint64_t *seed)
{
    static const uint8_t kinds[] = {NOP, NOP, NOP, NOP, BRANCH, BRANCH, JUMP, RETURN};
    struct program program;
    for (int at = 0; at < SLOTS; at++) {
        uint8_t kind = program.bytes[at][0] = kinds[random_below(seed, sizeof kinds)];
        int target = random_below(seed, SLOTS);
        program.targets[at] = kind == BRANCH || kind == JUMP ? target : -1;
        program.bytes[at][1] = kind == NOP ? 0x90 : kind == RETURN ? 0xc3 : 2 * (target - at - 1);
    }
    return program;
}

static bool leads_to(const struct program *program, int from, int to)
{
    if (from >= to)
        return from == to;
    uint8_t kind = program->bytes[from][0];
    return (kind != JUMP && kind != RETURN && leads_to(program, from + 1, to)) ||
           (program->targets[from] > from && leads_to(program, program->targets[from], to));
}

static bool ends_loop(const struct program *program, int at)
{
    int target = program->targets[at];
    return target >= 0 && target < at && leads_to(program, target, at);
}

static bool ends_innermost_loop(const struct program *program, int at)
{
    for (int inner = 0; inner < at; inner++)
        if (ends_loop(program, inner) && program->targets[inner] >= program->targets[at])
            return false;
    return ends_loop(program, at);
}

static void assert_body(const struct program *program, int end, const struct loop_region *region)
{
    size_t count = 0;
    for (int at = 0; at <= end; at++) {
        if (!leads_to(program, program->targets[end], at) || !leads_to(program, at, end))
            continue;
        assert_true(count < region->rows.count);
        assert_int_equal(region->rows.items[count++].address, 2 * at);
    }
    assert_int_equal(region->rows.count, count);
}

TEST(loops_are_those_of_the_definition)
{
    uint64_t seed = 1;
    size_t all_loops = 0;
    struct uarch x86 = {.isa = UARCH_X86};
    struct loop_request request = {.uarch = &x86, .is_binary = true};
    for (int trial = 0; trial < 3000; trial++) {
        struct program program = random_program(&seed);
        struct loop_input input;
        struct error error;
        assert_int_equal(loop_input_read(program.bytes, 2 * SLOTS, &request, &input, &error), 0);
        size_t loops = 0;
        for (int at = 0; at < SLOTS; at++) {
            if (!ends_innermost_loop(&program, at))
                continue;
            assert_true(loops < input.regions.count);
            assert_body(&program, at, &input.regions.items[loops++]);
        }
        assert_int_equal(input.regions.count, loops ? loops : 1);
        assert_int_equal(input.regions.items->choice, loops ? CHOSEN_LOOP : CHOSEN_WHOLE);
        all_loops += loops;
        loop_input_free(&input);
    }
    assert_true(all_loops > 3000);
}

TEST(numbers_are_those_of_printf)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 10000; trial++) {
        /* No seventh or third lies halfway between two decimals. */
        double value = random_below(&seed, 1 << trial % 31) / 21.0;
        char ours[64], theirs[64];
        FILE *out = fmemopen(ours, sizeof ours, "w");
        loop_put_number(value, out);
        fclose(out);
        for (int end = sprintf(theirs, "%.4f", value) - 1;
             theirs[end] == '0' && theirs[end - 1] != '.';)
            theirs[end--] = '\0';
        assert_string_equal(ours, theirs);
    }
}

/* Each copy is read or refused, without a fault that the sanitizers see, and some are read. */
static void read_damaged_copies(const void *data, size_t size, int trials, const char *alphabet)
{
    uint64_t seed = 3;
    int accepted = 0;
    for (int trial = 0; trial < trials; trial++) {
        size_t length = trial % 4 ? size : 1 + random_below(&seed, size);
        uint8_t *copy = length ? malloc(length) : NULL;
        if (!copy)
            abort();
        memcpy(copy, data, length);
        for (int change = 0; change < trial % 7; change++)
            copy[random_below(&seed, length)] =
                alphabet ? (uint32_t)alphabet[random_below(&seed, strlen(alphabet))]
                         : random_below(&seed, 256);
        struct loop_input input;
        struct error error = {""};
        int result = loop_input_read(copy, length, &(struct loop_request){0}, &input, &error);
        assert_true(result ? error.message[0] != '\0' : input.regions.count > 0);
        accepted += result == 0;
        loop_input_free(&input);
        free(copy);
    }
    assert_true(accepted > 0 && accepted < trials);
}

static const char punctuation[] = "\n\r\t \"'\\/*#;:<>[](){}.,=@%$0af";
static const char assembly[] = ".globl f\nf: /* OSACA-BEGIN */\n.macro m r\ninc \\r\n.endm\n"
                               ".section .data,\"aw\"\nx: .long 1\n.text\n1: m %rax; rep; movsb\n"
                               "mov x(%rip), %eax # 'a'\ncall g@PLT\njne 1b\n# OSACA-END\n";

TEST(damaged_assembly_is_survived)
{
    read_damaged_copies(assembly, strlen(assembly), 24, punctuation);
}

TEST(damaged_listings_are_survived)
{
    static const char with_bytes[] = "0000000000000000 <f>:\n# OSACA-BEGIN\n"
                                     "   0:\t48 b8 01 00 00 00 00 \tmovabs $0x1,%rax\n"
                                     "   7:\t00 00 00 \n   a:\t75 f4 \tjne 0 <f>\n# OSACA-END\n";
    static const char without[] = "# OSACA-BEGIN\n   0:\tmov 0x2e(%rip),%eax # 34 <x>\n"
                                  "   6:\tjne 0 <f>\n# OSACA-END\n";
    read_damaged_copies(with_bytes, strlen(with_bytes), 200, punctuation);
    read_damaged_copies(without, strlen(without), 14, punctuation);
}

TEST(damaged_objects_are_survived)
{
    struct assembler_job job = {.source = assembly, .size = strlen(assembly)};
    struct loop_bytes object = {0}, messages = {0};
    struct error error;
    assert_int_equal(assembler_run(&job, &object, &messages, &error), 0);
    assert_true(object.count > 0);
    read_damaged_copies(object.items, object.count, 2000, NULL);
    array_free(&object);
    array_free(&messages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_are_those_of_the_definition),
        cmocka_unit_test(numbers_are_those_of_printf),
        cmocka_unit_test(damaged_assembly_is_survived),
        cmocka_unit_test(damaged_listings_are_survived),
        cmocka_unit_test(damaged_objects_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
