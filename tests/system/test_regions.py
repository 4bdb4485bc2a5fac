"""Regions, counting on and off, and include and exclude lists, under `sonde run`."""
import os
import signal

import pytest

from harness import ROOT, Workspace

PASSIVE = {**os.environ, "OMP_WAIT_POLICY": "passive"}
# functions.cpp runs everything twice.
ALL_FLOPS = 2 * (10 + 400 + 3000 + 10000 + 300000 + 7 + 5 + 6 + 8)


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("script")).build("regions/script.c", "-O2", "-fopenmp")


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("functions")).build("regions/functions.cpp", "-O2")


def regions_of(report):
    """Maps each name to its entries, its inclusive flops and its exclusive flops."""
    return {row["name"]: (row["entries"], row["flops"], row["exclusive"]["flops"])
            for row in report["regions"] if row["name"] is not None}


def obey(work, script, words, options=""):
    return work.count(script, *words.split(), options=options.split(), env=PASSIVE,
                      views="regions,region_paths,processes")


@pytest.mark.parametrize("words, total, regions", [
    ("1 +a 20 +b 300 -b 4000 -a 50000", 54321, {"a": (1, 4320, 4020), "b": (1, 300, 300)}),
    ("+a 1 -a 20 +a 300 -a", 321, {"a": (2, 301, 301)}),
    ("+a 1 +a 20 -a 300 -a 4000", 4321, {"a": (1, 321, 321)}),
    ("+a 1 +b 20 -a 300 -b 4000", 4321, {"a": (1, 21, 1), "b": (1, 320, 320)}),
    ("1 +a 20", 21, {"a": (1, 20, 20)}),
    ("team +a team -a team", 9000, {"a": (1, 3000, 3000)}),
    ("+a 1 off 20 +b 300 on 4000 -b -a", 4001, {"a": (1, 4001, 1), "b": (1, 4000, 4000)}),
    ("off off 1 on 20 on 300", 320, {}),
    ("+a 1 fork 20 -a 300", 641, {"a": (1, 41, 41)}),
    ("1 fork +a 20 -a", 41, {"a": (2, 40, 40)}),
    ("off 1 fork 20 on 300", 600, {}),
    ("+a 1 exec 20 +b 300 -b", 321, {"a": (1, 321, 21), "b": (1, 300, 300)}),
    ("1 off 20 exec 300 on 4000", 4001, {}),
], ids=["nested", "twice", "recursive", "overlapping", "left open", "workers", "off",
        "off does not nest", "fork inside", "fork before", "fork while off", "exec inside",
        "exec while off"])
def test_markers(work, script, words, total, regions):
    report = obey(work, script, words)
    assert (report["totals"]["flops"], regions_of(report)) == (total, regions)


def test_every_worker_opens_the_region(work, script):
    entries, inclusive, _ = regions_of(obey(work, script, "1 marking-team 20"))["team"]
    assert inclusive == 3000 and 1 <= entries <= 3


def test_paths(work, script):
    report = obey(work, script, "+a +c 1 -c -a +b +c 20 -c +c 300 -c -b")
    names = {row["id"]: row["name"] for row in report["region_paths"]}
    assert {names[row["parent"]]: (row["entries"], row["flops"])
            for row in report.rows("region_paths", name="c")} == {"a": (1, 1), "b": (2, 320)}
    assert work.report("--by", "totals", "--region", "b")["totals"]["flops"] == 320


def test_many_regions_and_a_long_name(work, script):
    words = " ".join(f"+r{n} {n} -r{n}" for n in range(500)) + f" +{'x' * 300} 7"
    assert regions_of(obey(work, script, words)) == {
        "x" * 255: (1, 7, 7), **{f"r{n}": (1, n, n) for n in range(500)}}


def test_unmatched_end_is_noted(work, script):
    report = obey(work, script, "-a 1 +a 20 -a")
    assert regions_of(report) == {"a": (1, 20, 20)}
    assert any('"a" was ended' in note for note in report["notes"])


def test_crash_inside_a_region(work, script):
    assert work.compare(script, "1", "+a", "20", "crash").returncode == -signal.SIGILL
    assert regions_of(work.report("--by", "regions")) == {"a": (1, 20, 20)}


