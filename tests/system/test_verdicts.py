"""Kernels that were built to meet one limit each get that verdict, and `sonde calibrate` works."""
import json
import os
import re

import pytest
from harness import ROOT, WORKLOADS, Workspace

MACHINE = ROOT / "tests" / "samples" / "machine.yml"
CACHES = ("--cache-levels", "32K:8,1M:16,32M:16")
# The kernel, its bound, words of its sentence, and its first advice.
KERNELS = [
    ("chain", "latency", "in a dependency chain (mulsd, addsd)", None),
    ("reduction", "latency", "in a reduction (addsd)", "reduction"),
    ("port", "ports", "busy for 8 cycles per iteration, above all with imul", None),
    ("divider", "ports", "the divider is busy with div", "divider"),
    ("level2", "L2", "misses L1 on 100% of accesses", "stride"),
    ("level3", "L3", "misses L1 on 100% of accesses and L2 on 100%", "stride"),
    ("memory", "memory", "to and from memory", "traffic"),
    ("gather", "L3", "an irregular gather from blocks of up to 101 MB in all misses", "gather"),
    ("chase", "L3", "each load waits for the one before", "chase"),
]


@pytest.fixture(scope="module")
def limits(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("limits"))
    program = work.build(ROOT / "examples" / "bench" / "limits.c", "-O2", "-g")
    result = work.run(program, 3, *(kernel[0] for kernel in KERNELS),
                      options=(*CACHES, "--objects", "--patterns", "--reuse"))
    assert result.returncode == 0, result.stderr
    return work


def hottest(work, function, *options):
    return work.report("--by", "loops", *options).rows("loops", function=function)[0]


@pytest.mark.parametrize("function, bound, words, advice", KERNELS)
def test_each_limit_is_named(limits, function, bound, words, advice):
    loop = hottest(limits, function, "--machine", MACHINE)
    assert loop["bound"] == bound
    assert re.match(r"limits\.c:\d+: [\d.]+% of predicted time; ", loop["sentence"])
    assert words in loop["sentence"]
    assert [each["key"] for each in loop["advice"]][:1] == ([advice] if advice else [])


@pytest.mark.parametrize("arch", ["SKL", "SPR", "ZEN2", "ZEN4"])
def test_the_defaults_agree(limits, arch):
    loops = limits.report("--by", "loops", "--arch", arch)
    assert ({name: loops.rows("loops", function=name)[0]["bound"] for name, *_ in KERNELS}
            == {name: bound for name, bound, *_ in KERNELS})


def test_times_follow_the_file(limits):
    """204,800 iterations a call of 8 cycles, at 2.5 GHz. Lines of 64 bytes, at 80% of 80 GB/s."""
    assert hottest(limits, "chain", "--machine", MACHINE)["predicted_seconds"] == pytest.approx(
        3 * 204800 * 8 / 2.5e9, rel=0.01)
    assert hottest(limits, "level2", "--machine", MACHINE)["predicted_seconds"] == pytest.approx(
        3 * 200 * 3072 * 64 / 64e9, rel=0.02)


def test_a_larger_l2_changes_the_verdict(limits):
    other = limits.path / "large.yml"
    other.write_text("arch: SKL\nL2: {size: 4 MiB}\n")
    assert hottest(limits, "level3", "--machine", other)["bound"] == "L2"
    ratio = (hottest(limits, "level3", "--machine", other)["l3_bytes"]
             / hottest(limits, "level3", "--machine", MACHINE)["l3_bytes"])
    assert ratio < 0.05


@pytest.mark.parametrize("options, subject", [
    ((), "an indexed gather"),
    (("--objects", "--patterns"), "an irregular gather from a 1.6 MB array"),
])
def test_the_gather_of_spmv(work, options, subject):
    work.run(work.build(WORKLOADS / "spmv.c", "-O2", "-g"), 1, options=(*CACHES, *options))
    loop = hottest(work, "spmv", "--machine", MACHINE)
    assert loop["bound"] in ("L3", "memory")
    assert f"of predicted time; {subject} misses L1 on 98% of accesses" in loop["sentence"]


def test_the_report_names_the_machine_of_the_environment(limits):
    result = limits.sonde("report", "--format", "json", "--by", "prediction", limits.profile,
                          env={**os.environ, "SONDE_MACHINE": str(MACHINE)})
    assert json.loads(result.stdout)["prediction"]["machine_file"] == str(MACHINE)


def test_a_bad_file_is_refused_with_its_line(limits):
    (limits.path / "bad.yml").write_text("clock: 2 GHz\nmemory:\n  bandwidth: fast\n")
    result = limits.sonde("report", "--machine", "bad.yml", limits.profile)
    assert (result.returncode, result.stdout) == (1, "")
    assert "bad.yml:3: bandwidth takes a number with its unit" in result.stderr


def test_a_calibration_serves_a_report(limits):
    """Only what holds however busy the host is: every figure is there, and is accepted."""
    result = limits.sonde("calibrate", "--threads", 2, "-o", "host.yml")
    assert (result.returncode, result.stdout) == (0, "")
    assert all(line.startswith("sonde: warning: ") for line in result.stderr.splitlines())
    text = (limits.path / "host.yml").read_text()
    threads = min(2, len(os.sched_getaffinity(0)))
    assert re.search(rf"^threads: {threads}\b", text, re.MULTILINE)
    assert ("latency: [" in text) == (threads == 2)
    machine = limits.report("--by", "prediction", "--machine", "host.yml")["prediction"]["machine"]
    assert machine.startswith("host.yml (") and "another CPU" not in machine
    assert "defaults" not in machine or "L3:\n\n" in text


@pytest.mark.parametrize("arguments, status, words", [
    (["-o", "no/such/folder.yml"], 1, "no/such/folder.yml"),
    (["machine.yml"], 2, "use -o 'machine.yml'"),
    (["--threads", "0"], 2, "--threads takes a number"),
])
def test_calibrate_refuses(work, arguments, status, words):
    result = work.sonde("calibrate", *arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr
