/* The assignment of work to ports, against a search through every set of ports. */
#include "random.h"

#include "throughput/predict/port_balance.h"

enum { PORTS = 8, ALL = (1 << PORTS) - 1 };

static double work_confined_to(const struct port_balance *balance, port_set set, port_set done)
{
    double work = 0;
    ARRAY_EACH (demand, &balance->demands)
        if (demand->ports & ~done && !(demand->ports & ~done & ~set))
            work += demand->cycles;
    return work;
}

/* The set with the most confined work for each port carries just that. Then the rest, likewise. */
static void search_loads(const struct port_balance *balance, double loads[PORTS])
{
    for (port_set done = 0, densest = 0; done != ALL; done |= densest) {
        double most = -1;
        for (port_set set = 1; set <= ALL; set++) {
            double load = work_confined_to(balance, set, done) / __builtin_popcountll(set);
            if (!(set & done) && load > most) {
                most = load;
                densest = set;
            }
        }
        EACH_PORT (port, densest)
            loads[port] = most;
    }
}

static void check_shares(const struct port_balance *balance, const double *loads)
{
    double sums[PORTS] = {0};
    ARRAY_EACH (demand, &balance->demands) {
        double total = 0;
        for (unsigned port = 0; port < PORTS; port++) {
            assert_true(demand->shares[port] > -1e-9);
            assert_true(demand->ports >> port & 1 || demand->shares[port] == 0);
            total += demand->shares[port];
            sums[port] += demand->shares[port];
        }
        assert_close(total, demand->cycles);
    }
    for (unsigned port = 0; port < PORTS; port++)
        assert_close(sums[port], loads[port]);
}

static void random_demands_get_the_best_loads(void **state)
{
    (void)state;
    struct port_balance balance = {0};
    for (uint64_t seed = 0; seed < 1500; seed++) {
        uint64_t random = seed;
        port_balance_clear(&balance);
        for (unsigned n = 1 + random_below(&random, 14); n--;) {
            port_set ports = random_below(&random, ALL + 1);
            ports &= random_below(&random, ALL + 1);
            assert_true(port_balance_add(&balance, ports, random_below(&random, 40) / 3.0));
        }
        double loads[UARCH_MAX_PORTS], expected[PORTS];
        port_balance_optimize(&balance, loads);
        search_loads(&balance, expected);
        for (unsigned port = 0; port < PORTS; port++)
            assert_close(loads[port], expected[port]);
        check_shares(&balance, loads);
    }
    port_balance_free(&balance);
}

static void fixed_shares_are_equal_and_the_best_are_not(void **state)
{
    (void)state;
    const port_set first = 1, last = 1ULL << 63;
    struct port_balance balance = {0};
    double loads[UARCH_MAX_PORTS];
    assert_true(port_balance_add(&balance, first, 1));
    assert_true(port_balance_add(&balance, first | last, 2));
    port_balance_spread(&balance, loads);
    assert_close(loads[0], 2);
    assert_close(loads[63], 1);
    port_balance_optimize(&balance, loads);
    assert_close(loads[0], 1.5);
    assert_close(port_balance_find(&balance, first | last)->shares[63], 1.5);
    port_balance_free(&balance);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_demands_get_the_best_loads),
        cmocka_unit_test(fixed_shares_are_equal_and_the_best_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
