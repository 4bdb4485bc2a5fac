"""A fault shows the program its own state, and the counts stop at just that instruction."""
import signal

import pytest

from cases import beside, built
from harness import cpu_has

FLAGS = (beside("signals/probes.S"), "-rdynamic")
# A rip-relative operand is rewritten in one way below 2 GiB, and in another far from the cache.
low = built("signals/faults.c", *FLAGS, "-no-pie")
far = built("signals/faults.c", *FLAGS, "-pie", "-Wl,-Ttext-segment=0x200000000")

IN_HOLE = "SIGSEGV code 2 trap 14 rip +0 address hole"
INVALID = "SIGILL code 2 trap 6 rip +0 address rip"
PROTECTION = "SIGSEGV code 128 trap 13 rip +0 address none"

# The handler's first line, and the probe's counters: (at the fault, after resuming).
PROBES = {
    "mid_block": (IN_HOLE, dict(instructions=(3, 8), flops=(1, 2), loads=(0, 2))),
    "flag_writer": (IN_HOLE, dict(instructions=(1, 3))),
    "after_branch": (IN_HOLE, dict(instructions=(2, 4), branches_not_taken=(1, 1),
                                   branches_taken=(0, 0))),
    "register_loop": (IN_HOLE, dict(instructions=(402, 603), flops=(100, 150),
                                    branches_taken=(100, 149))),
    "in_rep": (IN_HOLE, dict(instructions=(3, 6), stores=(100, 300))),
    "in_gather": (IN_HOLE, dict(instructions=(2, 5), loads=(None, 10))),
    "masked_store": (IN_HOLE, dict(instructions=(1, 4), bytes_stored=(0, 20))),
    "indirect_call": (IN_HOLE, dict(instructions=(0, 2), indirect_calls=(0, 1))),
    "indirect_jump": (IN_HOLE, dict(instructions=(0, 1), indirect_jumps=(0, 1))),
    "on_push": (IN_HOLE, dict(instructions=(3, 6), stores=(0, 1))),
    "on_pop": (IN_HOLE, dict(instructions=(3, 6), loads=(0, 2))),
    "call_push": (IN_HOLE, dict(instructions=(3, 6), direct_calls=(0, 1))),
    "indirect_call_push": (IN_HOLE, dict(instructions=(3, 6), indirect_calls=(0, 1))),
    "on_return": (IN_HOLE, dict(instructions=(2, 5), returns=(0, 2))),
    "rip_relative": (IN_HOLE, dict(instructions=(1, 3), stores=(0, 1))),
    "rip_relative_call": (IN_HOLE, dict(instructions=(0, 2), indirect_calls=(0, 1))),
    "undecodable": (INVALID, dict(instructions=(1, 2))),
    "undefined": (INVALID, dict(instructions=(1, 2))),
    "division": ("SIGFPE code 1 trap 0 rip +0 address rip", dict(instructions=(1, 2))),
    "privileged": (PROTECTION, dict(instructions=(1, 2))),
    "misaligned_vector": (PROTECTION, dict(instructions=(1, 2))),
    "breakpoint": ("SIGTRAP code 128 trap 3 rip +0 address none", dict(instructions=(2, 3))),
    "alignment_check": ("SIGBUS code 1 trap 17 rip +0 address none", dict(instructions=(2, 5))),
    "float_trap": ("SIGFPE code 3 trap 19 rip +0 address rip",
                   dict(instructions=(2, 3), flops=(0, 0))),
    "to_unmapped": ("SIGSEGV code 1 trap 14 rip +0 address rip", dict(instructions=(2, 3))),
    "to_data": ("SIGSEGV code 2 trap 14 rip +0 address rip", dict(instructions=(2, 3))),
}


def check_probe(work, program, probe, mode):
    if probe in ("in_gather", "masked_store") and not cpu_has("avx2"):
        pytest.skip("needs AVX2")
    first_line, counters = PROBES[probe]
    native = work.compare(program, mode, probe)
    if mode == "die":
        assert native.returncode == -signal.Signals[first_line.split()[0]]
    else:
        assert (native.returncode, native.stdout.splitlines()[0]) == (0, first_line)
    rows = work.report("--by", "functions").rows("functions", name=probe)
    expected = {key: pair[mode == "resume"] for key, pair in counters.items()
                if pair[mode == "resume"] is not None}
    assert {key: sum(row.get(key, 0) for row in rows) for key in expected} == expected


@pytest.mark.parametrize("mode", ["abandon", "resume", "die"])
@pytest.mark.parametrize("probe", PROBES)
def test_fault(work, far, probe, mode):
    check_probe(work, far, probe, mode)


@pytest.mark.parametrize("probe", [name for name in PROBES if "call" in name or "rip" in name])
def test_fault_at_a_low_address(work, low, probe):
    check_probe(work, low, probe, "resume")
