"""--format callgrind, as Valgrind's callgrind_annotate reads it."""
import collections
import os
import re

import pytest

from harness import PROGRAMS, Workspace

SOURCE = PROGRAMS / "callgrind" / "calls.c"
HEADER = SOURCE.with_name("spin.h")
EVENTS = {"Ir": "instructions", "Flops": "flops", "Loads": "loads", "Stores": "stores",
          "BytesLoaded": "bytes_loaded", "BytesStored": "bytes_stored"}
# From the source: each function's flops with those of its callees.
INCLUSIVE_FLOPS = {"work": 1030, "light": 30, "heavy": 1000, "ping": 11, "pong": 10, "descend": 9,
                   "on_signal": 7, "in_thread": 500, "main": 1030 + 11 + 9 + 7}


def profiled(folder, *options):
    work = Workspace(folder)
    assert work.run(work.build(SOURCE, "-O2", "-g"), options=options).returncode == 0
    return work


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    return profiled(tmp_path_factory.mktemp("counted"))


@pytest.fixture(scope="module")
def with_paths(tmp_path_factory):
    return profiled(tmp_path_factory.mktemp("paths"), "--call-paths", "--cache")


def annotate(work, event, *options, filters=()):
    exported = work.sonde("report", "--format", "callgrind", "-o", "out", *filters, work.profile)
    assert exported.returncode == 0, exported.stderr
    result = work.native("callgrind_annotate", "--threshold=100", "--show-percs=no", "--auto=no",
                         f"--show={event}", "--sort=Ir", *options, "out")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def number(text):
    return int(text.replace(",", "").replace(".", "0"))


def total(text):
    return number(re.search(r"^ *([\d,]+) +PROGRAM TOTALS$", text, re.M)[1])


def functions(text):
    """By file and name. callgrind_annotate has a row for each file that a function has lines in."""
    rows = re.findall(r"^ *([\d,.]+) +(/\S*?|\?\?\?):(.*?)(?: \[[^[]*\])?$", text, re.M)
    return {(file, name): number(cost) for cost, file, name in rows}


def by_name(pairs):
    sums = collections.Counter()
    for name, cost in pairs:
        sums[name] += cost
    return +sums


def callers(text):
    """For each function's name, its callers with their calls and costs."""
    result = collections.defaultdict(dict)
    for block in text.split("\n\n"):
        callee = re.search(r"\*  \S*?:(\S+)", block)
        for cost, name, calls in re.findall(r"([\d,]+) +< \S*?:(.*) \(([\d,]+)x\)", block):
            result[callee[1]][name] = (number(calls), number(cost))
    return result


@pytest.mark.parametrize("event", EVENTS)
def test_totals_and_functions_are_the_reports(counted, event):
    report, text = counted.report("--by", "functions"), annotate(counted, event)
    assert total(text) == report["totals"][EVENTS[event]]
    assert by_name((name, cost) for (_, name), cost in functions(text).items()) == by_name(
        (row["name"], row[EVENTS[event]]) for row in report["functions"])


def test_lines_and_inlined_files(counted):
    text = annotate(counted, "Flops", "--auto=yes")
    assert total(text) == 1557
    assert functions(text)[str(HEADER), "work"] == 1030
    assert functions(text)[str(SOURCE), "work"] == 0
    flops = [number(cost) for cost in re.findall(r"^ *([\d,]+) +sink \+= 1.0;$", text, re.M)]
    assert sorted(flops) == [5, 6, 9, 1030 + 7 + 500]  # pong, ping, descend and spin
    assert re.search(r"work\(10\);\n.*=> \S*:work \(3x\)", text)
    assert re.search(r":work \[\S*/calls\]", text) and re.search(r":raise \[\S*libc", text)


def test_calls_are_counted_exactly(counted):
    found = callers(annotate(counted, "Flops", "--tree=caller"))
    counts = {name: {caller: calls for caller, (calls, _) in found[name].items()}
              for name in ("work", "ping", "pong", "descend")}
    assert counts == {"work": {"light": 3, "heavy": 1}, "ping": {"main": 1, "pong": 5},
                      "pong": {"ping": 5}, "descend": {"main": 1, "descend": 8}}