@pytest.mark.parametrize("options, flops", [
    ("--region a", 320), ("--region b", 300), ("--region b,c", 4300), ("--region [bc]", 4300),
    ("--region b --region c", 4300), ("--counting-off", 4000), ("--counting-off --region a", 0)])
def test_options_that_select(work, script, options, flops):
    words = "1 +a 20 +b 300 -b -a on +c 4000 -c"
    whole = obey(work, script, words, "--no-aslr")["totals"]["instructions"]
    report = obey(work, script, words, f"--no-aslr {options}")
    assert report["totals"]["flops"] == flops
    assert report["totals"]["instructions"] + report["instructions_left_out"] == whole


def test_fortran_module(work):
    module = work.build(ROOT / "include" / "sonde" / "region.f90", "-c", output="region.o")
    program = work.build("regions/solver.f90", "-fopenmp", module)
    report = work.count(program, views="regions", env=PASSIVE)
    assert (report["totals"]["flops"], regions_of(report)) == (
        321, {"outer": (1, 320, 20), "inner": (1, 300, 300)})


def test_native_times(work, script):
    words = "+a 1000 -a +a 3000 -a"
    work.native(script, *words.split(), env={"SONDE_REGION_LOG": "times"}, check=True)
    (line,) = [line for line in (work.path / "times").read_text().splitlines() if line[0] != "#"]
    seconds = float(line.split()[0])
    obey(work, script, words)
    (row,) = work.report("--by", "regions", "--region-times", "times").rows("regions", name="a")
    assert [row["native_entries"], row["native_seconds"], row["flops_per_second"]] == (
        pytest.approx([2, seconds, 4000 / seconds]))


@pytest.mark.parametrize("name, flops, calls", [
    ("returns", 10, {"returns": 1, "add": 1}),
    ("recurses", 400, {"recurses": 4, "add": 4}),
    ("tail_calls", 3000, {"tail_calls": 1, "tail_called": 1, "add": 2}),
    ("tail_called", 1000, {"tail_called": 1, "add": 1}),
    ("jumps_out", 10000, {"jumps_out": 1, "add": 1}),
    ("throws", 100000, {"throws": 1, "add": 1}),
    ("catches", 300000, {"catches": 1, "throws": 1, "add": 2}),
    ("is_interrupted", 7, {"is_interrupted": 1, "handle(int)": 0, "add": 2}),
    ("ends_thread", 5, {"ends_thread": 1, "add": 1}),
    ("scale", 6, {"shapes::scale<int, double>(int, double)": 1, "add": 1}),
])
def test_function_as_region(work, functions, name, flops, calls):
    report = work.count(functions, options=["--region-function", name], views="functions,regions")
    assert regions_of(report) == {name: (2, 2 * flops, 2 * flops)}
    assert report["totals"]["flops"] == 2 * flops
    rows = [row for row in report.rows("functions", module=str(functions))
            if row["symbol"] and "plt" not in row["name"]]
    if name == "ends_thread":  # its creator may still be on the way to pthread_join
        rows = [row for row in rows if not row["name"].startswith("run_each")]
    assert {row["name"]: row["calls"] for row in rows} == {key: 2 * calls[key] for key in calls}


def test_region_holds_just_the_function_and_its_callees(work, functions):
    whole = work.count(functions, views="functions").function("recurses")
    report = work.count(functions, options=["--region-function", "recurses"], views="functions")
    assert report.function("recurses") == whole
    assert {row["name"] for row in report["functions"]} == {"recurses", "add"}


@pytest.mark.parametrize("name, words, entries, flops", [
    ("add_in_team", "1 team 20 team", 2, 6000), ("main", "1 fork 20 team", 1, 6041)])
def test_function_region_holds_workers_and_children(work, script, name, words, entries, flops):
    report = obey(work, script, words, f"--region-function {name}")
    assert regions_of(report) == {name: (entries, flops, flops)}


def test_library_function_as_region(work, functions):
    """strspn is chosen at run time, by a resolver."""
    report = work.count(functions, options=["--region-function", "strspn"], views="regions")
    assert regions_of(report) == {"strspn": (2, 0, 0)}


@pytest.mark.parametrize("wildcard, name, flops", [
    ("tail_*", "tail_called", 2000), ("strsp[n]", "strspn", 0)])
