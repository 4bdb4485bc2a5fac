"""Counts go to the right module, function, line and thread."""
import re
from collections import Counter

import pytest

from harness import PROGRAMS

SOURCE = PROGRAMS / "symbols" / "inlined.c"
TIMES = 50
FLOPS = 3 * (TIMES + 1)


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return 1 + next(at for at, line in enumerate(lines) if f"/* {comment} */" in line)


def assert_named_and_placed(work, program):
    report = work.count(program, TIMES, views="functions,lines")
    row = report.function("compute")
    assert [row[key] for key in ("module", "file", "line", "calls", "flops")] == [
        str(program), str(SOURCE), line_of("defines compute"), 3, FLOPS]
    lines = [(row["line"], row["flops"], [(at["function"], at["line"]) for at in row["inlined"]])
             for row in report.rows("lines", function="compute") if row["flops"]]
    assert sorted(lines) == [
        (line_of("multiplies"), 3 * TIMES,
         [("square", line_of("calls square")), ("square_often", line_of("calls square_often"))]),
        (line_of("adds"), 3, [])]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"), ("gcc", "-O2"), ("gcc", "-O2 -no-pie"), ("gcc", "-O2 -static"),
    ("gcc", "-O2 -static-pie"), ("gcc", "-O2 -gdwarf-4 -gz"), ("clang", "-O2")])
def test_names_lines_and_inlining(work, compiler, flags):
    assert_named_and_placed(work, work.build(SOURCE, "-g", *flags.split(), compiler=compiler))


def test_separate_debug_file(work):
    program = work.build(SOURCE, "-g", "-O2")
    work.native("objcopy", "--only-keep-debug", program, "inlined.debug", check=True)
    work.native("objcopy", "--strip-all", "--add-gnu-debuglink=inlined.debug", program, check=True)
    assert_named_and_placed(work, program)


def test_debug_package_of_libc(work):
    report = work.count(work.build(SOURCE), TIMES, options=["--all-lines"], views="functions")
    row = report.function("__libc_start_call_main")
    assert (row["calls"], row["file"].split("/")[-1]) == (1, "libc_start_call_main.h")


@pytest.mark.parametrize("flags", ["-pie", "-static"])
def test_stripped_program_gives_addresses(work, flags):
    program = work.build(SOURCE, "-O2", flags)
    address = int(re.search(r"(\w+) T compute", work.native("nm", program).stdout)[1], 16)
    work.native("strip", program, check=True)
    report = work.count(program, TIMES, views="functions,modules")
    row = report.function(f"inlined+{address:#x}")
    assert (row["calls"], row["flops"], row["file"]) == (3, FLOPS, None)
    (module,) = report.rows("modules", module=str(program))
    assert (module["has_names"], module["has_lines"]) == (False, False)
    assert module["build_id"] in work.native("readelf", "-n", program).stdout


@pytest.mark.parametrize("flags, stub_calls", [
    ("-Wl,-z,lazy", [7]), ("-Wl,-z,now", [7]), ("-fcf-protection -Wl,-z,ibtplt,-z,lazy", [7]),
    ("-fno-plt", [])])
def test_calls_into_a_library(work, flags, stub_calls):
    library = work.build("symbols/plugin.c", "-shared", "-fPIC", output="plugin.so")
    program = work.build("symbols/plugin_user.c", library, *flags.split())
    report = work.count(program, views="functions")
    row = report.function("plugin_add")
    assert (row["module"], row["calls"], row["flops"]) == (str(library), 7, 70)
    assert [row["calls"] for row in report.rows("functions", name="plugin_add@plt")] == stub_calls


def test_libraries_that_were_unloaded_and_deleted(work):
    libraries = [work.build("symbols/plugin.c", "-g", "-shared", "-fPIC", level, output=name)
                 for level, name in (("-O0", "first.so"), ("-O2", "second.so"))]
    report = work.count(work.build("symbols/plugin_host.c"), *libraries, views="functions")
    assert {row["module"]: (row["calls"], row["flops"], row["line"])
            for row in report.rows("functions", name="plugin_add")} == {
        str(libraries[0]): (1, 100, 3), str(libraries[1]): (1, 200, 3)}


def test_threads_are_counted_apart(work):
    report = work.count(work.build("symbols/threads.c", "-O2", "-pthread"), views="threads")
    threads = report["threads"]
    assert sorted(row["flops"] for row in threads) == [100000 * n for n in range(5)]
    assert len({row["tid"] for row in threads}) == 5
    assert (threads[0]["tid"], threads[0]["flops"]) == (threads[0]["pid"], 0)


def test_every_breakdown_adds_up(work):
    report = work.count(work.build("symbols/threads.c", "-g", "-O2", "-pthread"))
    totals = report["totals"]
    for view in ("modules", "functions", "lines", "blocks", "mix", "threads", "processes"):
        sums = Counter()
        for row in report[view]:
            sums.update({key: row[key] for key in row if key in totals})
        assert {key: sums[key] for key in totals} == totals, view
    assert sum(row["count"] for row in report["feeds"]) == totals["instructions"]

    widths, types = r"\d+bit|other_width", "integer|fp|vector|other_type"
    groups = [(whole, parts) for whole in ("loads", "stores", "bytes_loaded", "bytes_stored")
              for parts in (widths, types)]
    groups += [("flops", "half|bfloat16|single|double|extended"), ("flops", r"scalar|\d+bit|tile")]
    for whole, parts in groups:
        assert totals[whole] == sum(
            totals[key] for key in totals if re.fullmatch(f"{whole}_({parts})", key)), parts


def test_function_split_by_the_compiler_is_called_once(work):
    program = work.build("symbols/split.c", "-O2")
    assert "split.part.0" in work.native("nm", program).stdout
    assert work.count(program, views="functions").function("split")["calls"] == 100
