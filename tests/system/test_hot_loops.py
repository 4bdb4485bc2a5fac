"""Loops from executed control flow, their join with the analyses, and their views."""
import csv
import io
import shutil

import pytest

from harness import PROGRAMS, SONDE, WORKLOADS, Workspace

COUNT = 32768
COUNTS = ("instructions", "flops", "loads", "stores", "bytes_loaded", "bytes_stored")
MACHINE = "clock: 2 GHz\nthreads: 8\n"
CACHES = ["--cache-levels", "32K:8,128K:8,4M:16"]


def line_of(source, mark):
    lines = (PROGRAMS / "loops" / source).read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if f"line: {mark}" in line]
    return number


def shapes_of(report, function):
    return sorted((row["depth"], row["entries"], row["iterations"], row["instructions"])
                  for row in report.rows("loops", function=function))


def loop_in(report, function):
    (row,) = report.rows("loops", function=function)
    return row


def text_of(work, *options):
    result = work.sonde("report", work.profile, *options)
    assert result.returncode == 0, result.stderr
    return " ".join(result.stdout.split())


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("shapes"))
    work.count(work.build("loops/shapes.S", "-g", "-nostdlib", "-static"))
    return work


@pytest.fixture(scope="module")
def shapes_report(shapes):
    return shapes.report("--arch", "SKL")


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("streams"))
    work.program = work.build("loops/streams.c", "-O1", "-g", "-pthread")
    (work.path / "machine.yml").write_text(MACHINE)
    work.count(work.program, options=[*CACHES, "--patterns", "--objects"], views="totals")
    return work


@pytest.mark.parametrize("function, expected", [
    ("rotated", [(1, 1, 1000, 3000)]),
    ("unrotated", [(1, 1, 101, 2 * 101 + 100)]),
    ("nested", [(1, 1, 10, 30), (2, 10, 70, 280)]),
    ("two_back_edges", [(1, 1, 40, 3 * 40 + 2 * 10)]),
    ("irreducible", [(1, 1, 4, 20), (2, 4, 18, 18 + 2 * 20)]),
    ("split", [(1, 1, 64, 4 * 64 + 2 * 4)]),
    ("switches", [(1, 1, 30, 5 * 30 + 15)]),
    ("threaded", [(1, 1, 70, 3 * 70)]),
    ("calling", [(1, 1, 25, 75)]),
    ("top", [(1, 1, 3, 9)]),
    ("inner", [(2, 3, 18, 4 * 18 + 2 * 9 + 9)]),
    ("ping", []), ("pong", []), ("recursive", []), ("dies_early", []), ("ends_it", []),
])
def test_shape(shapes_report, function, expected):
    assert shapes_report.rows("functions", name=function)
    assert shapes_of(shapes_report, function) == expected


@pytest.mark.parametrize("function", ["rotated", "unrotated", "two_back_edges", "split"])
def test_line_is_the_back_branch(shapes_report, function):
    loop = loop_in(shapes_report, function)
    assert loop["file"].endswith("shapes.S")
    assert loop["line"] == line_of("shapes.S", function)


def test_nesting_vectors_and_calls(shapes_report):
    inner, outer = sorted(shapes_report.rows("loops", function="nested"), key=lambda r: -r["depth"])
    assert (inner["parent"], outer["parent"]) == (outer["id"], None)
    assert (inner["flops"], inner["vector_bits"]) == (210, 128)
    assert inner["vector_share"] == pytest.approx(2 / 3)
    assert (outer["flops"], outer["vector_bits"], outer["vector_share"]) == (0, None, None)
    calling = loop_in(shapes_report, "calling")
    assert (calling["calls_made"], calling["callee"]) == (25, "leaf")
    assert [row["function"] for row in shapes_report.rows("loops", irreducible=True)] == [
        "irreducible"]
    assert [row["function"] for row in shapes_report.rows("loops", dispatch=True)] == ["threaded"]


def test_cycles_are_weighted_over_paths(shapes_report):
    """On Skylake a multiplication takes 3 cycles."""
    chain, mixed = loop_in(shapes_report, "rotated"), loop_in(shapes_report, "two_paths")
    assert (chain["cycles_per_iteration"], chain["bound"], chain["paths"]) == (3, "latency", 1)
    assert (mixed["cycles_per_iteration"], mixed["paths"]) == (0.75 * 3 + 0.25 * 15, 2)
    assert shapes_report["loops"][0] == mixed


def test_everything_adds_up(shapes_report):
    rows = shapes_report["loops"] + shapes_report["outside_loops"]
    for key in COUNTS:
        assert sum(row[key] for row in rows) == shapes_report["totals"][key]
    assert sum(row["predicted_share"] for row in rows) == pytest.approx(1)
    assert sum(row["predicted_seconds"] for row in rows) == pytest.approx(
        shapes_report["prediction"]["predicted_seconds"])


