"""The paths that exist for speed give the same answers as the plain ones."""
import pytest

from harness import WORKLOADS


@pytest.mark.parametrize("options", [[], ["--no-tuning"]], ids=["tuned", "plain"])
def test_indirect_branches_reach_awkward_addresses(work, options):
    program = work.build("indirect/addresses.c", "-O2")
    places = int(work.compare(program, options=options).stdout)
    report = work.report("--by", "functions")
    # For each place, ten rounds of a site's 2 instructions with all 4 of a copy, and ten with 2.
    assert report.function("[anonymous]")["instructions"] == places * 10 * (2 + 4 + 2 + 2)
    assert report.function("[anonymous]")["calls"] == places * 10 * 4
    assert report.function("leaf")["calls"] == places * 10


def test_tuning_changes_no_count(work):
    program = work.build(WORKLOADS / "tree.c", "-O2")
    tuned, plain = (work.count(program, 1, options=["--no-aslr", *options], views="functions")
                    for options in ([], ["--no-tuning"]))
    assert tuned["functions"] == plain["functions"]


def libc_of(report):
    (libc,) = [row for row in report["modules"] if row["module"].endswith("/libc.so.6")]
    return libc


def test_system_library_that_barely_ran_has_lines_only_on_request(work):
    brief, asked = (libc_of(work.count("/bin/true", options=options, views="modules"))
                    for options in ([], ["--all-lines"]))
    assert brief["instructions"] == asked["instructions"] < 1_000_000
    assert (brief["has_names"], brief["has_lines"], asked["has_lines"]) == (True, False, True)


def test_system_library_that_worked_has_lines(work):
    report = work.count(work.build(WORKLOADS / "tree.c", "-O2"), 1, views="modules,functions")
    assert libc_of(report)["instructions"] >= 1_000_000
    assert report.function("calloc")["file"].endswith("malloc.c")
