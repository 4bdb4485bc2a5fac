"""Static programs against Valgrind's lackey, whose trace is first put under Sonde's rules.

docs/counting.md lists the differences.
"""
from collections import Counter, defaultdict
from fnmatch import fnmatch

import pytest

from harness import cpu_has
from lackey_trace import NAMES, run_lackey, traced

KEYS = ("instructions", "loads", "stores", "bytes_loaded", "bytes_stored")
# Valgrind plays another CPU, for which glibc chooses other string routines.
CPU_DEPENDENT = ("*_sse*", "*_ssse*", "*_avx*", "*_evex*", "*_erms*")


def count_by_function(instructions):
    counts = defaultdict(Counter)
    for instruction in instructions:
        loads = [access.size for access in instruction.accesses if not access.is_store]
        stores = [access.size for access in instruction.accesses if access.is_store]
        counts[instruction.function].update(instructions=1, loads=len(loads), stores=len(stores),
                                            bytes_loaded=sum(loads), bytes_stored=sum(stores))
    return counts


def assert_totals_agree(report, counts):
    total = sum(counts, Counter())
    assert total["instructions"] > 10000
    assert {key: report["totals"][key] for key in KEYS} == {key: total[key] for key in KEYS}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"), ("gcc", "-Os"), ("gcc", "-O3 -mavx2"), ("clang", "-O2")])
def test_freestanding_program(work, compiler, flags):
    if "avx2" in flags and not cpu_has("avx2"):
        pytest.skip("this CPU lacks AVX2")
    program = work.build("lackey/freestanding.c", "-static", "-nostdlib", "-ffreestanding",
                         *flags.split(), compiler=compiler)
    counts = count_by_function(run_lackey(work, program).instructions)
    assert_totals_agree(work.count(program, views="totals"), counts.values())


def test_program_that_uses_libc(work):
    """Start-up is left out, since it reads the CPU's features and the environment."""
    program = work.build("lackey/library.c", "-O1", "-fno-builtin", "-static", "-lm")
    entries = run_lackey(work, program).instructions
    inside = [at for at, entry in enumerate(entries) if entry.function == "work"]
    counts = count_by_function(entries[inside[0]:inside[-1] + 1])
    options = ["--region-function", "work", "--exclude-function", ",".join(CPU_DEPENDENT)]
    assert_totals_agree(
        work.count(program, options=options, views="totals"),
        [counts[name] for name in counts if not any(fnmatch(name, p) for p in CPU_DEPENDENT)])


@pytest.mark.parametrize("name", NAMES)
def test_repeatable_program(work, name):
    trace = traced(name)
    assert_totals_agree(work.count(trace.program, views="totals"),
                        count_by_function(trace.instructions).values())