def test_machine_and_arch(shapes):
    machine = shapes.path / "machine.yml"
    machine.write_text(MACHINE + "arch: SKL\n")
    report = shapes.report("--machine", machine, "--function", "rotated")
    assert loop_in(report, "rotated")["predicted_seconds"] == pytest.approx(3000 / 2e9)
    assert (report["prediction"]["arch"], report["prediction"]["arch_source"]) == (
        "SKL", "from the machine file")
    assert shapes.report("--machine", machine, "--arch", "zen3")["prediction"]["arch"] == "ZEN3"


@pytest.mark.parametrize("options, words", [
    (["--arch", "N1"], "N1 is an AArch64 core"),
    (["--arch", "pentium"], "unknown architecture"),
    (["--arch", "pentium", "--by", "totals"], "unknown architecture"),
    (["--machine", "absent.yml"], "absent.yml"),
])
def test_bad_target(shapes, options, words):
    result = shapes.sonde("report", shapes.profile, *options)
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr


def test_text_leads_with_verdicts(shapes):
    text = text_of(shapes, "--arch", "SKL")
    assert text.index("Hot loops") < text.index("% of predicted time;") < text.index("Totals")
    assert "the default machine" in text and "SKL, Intel Skylake (from --arch)" in text
    assert "taken to hit L1" in text and "--cache" in text
    details = text_of(shapes, "--by", "loop_details", "--function", "two_paths", "--arch", "SKL")
    assert "Path 1 of 2 ran 3.00 k times" in details and "Path 2 of 2 ran 1.00 k times" in details
    assert "15.00 cycles per iteration" in details


def test_csv_and_sorting(shapes):
    result = shapes.sonde("report", shapes.profile, "--format", "csv", "--by", "loops", "--sort",
                          "flops", "--top", "1")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert (row["function"], row["iterations"], row["flops"]) == ("nested", "70", "210")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_unwinding(work, level):
    report = work.count(work.build("loops/unwinding.cpp", level, "-g"), views="loops,outside_loops")
    test = level == "-O0"  # the header is then the test, which runs once more
    for function, rounds in (("catches", 30), ("lands", 40)):
        loop = loop_in(report, function)
        assert (loop["entries"], loop["iterations"]) == (1, rounds + test)
        (outside,) = report.rows("outside_loops", function=function)
        assert outside["instructions"] < rounds
    assert shapes_of(report, "catches_twice") == []
    narrowed = work.report("--by", "loops", "--function", "catches")
    assert shapes_of(narrowed, "catches") == shapes_of(report, "catches")


def test_join_with_analyses(streams):
    """An array is 256 KiB: it never stays in L1 or L2, and misses L3 only the first time."""
    loop = loop_in(streams.report("--by", "loops", "--machine", "machine.yml"), "sweep")
    assert (loop["entries"], loop["iterations"], loop["flops"]) == (9, 9 * COUNT, 9 * COUNT)
    assert (loop["traffic"], loop["traffic_scaled"]) == ("cache", False)
    assert [loop[f"{level}_bytes"] for level in ("l1", "l2", "l3", "memory")] == [
        n * 8 * COUNT for n in (9, 9, 9, 2)]
    assert (loop["l2_intensity"], loop["memory_intensity"]) == (1 / 8, 9 / 16)
    assert loop["patterns"] == [{"kind": "contiguous", "accesses": 9 * COUNT}]
    assert [(row["name"], row["size"], row["accesses"]) for row in loop["objects"]] == [
        ("first", 8 * COUNT, 5 * COUNT), ("second", 8 * COUNT, 4 * COUNT)]
    assert loop["threads"] == pytest.approx(9 / 5)
    assert [(frame["function"], frame["line"]) for frame in loop["frames"]] == [
        ("add_up", line_of("streams.c", "inner")), ("sweep", line_of("streams.c", "caller"))]


@pytest.mark.parametrize("options, sweeps, threads", [(["--region", "both"], 8, 2),
                                                      (["--thread", "1"], 4, 1)])
def test_filters_scale_the_traffic(streams, options, sweeps, threads):
    loop = loop_in(streams.report("--by", "loops", *options), "sweep")
    assert (loop["entries"], loop["iterations"]) == (sweeps, sweeps * COUNT)
    assert (loop["traffic_scaled"], loop["l2_bytes"]) == (True, sweeps * 8 * COUNT)
    assert loop["threads"] == threads


