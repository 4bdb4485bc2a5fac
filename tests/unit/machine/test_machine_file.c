#include "trial.h"

static struct machine machine;
static struct error error;

static int read_text(const char *text)
{
    write_file("m.yml", text, strlen(text));
    return machine_read("m.yml", &machine, &error);
}

TEST(a_partial_file_keeps_the_defaults)
{
    assert_int_equal(
        read_text(
            "threads: 4\nL2:\n  bandwidth: 50 GB/s\nL3:\nmemory: {latency: [80 ns, 0.2 us]}\n"),
        0);
    assert_true(machine.is_partial);
    assert_near(machine.clock, 3e9);
    assert_near(machine.levels[MACHINE_L2].bandwidth.all, 200e9);
    assert_near(machine.levels[MACHINE_L2].read_share.all, 1);
    assert_near(machine.levels[MACHINE_L3].read_share.one, 0.67);
    assert_near(machine.levels[MACHINE_MEMORY].bandwidth.all, 96e9);
    assert_near(machine_between(&machine, machine.levels[MACHINE_MEMORY].latency, 2), 120e-9);
}

TEST(spellings_do_not_matter)
{
    static const char *const texts[] = {
        "clock:\xc2\xa0"
        "2.5\tGHz\nL2:\n\tsize: 512 KiB\n\trandom_line: 2 ns\n",
        "clock: 2.5 GHz\nL2:\n  size: 512 KiB\n  random_line: 2 ns\n",
        "\xef\xbb\xbf# mine\r\n\r\nClock: 2500mhz\r\nl2:\r\n    SIZE: 0.5MB # half\r\n    Random "
        "line: \"2000 ps\"",
        "{\"clock\": \"2.5e9 Hz\", \"L2\": {\"size\": \"512K\", \"random-line\": "
        "[\"2\xc2\xa0ns\"]}}",
    };
    for (size_t at = 0; at < LENGTH_OF(texts); at++) {
        assert_int_equal(read_text(texts[at]), 0);
        assert_near(machine.clock, 2.5e9);
        assert_near(machine.levels[MACHINE_L2].bytes, 512 * KIB);
        assert_near(machine.levels[MACHINE_L2].random_line.one, 2e-9);
    }
}

TEST(faults_are_named_with_their_lines)
{
    static const char *const cases[][2] = {
        {"", "m.yml:1: the file is empty"},
        {"\nclock: 3.2\n",
         "m.yml:2: clock takes a number with its unit, such as 3.2 GHz, not '3.2'"},
        {"clock: 3,2 GHz\n", "decimals need a point"},
        {"clock: 3 GB/s\n", "m.yml:1: clock takes a number with its unit"},
        {"clock: nan GHz\n", "m.yml:1: clock takes"},
        {"clock: 0x10 GHz\n", "m.yml:1: clock takes"},
        {"clock: 0 GHz\n", "m.yml:1: clock must be from 0.001 to 1000 GHz"},
        {"clock: -3 GHz\n", "must be from"},
        {"clock: 1e999 GHz\n", "must be from"},
        {"clock:\n", "m.yml:1: clock takes one figure"},
        {"clock: [1 GHz, 2 GHz]\n", "clock takes one figure"},
        {"clock = 3 GHz\n", "m.yml:1: expected lines of 'key: value'"},
        {"clock: 3 GHz\nCLOCK: 2 GHz\n", "m.yml:2: the key 'CLOCK' is given twice"},
        {"threads: 2.5\n", "whole number"},
        {"flops: []\n", "[one thread, all threads]"},
        {"flops: [1,5 GFLOP/s]\n", "not '1'"},
        {"flops: [1 GFLOP/s, 2 GFLOP/s, 3 GFLOP/s]\n", "[one thread, all threads]"},
        {"\n\nL4:\n", "m.yml:3: unknown key 'L4'"},
        {"L2:\n  speed: 1\n", "m.yml:2: unknown key 'speed'"},
        {"L2:\nlatency: 1 ns\n", "m.yml:2: latency belongs to a level"},
        {"L2: 5 ns\n", "m.yml:1: expected lines"},
        {"L2:\n  size: \"1M\n", "bad YAML"},
        {"cpu: [a]\n", "cpu takes a text"},
        {"cpu: a\narch: Z80\n", "m.yml:2: "},
    };
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        assert_int_equal(read_text(cases[at][0]), -1);
        if (!strstr(error.message, cases[at][1]))
            fail_msg("'%s' lacks '%s'", error.message, cases[at][1]);
    }
}

TEST(what_is_written_is_read)
{
    struct machine written;
    machine_defaults(&written);
    strcpy(written.cpu, "A \"b\": #1 \\ \n\t\xc3\xa9");
    written.levels[MACHINE_L3].bytes = 1.5 * MIB;
    FILE *out = fopen("m.yml", "w");
    machine_write(&written, out);
    fclose(out);
    assert_int_equal(machine_read("m.yml", &machine, &error), 0);
    assert_false(machine.is_partial);
    assert_string_equal(machine.cpu, written.cpu);
    assert_near(machine.flops.all, 3072e9);
    assert_near(machine.levels[MACHINE_L3].bytes, 1.5 * MIB);
    assert_near(machine.levels[MACHINE_MEMORY].bandwidth.all, 100e9);
    assert_near(machine.levels[MACHINE_MEMORY].read_share.one, 0.67);
}

static void assert_chosen(const char *path, const char *cpu, double clock, const char *words)
{
    char text[512];
    assert_int_equal(machine_choose(path, cpu, &machine, &error), 0);
    assert_near(machine.clock, clock);
    machine_describe(&machine, text, sizeof text);
    assert_non_null(strstr(text, words));
}

TEST(the_environment_names_a_file_only_for_its_cpu)
{
    assert_int_equal(read_text("cpu: Mine\nclock: 2 GHz\n"), 0);
    unsetenv("SONDE_MACHINE");
    assert_chosen(NULL, "Mine", 3e9, "the default machine (3 GHz");
    assert_chosen("m.yml", "Other", 2e9, "the profile is from another CPU, Other");
    setenv("SONDE_MACHINE", "m.yml", 1);
    assert_chosen(NULL, "Mine", 2e9, "m.yml (Mine, 2 GHz");
    assert_chosen(NULL, "Other", 3e9, "$SONDE_MACHINE is not for the profile's CPU");
    setenv("SONDE_MACHINE", "gone.yml", 1);
    assert_chosen("m.yml", "Mine", 2e9, "defaults for what it omits");
    assert_int_equal(machine_choose(NULL, "Mine", &machine, &error), -1);
    assert_non_null(strstr(error.message, "$SONDE_MACHINE"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_partial_file_keeps_the_defaults),
        IN_SCRATCH(spellings_do_not_matter),
        IN_SCRATCH(faults_are_named_with_their_lines),
        IN_SCRATCH(what_is_written_is_read),
        IN_SCRATCH(the_environment_names_a_file_only_for_its_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
