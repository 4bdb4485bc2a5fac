"""sonde diff, on a program whose flops are known: see programs/diff/sums.c."""
import csv
import io
import json

import pytest

from harness import PROGRAMS, Workspace

SOURCE = (PROGRAMS / "diff" / "sums.c").read_text()
FLAGS = ("-O1", "-g", "-fno-inline")
EDIT = "    /* a later edit goes here */\n"
THIRD_LOOP = "    for (long i = 0; i < 700; i++)\n        value = value * 3;\n"


def profile(work, name, *arguments, source=SOURCE, flags=FLAGS, program="sums"):
    (work.path / "sums.c").write_text(source)
    built = work.build(work.path / "sums.c", *flags, output=program)
    work.profile = work.path / name
    work.run(built, *arguments)
    return work.profile


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """From a to b, first() grows by 100 flops: 10% of its own, and 2% of the total of 5,000."""
    work = Workspace(tmp_path_factory.mktemp("diff"))
    profile(work, "a", 1000, 2000)
    profile(work, "b", 1100, 2000)
    profile(work, "failed", 10, 20, "exit with 1")
    return work


def compared(work, *arguments):
    result = work.sonde("diff", "--format", "json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def sides(row, key):
    return tuple(row[side] and row[side][key] for side in "ab")


def loops_of(difference, function):
    rows = [row for row in difference["loops"] if row["function"] == function]
    return sorted((sides(row, "flops") for row in rows), key=str)


def test_totals_functions_and_loops(shared):
    difference = compared(shared, "--sort", "flops", "a", "b")
    assert sides(difference["totals"], "flops") == (5000, 5100)
    function, loop = difference["functions"][0], difference["loops"][0]
    assert (function["name"], sides(function, "flops"), sides(function, "calls")) == (
        "first", (1000, 1100), (1, 1))
    assert (loop["function"], sides(loop, "iterations"), sides(loop, "line")) == (
        "first", (1000, 1100), (8, 8))
    assert loops_of(difference, "second") == [(4000, 4000)]
    assert difference["notes"] == ["The programs had different arguments."]
    for side in "ab":
        summed = sum(row[side]["instructions"] for row in difference["functions"] if row[side])
        assert summed == shared.report(profile=side)["totals"]["instructions"]


def test_text_shows_only_what_changed(shared):
    text = shared.sonde("diff", "--module", "sums", "--sort", "flops", "a", "b").stdout
    lines = [line.split() for line in text.splitlines()]
    assert ["flops", "5,000", "5,100", "+100", "+2.0%"] in lines
    assert any("+10.0%" in line and line[-2:] == ["sums.c:8", "first"] for line in lines)
    assert "second" not in text


def test_csv(shared):
    result = shared.sonde("diff", "--format", "csv", "a", "b")
    table = csv.DictReader(io.StringIO(result.stdout))
    rows = {(row["scope"], row["function"]): row for row in table}
    assert (rows["total", ""]["a_flops"], rows["total", ""]["b_flops"]) == ("5000", "5100")
    assert (rows["loop", "first"]["b_iterations"], rows["loop", "first"]["b_calls"]) == ("1100", "")
    assert "different arguments" in result.stderr


@pytest.mark.parametrize("arguments, status", [
    ("a b", 0),
    ("--threshold flops=2% a b", 0),
    ("--threshold flops=1.999% a b", 3),
    ("--threshold flops=100 a b", 0),
    ("--threshold flops=99 a b", 3),
    ("--threshold flops_double=99 a b", 3),
    ("--threshold flops_single=0 a b", 0),
    ("--threshold 0 a b", 3),
    ("--threshold 0 --either-way a a", 0),
    ("--threshold flops=0 b a", 0),
    ("--threshold flops=0 --either-way b a", 3),
    ("--threshold flops=0 --function second a b", 0),
    ("--function-threshold flops=10% a b", 0),
    ("--function-threshold flops=9.9% a b", 3),
    ("--function-threshold flops=5% --ignore-below 2% a b", 0),
    ("--function-threshold flops=5% --ignore-below 1.9% a b", 3),
    ("--function-threshold calls=0 --module sums a b", 0),
    ("--loop-threshold iterations=100 a b", 0),
    ("--loop-threshold iterations=99 a b", 3),
    ("--threshold flops=50% --loop-threshold flops=5% a b", 3),
    ("--threshold 1% failed failed", 0),
    ("a failed", 0),
])
def test_exit_status(shared, arguments, status):
    result = shared.sonde("diff", *arguments.split())
    assert result.returncode == status, result.stderr
    assert ("past the threshold" in result.stderr) == (status == 3)


def test_a_breach_is_named_and_the_output_is_still_written(shared, tmp_path):
    result = shared.sonde("diff", "--loop-threshold", "flops=5%", "--format", "json",
                          "-o", tmp_path / "out", "a", "b")
    text = ("flops of the loop at line 8 of first went from 1,000 to 1,100 (+10.0%), "
            "past the threshold of 5%")
    assert (result.returncode, result.stderr) == (3, f"sonde: {text}\n")
    (breach,) = json.loads((tmp_path / "out").read_text())["breaches"]
    assert (breach["scope"], breach["counter"], breach["text"]) == ("loop", "flops", text)


@pytest.mark.parametrize("arguments, status, message", [
    ("a", 2, "needs two profiles"),
    ("a b a", 2, "not also 'a'"),
    ("a missing", 1, "missing"),
    ("a sums.c", 1, "sums.c"),
    ("-o b a b", 2, "b"),
    ("--threshold flps=1% a b", 2, "no counter 'flps'"),
    ("--threshold 1,5% a b", 2, "not '1,5%'"),
    ("--threshold=-1% a b", 2, "not '-1%'"),
    ("--threshold nan% a b", 2, "not 'nan%'"),
    ("--threshold 2.5 a b", 2, "not '2.5'"),
    ("--threshold calls=1 a b", 2, "only functions have calls"),
    ("--format html a b", 2, "text, json or csv"),
    ("--function nothing a b", 1, "nothing"),
    ("--threshold 1% a failed", 1, "did not exit with 0"),
])
def test_bad_input(shared, arguments, status, message):
    result = shared.sonde("diff", *arguments.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_loops_are_followed_through_edits(work):
    before = profile(work, "a", 1000, 2000)
    moved = "\n\n\n" + SOURCE.replace("first(long count)\n{\n", "first(long count)\n{\n\n")
    after = profile(work, "b", 1000, 2000, source=moved.replace(EDIT, THIRD_LOOP), program="other")
    difference = compared(work, before, after)
    assert loops_of(difference, "first") == [(1000, 1000)]
    assert loops_of(difference, "second") == [(4000, 4000), (None, 700)]
    assert difference["notes"] == []


def test_loops_without_lines_pair_up_in_order(work):
    before = profile(work, "a", 1000, 2000, flags=("-O0",))
    after = profile(work, "b", 1000, 2500, flags=("-O1", "-fno-inline"))
    assert loops_of(compared(work, before, after), "second") == [(4000, 5000)]


def test_static_functions_of_one_name_stay_apart(work):
    for name, flops in (("one", 1), ("two", 2)):
        (work.path / f"{name}.c").write_text(
            f"static double step(double x) {{ return x{' * x' * flops}; }}\n"
            f"double {name}(double x) {{ return step(x); }}\n")
    (work.path / "main.c").write_text(
        "double one(double), two(double);\n"
        "int main(int argc, char **argv) { one(1); while (argc--) two(1); }\n")
    program = work.build(work.path / "main.c", "-g", "one.c", "two.c")
    for name, arguments in (("a", ()), ("b", (1, 2))):
        work.profile = work.path / name
        work.run(program, *arguments)
    rows = [row for row in compared(work, "a", "b")["functions"] if row["name"] == "step"]
    assert sorted(sides(row, "flops") for row in rows) == [(1, 1), (2, 6)]


def test_different_programs_are_noted(work):
    work.profile = work.path / "other"
    work.run("true")
    mine = profile(work, "a", 1000000, 0)
    assert "different programs" in " ".join(compared(work, "other", mine)["notes"])


def test_a_trace_without_code_gives_what_it_can(shared, work):
    (work.path / "trace").write_text("I  00401000,4\n L 00602000,8\nI  00401004,4\n")
    assert work.sonde("analyze", "-q", "-o", "traced", "trace").returncode == 0
    difference = compared(work, "traced", shared.path / "a")
    assert difference["totals"]["a"]["loads"] == 1
    assert "flops" not in difference["totals"]["a"] and "loops" not in difference
    result = work.sonde("diff", "--threshold", "flops=1%", "traced", shared.path / "a")
    assert result.returncode == 1 and "did not tell" in result.stderr
