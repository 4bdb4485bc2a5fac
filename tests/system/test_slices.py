"""The analyses see just the slice, region or code that was asked for; the counters see it all."""
import pytest

from cases import built
from harness import WORKLOADS
from lackey_trace import traced
from stream import stream_of

program = built("stream/lives.c")


def seen_flops(report):
    return sum(row["flops"] for row in report["call_paths"]["functions"])


def seen(work):
    """The analysis's first and last time, and its flops."""
    report = work.report()
    (analysis,) = report["analyses"]
    return analysis["start"], analysis["end"], seen_flops(report)


@pytest.mark.parametrize("skip, length", [(0, 1), (1, 1), (777, 20_001), (50_003, None)])
def test_same_as_that_part_of_lackeys_trace(work, skip, length):
    trace = traced("arrays")
    options = ["--skip", skip, *(["--length", length] if length else [])]
    assert stream_of(work, trace.program, options=options) == [
        (each.address, each.accesses) for each in trace.instructions[skip:][:length]]


@pytest.mark.parametrize("name", ["matmul", *(pytest.param(name, marks=pytest.mark.long)
                                              for name in ("spmv", "tree"))])
def test_a_late_slice_is_found_by_counting(work, name):
    """Its twin is a slice that starts earlier, and so is traced all through the boundary."""
    command = [work.build(WORKLOADS / f"{name}.c", "-O2", "-static"), "1"]
    skip, lead, length = 30_000_001, 1_200_000, 3000
    late, early = (stream_of(work, *command, options=["--no-aslr", "--skip", skip - before,
                                                      "--length", before + length])
                   for before in (0, lead))
    assert len(late) == length and late == early[lead:]
    assert work.report()["totals"] == work.count(*command, options=["--no-aslr"])["totals"]


def test_times_pass_32_bits(work):
    (work.path / "long.c").write_text(
        'int main(void) { __asm__ volatile("mov $24000000, %%ecx; 1: .rept 198; nop; .endr;'
        'dec %%rcx; jnz 1b" : : : "rcx"); }')
    report = work.count(work.build(work.path / "long.c"),
                        options=["--working-set", "--skip", "4.5G"])
    times = [sample["t"] for sample in report["working_set"]["samples"]]
    assert times[:2] == [4_500_100_000, 4_500_200_000]
    assert times[-1] == report["totals"]["instructions"] > 24_000_000 * 200


def test_with_threads(work, program):
    work.count(program, "team", options=["--call-paths", "--skip", "50M", "--length", "1M"])
    assert seen(work)[:2] == (50_000_000, 51_000_000)


@pytest.mark.parametrize("options", [["--slice-region", "time step"],
                                     ["--mark-function", "step", "--slice-region", "step"]])
@pytest.mark.parametrize("entry", [1, 7])
def test_entry_of_a_region(work, program, options, entry):
    report = work.count(program, "steps", 9,
                        options=["--call-paths", *options, "--slice-entry", entry])
    start, end, flops = seen(work)
    assert flops == 1000 * entry and report["totals"]["flops"] == 45_000
    assert report["call_paths"]["slice"] and start > 1000 * sum(range(entry))


@pytest.mark.parametrize("options", [["--skip", "1G"], ["--slice-region", "step"],
                                     ["--slice-region", "time step", "--slice-entry", "4"]])
def test_slice_that_never_comes(work, program, options):
    report = work.count(program, "steps", 3, options=["--reuse", *options])
    assert report["totals"]["flops"] == 6000
    assert any("slice" in note and "never" in note for note in report["notes"])


@pytest.mark.parametrize("options", [["--skip", "5M", "--length", "1M"],
                                     ["--slice-region", "time step", "--slice-entry", "3"]])
def test_stop_after_the_slice(work, program, options):
    result = work.run(program, "steps", 10**9,
                      options=["--call-paths", "--stop-after-slice", *options])
    assert (result.returncode, result.stdout) == (0, "")
    start, end, flops = seen(work)
    assert (start, end) == (5_000_000, 6_000_000) if "--skip" in options else flops == 3000
    assert any("stopped after its slice" in note for note in work.report()["notes"])


@pytest.mark.parametrize("options", [
    ["--region", "time*"], ["--region-function", "step"], ["--include-function", "add_up,main"],
    ["--exclude-module", "libc"], ["--counting-off"]])
def test_analyses_have_the_scope_of_the_counters(work, program, options):
    work.tracing = ("--call-paths", "--cache")
    report = work.count(program, "steps", 3, options=options)
    flops = 0 if "--counting-off" in options else 6000
    assert seen_flops(report) == report["totals"]["flops"] == flops


def test_skip_counts_what_is_out_of_scope_too(work):
    trace = traced("sorting")
    name = trace.instructions[100_000].function
    stream = stream_of(work, trace.program,
                       options=["--include-function", name, "--skip", 60_000, "--length", 500])
    assert stream == [(each.address, each.accesses) for each in trace.instructions[60_000:]
                      if each.function == name][:500]