def test_native_times(streams):
    (streams.path / "times.txt").write_text("0.5 1 both\n")
    report = streams.report("--region-times", "times.txt")
    (region,), loop = report["region_rates"], loop_in(report, "sweep")
    assert region["achieved_flops_per_second"] == 8 * COUNT / 0.5
    assert region["achieved_bytes_per_second"] == report.rows("regions", name="both")[0][
        "bytes_per_second"]
    assert region["predicted_flops_per_second"] == pytest.approx(
        8 * COUNT / region["predicted_seconds"])
    assert 8 / 9 <= region["predicted_seconds"] / loop["predicted_seconds"] < 1.5
    assert loop["timed_region"] == "both"
    assert "region 'both' took 500 ms" in text_of(streams, "--region-times", "times.txt")


def test_reuse_alone_and_no_analysis(work, streams):
    loop = loop_in(work.count(streams.program, options=["--reuse"], views="loops"), "sweep")
    assert (loop["traffic"], loop["l2_bytes"]) == ("reuse", 9 * 8 * COUNT)
    loop = loop_in(work.count(streams.program, views="loops"), "sweep")
    assert (loop["traffic"], loop["l2_bytes"], loop["l1_intensity"]) == (None, None, 1 / 8)
    assert "patterns" not in loop and "objects" not in loop


def test_ranks_run_at_once_and_other_runs_in_turn(work, shapes):
    for variable, threads in (("OMPI_COMM_WORLD_RANK", 2), ("UNRELATED", 1)):
        for rank in "01":
            work.sonde("run", "-q", "-o", f"{rank}.sonde", shapes.path / "shapes",
                       env={variable: rank})
        assert work.sonde("merge", "-o", work.profile, "0.sonde", "1.sonde").returncode == 0
        loop = loop_in(work.report("--by", "loops"), "rotated")
        assert (loop["entries"], loop["iterations"], loop["threads"]) == (2, 2000, threads)


def test_missing_and_changed_files(work):
    source = shutil.copy(PROGRAMS / "loops/shapes.S", work.path / "copy.S")
    program = work.build(source, "-g", "-nostdlib", "-static")
    work.run(program)
    program.unlink()
    options = ["--by", "loop_details", "--function", "rotated"]
    assert "/* line: rotated */" in text_of(work, *options)
    source.write_text("edited\n")
    assert "has changed since the run" in text_of(work, *options)
    source.unlink()
    text = text_of(work, *options)
    assert "cannot be read" in text and "imul rax, rax" in text


def test_trace_without_encodings(work):
    (work.path / "trace.txt").write_text("I  00401000,3\n L 00402000,8\nI  00401003,2\n" * 50)
    assert work.sonde("analyze", "-o", work.profile, "trace.txt").returncode == 0
    assert "loops" not in work.report()
    assert "lacks instructions, or their encodings" in text_of(work)
    result = work.sonde("report", "--by", "loops", work.profile)
    assert result.returncode == 1 and "--binary" in result.stderr


@pytest.mark.long
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3"])
def test_workload_has_its_flops_in_the_inner_loops(work, compiler, level):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    report = work.count(work.build(WORKLOADS / "spmv.c", level, "-g", compiler=compiler),
                        views="loops")
    loops = [row for row in report["loops"] if row["line"] in (14, 15)]
    assert sum(row["flops"] for row in loops) == report["totals"]["flops"]
    assert report["loops"][0] in loops


def test_trace_with_encodings(work, shapes, shapes_report):
    work.run(shapes.path / "shapes", options=["--save-trace", "shapes.trace"])
    analyzed = work.sonde("analyze", "-o", work.profile, "--binary", shapes.path / "shapes",
                          "shapes.trace")
    assert analyzed.returncode == 0, analyzed.stderr
    report = work.report("--by", "loops,prediction")
    for loop in shapes_report["loops"]:
        assert shapes_of(report, loop["function"]) == shapes_of(shapes_report, loop["function"])
    assert "assumed" in report["prediction"]["arch_source"]


def test_ir_has_loops_without_cycles(work):
    if not (SONDE.parent / "sonde-ir").exists():
        pytest.skip("Sonde was built without LLVM")
    built = work.sonde("c++", "-O0", "-g", "-w", PROGRAMS / "loops/unwinding.cpp", "-o", "ir")
    assert built.returncode == 0, built.stderr
    assert work.native("./ir", env={"SONDE_OUTPUT": str(work.profile)}).returncode == 0
    report = work.report()
    for function, rounds in (("catches", 30), ("lands", 40), ("main", 3)):
        loop = loop_in(report, function)
        assert (loop["entries"], loop["iterations"]) == (1, rounds + 1)
        assert (loop["cycles_per_iteration"], loop["bound"], loop["sentence"]) == (None, None, None)
    assert "prediction" not in report and shapes_of(report, "catches_twice") == []
    assert "redict" not in text_of(work, "--by", "verdicts,loops,loop_details,outside_loops")