def test_function_that_two_patterns_name(work, functions, wildcard, name, flops):
    report = work.count(functions, options=["--mark-function", wildcard, "--region-function", name],
                        views="regions")
    assert regions_of(report) == {wildcard: (2, flops, 0), name: (2, flops, flops)}


def test_marking_changes_no_count(work, functions):
    def own_rows(*options):
        report = work.count(functions, options=options, views="functions,regions")
        return report, report.rows("functions", module=str(functions))

    report, rows = own_rows("--mark-function", "tail_calls,tail_called,catches,throws,add")
    assert rows == own_rows()[1]
    assert regions_of(report) == {
        "tail_calls": (2, 6000, 0), "tail_called": (2, 2000, 0), "catches": (2, 600000, 0),
        "throws": (2, 200000, 0), "add": (2 * 22, ALL_FLOPS, ALL_FLOPS)}


def names_counted(work, functions, *options):
    report = work.count(functions, options=options, views="functions")
    assert report["instructions_left_out"] > 0
    return {row["name"] for row in report["functions"]}


def test_function_lists(work, functions):
    assert names_counted(work, functions, "--include-function", "tail_*,returns",
                         "--exclude-function", "tail_called") == {"tail_calls", "returns"}
    assert work.report("--by", "functions").function("returns")["calls"] == 2
    assert "add" not in names_counted(work, functions, "--exclude-function", "add")


@pytest.mark.parametrize("options, has_program, has_libc", [
    ("--include-module functions", True, False), ("--include-module libc", False, True),
    ("--exclude-module libc.so.6", True, False), ("--exclude-module */functions", False, True),
    ("--include-module libc.so --include-function add", True, True)])
def test_module_lists(work, functions, options, has_program, has_libc):
    names = names_counted(work, functions, *options.split())
    assert ("add" in names, "raise" in names) == (has_program, has_libc)


@pytest.mark.parametrize("content", [
    b"add\nshapes::scale<int, double>\n",
    b"\xef\xbb\xbf# hot ones\r\n\r\n  add \r\nshapes::scale<int, double>",
    b'"add";\r"shapes::scale<int, double>";\r',
    b"add, shapes::scale<int, double>  # a comment, to the end of the line\n",
], ids=["plain", "windows", "spreadsheet", "one line"])
def test_list_in_a_file(work, functions, content):
    (work.path / "list").write_bytes(content)
    assert names_counted(work, functions, "--include-function", "@list") == {
        "add", "shapes::scale<int, double>(int, double)"}
    assert not any("matches no" in note for note in work.report("--by", "totals")["notes"])


@pytest.mark.parametrize("option", [
    "--region", "--region-function", "--mark-function", "--include-function",
    "--exclude-function", "--include-module", "--exclude-module"])
def test_name_that_matches_nothing_is_reported(work, script, option):
    result = work.sonde("run", "-o", work.profile, option, "mistyped", script)
    assert result.returncode == 0 and '"mistyped" matches no' in result.stderr
    assert any('"mistyped"' in note for note in work.report("--by", "totals")["notes"])


@pytest.fixture(scope="module")
def interplay(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("interplay")).build(
        "regions/interplay.c", "-O1", "-pthread")


def test_threads_that_race_into_a_function_region_keep_its_calls(work, interplay):
    report = work.count(interplay, "threads", options=["--mark-function", "add_up"],
                        views="functions")
    assert (report.function("add_up")["calls"], report.function("add_up")["flops"]) == (
        4 * 5000, 4 * 5000 * 10)


def test_all_features_in_one_run(work, interplay):
    report = work.count(interplay, "everything", 100, options=["--mark-function", "on_fault"],
                        views="functions,regions")
    assert regions_of(report) == {"all": (1, 1, 0), "on_fault": (1, 1, 1)}
    assert report.function("on_fault")["calls"] == 0


def test_interrupted_wait_leaves_earlier_work_outside(work, interplay):
    report = work.count(interplay, "interrupted_wait", views="functions,regions")
    assert report.function("waiter")["flops"] == 1
    assert regions_of(report) == {"later": (1, 0, 0)}


def test_too_many_open_regions_are_ignored_with_a_note(work, script):
    report = obey(work, script, " ".join(f"+r{number}" for number in range(257)) + " 5")
    assert (len(regions_of(report)), regions_of(report)["r255"]) == (256, (1, 5, 5))
    assert any('"r256"' in note for note in report["notes"])
