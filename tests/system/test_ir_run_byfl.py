"""Programs in Byfl mode: their functions, their variables and where their output goes."""
import os
import re
import subprocess

import pytest

from harness import TIMEOUT
from ir_runs import launch, needs_llvm, shared_program

pytestmark = needs_llvm
classic = shared_program("classic.c", "-bf-every-bb", "-bf-data-structs", driver="bf-clang")
simple = shared_program("classic.c", driver="bf-clang")


def run(work, *command, **variables):
    (work.path / "tmp").mkdir(exist_ok=True)
    result = launch(work, *command, variables={
        "SONDE_OUTPUT": None, "SONDE_OPTIONS": None, "BF_BINOUT": "out.byfl", "LC_ALL": "C",
        "TMPDIR": work.path / "tmp", **variables})
    (work.path / "tmp").rmdir()
    return result


def files(work):
    return sorted(path.name for path in work.path.iterdir())


def flops(text):
    return {tag: int(number)
            for tag, number in re.findall(r"BYFL_SUMMARY(?:\((.*)\))?: +(\d+) flops\n", text)}


def test_the_summary_follows_the_programs_own_output_once(work, classic):
    result = run(work, classic)
    assert (result.returncode, result.stderr, files(work)) == (0, "", ["out.byfl"])
    first, second, *rest = result.stdout.splitlines()
    assert first == "BYFL_INFO: Byfl command line: -bf-every-bb -bf-data-structs"
    assert second.startswith("own output")
    assert rest[-1] == "BYFL_INFO: More detailed counter data was written to out.byfl"
    assert flops(result.stdout) == {"early": 1, "": 301}
    tables = (work.path / "out.byfl").read_bytes()
    assert tables.startswith(b"BYFLBIN") and b"my data" in tables


def test_a_categorizer_needs_every_bb(work, simple):
    assert re.search("BYFL_WARNING: .*-bf-every-bb", run(work, simple).stdout)


def test_a_crash_still_gives_the_summary(work, simple):
    result = run(work, simple, "crash")
    assert result.returncode < 0 and flops(result.stdout) == {"": 301}


def test_the_default_name_no_file_and_a_profile(work, simple):
    os.symlink(simple, work.path / "$(touch x)")
    assert run(work, "./$(touch x)", BF_BINOUT=None).returncode == 0
    assert run(work, simple, BF_BINOUT="").returncode == 0
    assert files(work) == ["$(touch x)", "$(touch x).byfl"]
    run(work, simple, SONDE_OUTPUT=work.profile)
    assert work.report()["totals"]["flops"] == 301


def test_variables_are_expanded(work, simple):
    result = run(work, simple, RANK=7, BF_BINOUT="r$RANK$$.byfl", BF_PREFIX="'Rank '${RANK}' '")
    (pid,) = re.findall(r"own output of (\d+)", result.stdout)
    assert files(work) == [f"r7{pid}.byfl"] and "\nRank 7 BYFL_SUMMARY: " in result.stdout
    assert "Rank 7 BYFL_INFO" not in result.stdout and "Rank 7 BYFL_WARNING" not in result.stdout
    result = run(work, simple, RANK=7, BF_PREFIX="./text.$RANK")
    assert "BYFL" not in result.stdout
    assert flops((work.path / "text.7").read_text()) == {"": 301}


@pytest.mark.parametrize("variables, message", [
    ({"BF_BINOUT": "$(touch x)"}, "commands are never run"),
    ({"BF_PREFIX": "`touch x`"}, "commands are never run"),
    ({"BF_PREFIX": "'open"}, "syntax error"),
    ({"BF_BINOUT": "/nowhere/x"}, "/nowhere/x"),
    ({"BF_PREFIX": "/nowhere/y"}, "/nowhere/y")])
def test_failures_exit_with_1(work, simple, variables, message):
    result = run(work, simple, **variables)
    assert (result.returncode, result.stdout, files(work)) == (1, "", [])
    assert message in result.stderr


def test_the_tables_can_go_to_a_fifo(work, simple):
    os.mkfifo(work.path / "out.byfl")
    with subprocess.Popen(["cat", work.path / "out.byfl"], stdout=subprocess.PIPE) as reader:
        assert run(work, simple).returncode == 0
        assert reader.communicate(timeout=TIMEOUT)[0].startswith(b"BYFLBIN")
