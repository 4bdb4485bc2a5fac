"""IR-level counts of real programs, against values derived by hand and against the engine."""
import csv
import os
import shutil

import pytest

from harness import PROGRAMS, SONDE, WORKLOADS, Workspace, cpu_has
from test_kernels import KERNELS, THREE_THREADS, V3, V4

pytestmark = pytest.mark.skipif(not (SONDE.parent / "sonde-ir").exists(),
                                reason="this build has no LLVM")

FOLDER = PROGRAMS / "ir_count"
WORK = ("flops", "fp_other", "loads", "stores", "bytes_loaded", "bytes_stored")


def compile_counting(work, *arguments, driver="cc"):
    program = work.path / "counting"
    built = work.sonde(driver, *arguments, "-o", program)
    assert built.returncode == 0, built.stderr
    return program


def run_counting(work, *command, env=os.environ, options=""):
    result = work.native(*command, env={**env, "SONDE_OUTPUT": str(work.profile),
                                        "SONDE_OPTIONS": options})
    assert result.returncode == 0, result.stderr
    return result


def assert_work(row, expected):
    """Whatever of WORK is not listed is 0."""
    expected = {**dict.fromkeys(WORK, 0), **expected}
    assert {key: row.get(key, 0) for key in expected} == expected, row["name"]


def moved(loads, bytes_loaded, stores=0, bytes_stored=0, **others):
    return dict(loads=loads, bytes_loaded=bytes_loaded, stores=stores, bytes_stored=bytes_stored,
                **others)


RULES = {
    "fused": dict(flops=2 * 4 + 2, flops_double_256bit=8, flops_single_scalar=2, instructions=3),
    "mathematics": dict(flops=2 + 1 + 1, fp_other=2, direct_calls=1),
    "constrained": dict(flops=2),
    "reductions": dict(flops=8 + 7 + 7, vector_ops=3),
    "masked": moved(2, 3 * 8, 2, 2 * 8),
    "packed": moved(1, 2 * 2, 1, 2 * 2),
    "gathered": moved(3, 3 * 4, 4, 4 * 4),
    "predicated": dict(flops=2),
    "atomics": moved(4, 4 + 8 + 4 + 4, 3, 4 + 8 + 4, flops=1, integer_ops=2),
    "routines": moved(2, 48, 4, 107 + 48, memset_calls=2, memset_bytes=107, memcpy_calls=2,
                      memcpy_bytes=48),
    "relative": moved(1, 4),
    "terminators": dict(instructions=1 + 10 * 5 + 2 + 1, integer_ops=20, indirect_jumps=10,
                        direct_jumps=3, branches_taken=1, branches_not_taken=9, returns=1),
}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("rules"))
    work.summary = run_counting(work, compile_counting(work, FOLDER / "rules.ll", "-lm")).stderr
    return work


def test_each_rule(rules):
    report = rules.report()
    assert report["notes"] == []
    for name, expected in RULES.items():
        assert_work(report.function(name), expected)


def test_analyses_change_no_count(rules, work):
    run_counting(work, rules.path / "counting", options="--footprint --call-paths")
    traced, plain = work.report()["totals"], rules.report()["totals"]
    assert {key: traced[key] for key in plain} == plain
    # The memset covers bytes 0 to 99; a scatter lane at 320, and @word, have four each.
    assert traced["unique_bytes"] == 100 + 4 + 4


def test_terminators_mix_and_feeds(rules):
    report = rules.report("--function", "terminators")
    assert report["terminators"] == {"br_removable": 1, "br_mandatory": 2, "br_true": 9,
                                     "br_false": 1, "indirectbr": 0, "switch": 10, "ret": 1,
                                     "invoke": 0, "other": 0}
    assert {row["opcode"]: row["instructions"] for row in report["mix"]} == {
        "br": 13, "phi": 10, "switch": 10, "add": 10, "icmp": 10, "ret": 1}
    assert {(row["opcode"], *row["producers"]): row["count"] for row in report["feeds"]} == {
        ("phi", "add"): 10, ("switch", "phi"): 10, ("add", "phi"): 10, ("icmp", "add"): 10,
        ("br", "icmp"): 10, ("br",): 3, ("ret",): 1}
    (loop,) = report.rows("blocks", executions=10, instructions=20)
    assert [line["text"] for line in loop["disassembly"]] == [
        "phi i32 const, %add", "switch i32 %phi, const, const"]
    assert sorted(edge["count"] for edge in loop["successors"]) == [1, 1, 8]
    assert [row["iterations"] for row in report["loops"]] == [10]


def test_types_and_vectors_add_up_to_the_totals(rules):
    report = rules.report()
    types = {row.pop("type"): row for row in report["types"]}
    assert types == {"<4 x double>": moved(2, 24, 2, 16), "<4 x i16>": moved(1, 4, 1, 4),
                     "float": moved(3, 12, 4, 16), "i32": moved(4, 16, 2, 8),
                     "double": moved(1, 8, 1, 8), "memset and memcpy": moved(2, 48, 4, 155)}
    for key in WORK[2:]:
        assert sum(row[key] for row in types.values()) == report["totals"][key]
    assert {(row["lanes"], row["count"], row["active_lanes"]) for row in report["vectors"]} == {
        (8, 3, 24), (4, 2, 4 + 2), (2, 1, 2)}
    assert (report["totals"]["vector_ops"], report["totals"]["vector_lanes"]) == (6, 32)