def test_call_paths_make_inclusive_costs_exact(with_paths):
    text = annotate(with_paths, "Flops", "--inclusive=yes")
    assert "Inclusive costs: exact" in text
    found = functions(text)
    assert {name: found[str(SOURCE), name] for name in INCLUSIVE_FLOPS} == INCLUSIVE_FLOPS
    assert callers(annotate(with_paths, "Flops", "--tree=caller"))["work"] == {
        "light": (3, 30), "heavy": (1, 1000)}


def test_every_inclusive_cost_is_that_of_the_call_paths(with_paths):
    rows = with_paths.report("--by", "call_paths_functions")["call_paths"]["functions"]
    names = collections.Counter(row["function"] for row in rows)
    found = functions(annotate(with_paths, "Ir", "--inclusive=yes"))
    expected = {row["function"]: row["inclusive_instructions"] for row in rows
                if names[row["function"]] == 1}
    assert len(expected) > 100
    assert {name: max(cost for (_, other), cost in found.items() if other == name)
            for name in expected} == expected


def test_without_call_paths_they_are_estimates_and_say_so(counted):
    text = annotate(counted, "Flops", "--inclusive=yes")
    assert "Inclusive costs: estimates" in text
    found = {name: cost for (file, name), cost in functions(text).items() if file == str(SOURCE)}
    assert (found["work"], found["light"], found["heavy"]) == (1030, 1030 * 3 // 4, 258)
    assert (found["ping"], found["pong"], found["descend"]) == (11, 5, 9)


def test_estimates_lie_between_own_cost_and_total(counted):
    own, text = functions(annotate(counted, "Ir")), annotate(counted, "Ir", "--inclusive=yes")
    assert all(own.get(key, 0) <= cost <= total(text) for key, cost in functions(text).items())


def test_cache_misses(with_paths, counted):
    cache = with_paths.report("--by", "cache")["cache"]
    for level in cache["levels"]:
        text = annotate(with_paths, f"L{level['level']}Misses")
        assert total(text) == level["misses"] > 0
        assert by_name((name, cost) for (_, name), cost in functions(text).items()) == by_name(
            (row["function"], row[f"l{level['level']}_misses"]) for row in cache["functions"])
    assert "Misses" not in annotate(counted, "Ir")


def test_filters_apply_and_call_paths_then_no_longer_fit(with_paths):
    filters = ("--function", "work", "--function", "light")
    text = annotate(with_paths, "Flops", "--tree=caller", filters=filters)
    assert total(text) == 1030
    assert "Only: --function work --function light" in text and "costs: estimates" in text
    assert callers(text)["work"] == {"light": (3, 772), "(unknown callers)": (1, 258)}


def test_the_head_of_a_split_function_makes_no_recursive_call(work):
    program = work.build("callgrind/split.S", "-nostdlib", "-static")
    assert work.count(program).function("walk")["calls"] == 4
    found = callers(annotate(work, "Ir", "--tree=caller"))["walk"]
    assert {caller: calls for caller, (calls, _) in found.items()} == {"_start": 1, "walk": 3}


@pytest.mark.parametrize("name, shown", [
    (b"a\nfn=(1) b\n5 99999", r"a\x0afn=(1) b\x0a5 99999"), (b"(1)", "(1)"), (b"(2) x", "(2) x"),
    (b" ", r"\x20"), (b"\xff\x1b(2J\r", r"\xff\x1b(2J\x0d")])
def test_hostile_names_stay_names(counted, work, name, shown):
    """The name is that of a function, of the program and of its argument."""
    name = os.fsdecode(name)
    renamed = work.native("objcopy", "--strip-debug", "--redefine-sym", f"descend={name}",
                          counted.path / "calls", f"./{name}")
    assert renamed.returncode == 0, renamed.stderr
    assert work.run(f"./{name}", name).returncode == 0
    text = annotate(work, "Flops")
    assert total(text) == 1557
    assert functions(text)["???", shown] == 9
