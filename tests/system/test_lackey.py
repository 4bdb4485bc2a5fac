"""Static programs against Valgrind's lackey, whose trace is first put under Sonde's rules.

docs/counting.md lists the differences.
"""
import re
from collections import Counter, defaultdict
from fnmatch import fnmatch

import pytest

from harness import cpu_has

KEYS = ("instructions", "loads", "stores", "bytes_loaded", "bytes_stored")
LACKEY = ("valgrind", "--tool=lackey", "--trace-mem=yes", "--log-file=trace",
          "--vex-iropt-level=0", "--vex-guest-chase=no")
# Valgrind plays another CPU, for which glibc chooses other string routines.
CPU_DEPENDENT = ("*_sse*", "*_ssse*", "*_avx*", "*_evex*", "*_erms*")


def disassemble(work, program):
    """Maps each address to its function and text."""
    code = {}
    for line in work.native("objdump", "-d", "--no-show-raw-insn", program).stdout.splitlines():
        if label := re.fullmatch(r"\w+ <(.*)>:", line):
            function = label[1]
        elif instruction := re.fullmatch(r" *(\w+):\t(.*)", line):
            code[int(instruction[1], 16)] = function, instruction[2]
    return code


def trace(work, program):
    """Yields each instruction's address with the sizes of its loads and of its stores."""
    result = work.native(*LACKEY, program)
    assert result.returncode == 0, result.stderr
    text = re.sub(r"(?m)^==.*\n", "", (work.path / "trace").read_text())
    for entry in text.split("I  ")[1:]:
        accesses = re.findall(r"([LSM]) \w+,(\d+)", entry)
        yield (int(entry[:entry.index(",")], 16),
               [int(size) for kind, size in accesses if kind != "S"],
               [int(size) for kind, size in accesses if kind != "L"])


def count_by_sondes_rules(entries, code):
    counts, previous = defaultdict(Counter), None
    for address, loads, stores in entries:
        function, text = code[address]
        if re.match(r"bt[crs]? +%\w+,%\w+$", text):
            loads = stores = []
        elif text.startswith(("lock", "xchg")):
            loads = loads[:1]
        is_repeat = address == previous and text.startswith("rep")
        counts[function].update(instructions=int(not is_repeat), loads=len(loads),
                                stores=len(stores), bytes_loaded=sum(loads),
                                bytes_stored=sum(stores))
        previous = address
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
    counts = count_by_sondes_rules(trace(work, program), disassemble(work, program))
    assert_totals_agree(work.count(program, views="totals"), counts.values())


def test_program_that_uses_libc(work):
    """Start-up is left out, since it reads the CPU's features and the environment."""
    program = work.build("lackey/library.c", "-O1", "-fno-builtin", "-static", "-lm")
    code = disassemble(work, program)
    entries = list(trace(work, program))
    inside = [at for at, entry in enumerate(entries) if code[entry[0]][0] == "work"]
    counts = count_by_sondes_rules(entries[inside[0]:inside[-1] + 1], code)
    options = ["--region-function", "work", "--exclude-function", ",".join(CPU_DEPENDENT)]
    assert_totals_agree(
        work.count(program, options=options, views="totals"),
        [counts[name] for name in counts if not any(fnmatch(name, p) for p in CPU_DEPENDENT)])
