"""Calls of memset, memcpy and memmove, and their bytes."""
import pytest

from harness import PROGRAMS

KEYS = ("memset_calls", "memset_bytes", "memcpy_calls", "memcpy_bytes")
EXPECTED = {"sets": [101, sum(range(100)) + 2**20, 0, 0],
            "copies": [0, 0, 20, 1001 * sum(range(11))],
            "sets_through_pointer": [5, 35, 0, 0]}


def routine_counts(work, *flags, options=()):
    program = work.build("routines/callers.c", "-fno-builtin", *flags)
    report = work.count(program, options=options, views="functions")
    return {name: [report.function(name).get(key, 0) for key in KEYS] for name in EXPECTED}


@pytest.mark.parametrize("flags", [
    "-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-fno-pie -no-pie", "-static", "-static-pie", "-s"])
def test_routines_of_libc(work, flags):
    exported = ["-rdynamic"] if flags == "-s" else []
    assert routine_counts(work, *flags.split(), *exported) == EXPECTED


def test_fortified_routines(work):
    assert routine_counts(work, "-O1", "-fno-inline", "-D_FORTIFY_SOURCE=2") == EXPECTED


def test_routines_of_the_program(work):
    assert routine_counts(work, PROGRAMS / "routines" / "own.S") == EXPECTED


def test_routines_that_are_also_regions(work):
    assert routine_counts(work, options=["--mark-function", "memset,memmove"]) == EXPECTED
    (region,) = work.report("--by", "regions").rows("regions", name="memset")
    assert region["entries"] >= 106 and region["bytes_stored"] >= 2**20


def test_stripped_static_program_says_that_they_are_unknown(work):
    report = work.count(work.build("routines/callers.c", "-fno-builtin", "-static", "-s"),
                        views="modules")
    assert report["totals"]["memset_calls"] == 0
    assert [note for note in report["notes"] if "memset and memcpy calls are unknown" in note]