def test_every_format_is_marked(rules):
    def written(*options):
        return rules.sonde("report", *options, rules.profile).stdout

    assert rules.report()["level"] == "ir" and "LLVM IR" in rules.summary
    for name in "text", "html", "callgrind":
        assert "LLVM IR of the instrumented code" in written("--format", name), name
    for view in "functions types vectors terminators uninstrumented intrinsics units".split():
        rows = list(csv.DictReader(written("--format", "csv", "--by", view).splitlines()))
        assert {row["profile_level"] for row in rows} == {"ir"}, view
        assert len(written("--by", view).split("\n\n")[-1].splitlines()) > 2, view


def test_callees_and_what_has_no_rule(work):
    run_counting(work, compile_counting(work, "-O1", FOLDER / "callers.cpp", FOLDER / "callee.cpp",
                                        driver="c++"))
    report = work.report()
    assert {row["name"].split("(")[0]: row["calls"] for row in report["uninstrumented"]} == {
        "operator new": 3, "operator delete": 3, "putc": 3}
    assert report["intrinsics"] == [{"name": "asm", "calls": 3, "known": False}]
    (note,) = report["notes"]
    assert "no rule for 3 of the instructions that ran (inline assembly)" in note
    assert sorted(os.path.basename(row["source"]) for row in report["units"]) == [
        "callee.cpp", "callers.cpp"]


X86 = {"horizontal": dict(flops=4 + 8 + 4), "estimates": dict(flops=1 + 4 + 5),
       "gather": moved(3, 24), "masked_move": moved(1, 20, 1, 20)}
AVX512 = {"masked_estimate": dict(flops=5), "scatter": moved(0, 0, 2, 16)}


@pytest.mark.parametrize("needs, level, expected",
                         [("avx2", "v3", X86), ("avx512vl", "v4", AVX512)])
def test_x86_intrinsics(work, needs, level, expected):
    if not cpu_has(needs):
        pytest.skip(f"this CPU lacks {needs}")
    flags = ["-O1", f"-march=x86-64-{level}"]
    run_counting(work, compile_counting(work, FOLDER / "x86.c", *flags))
    report = work.report()
    assert report["notes"] == []
    machine = work.count(work.build(FOLDER / "x86.c", *flags, compiler="clang-19"))
    for name in expected:
        assert_work(report.function(name), expected[name])
        assert report.function(name)["flops"] == machine.function(name)["flops"]


@pytest.mark.skipif(not (shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc")),
                    reason="needs qemu-user and the AArch64 cross compiler")
def test_arm_intrinsics(work):
    program = compile_counting(work, FOLDER / "arm.c", "-O1", "--target=aarch64-linux-gnu",
                               "-march=armv8-a+sve", "-static")
    for vector_bytes in 16, 64:
        run_counting(work, "qemu-aarch64", "-cpu", f"max,sve-default-vector-length={vector_bytes}",
                     program)
        report, rounds = work.report(), -(-37 * 8 // vector_bytes)
        assert report["notes"] == []
        assert_work(report.function("neon"), moved(1, 32, flops=2 * 4 + 3))
        assert_work(report.function("sve_axpy"), moved(2 * rounds, 2 * 37 * 8, rounds, 37 * 8,
                                                       flops=2 * 37, flops_scalable=2 * 37))
        assert_work(report.function("sve_gathered_sum"), moved(rounds + 37, 2 * 37 * 8, flops=37))


def flops_at_both_levels(work, workload, flags, env=os.environ):
    """Of each function of the workload's own."""
    source, found = WORKLOADS / f"{workload}.c", []
    run_counting(work, compile_counting(work, source, *flags), 1, env=env)
    found.append(work.report("--by", "functions"))
    work.count(work.build(source, *flags, compiler="clang-19"), 1, views="totals", env=env)
    found.append(work.report("--by", "functions", "--module", workload))
    return [{row["name"]: row["flops"] for row in report["functions"] if row["flops"]}
            for report in found]


@pytest.mark.parametrize("flags", ["-O0", "-O1", "-O2", "-O3", V3, V4])
@pytest.mark.parametrize("workload", [*KERNELS, "tree"])
def test_workload_has_the_flops_of_the_engine(work, workload, flags):
    ir, machine = flops_at_both_levels(work, workload, flags.split())
    if workload in ("triad", "matmul"):
        machine.pop("main", None)  # x86 converts its unsigned integers with additions
    assert ir == machine
    assert ir == {} if workload == "tree" else ir[KERNELS[workload][0]] == KERNELS[workload][1]


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-O3"])
def test_openmp(work, flags):
    ir, machine = flops_at_both_levels(work, "stencil", ["-fopenmp", *flags.split()], THREE_THREADS)
    assert ir == machine and ir["sweep"] == KERNELS["stencil"][1]
