"""Runs that exhaust a resource limit still end as they do natively, and leave a profile."""
import shutil

from cases import built

program = built("transparency/greedy.c")


def count_under(work, limit, *command):
    result = work.native("sh", "-c", f'ulimit {limit} && exec "$@"', "sh",
                         *work.run_command(*command))
    assert (result.returncode, result.stderr) == (0, "")
    return work.report("--by", "functions")


def test_program_takes_all_addresses(work, program):
    report = count_under(work, "-v 1000000", program, "addresses")
    assert (report["totals"]["flops"], report["notes"]) == (50 * 10, [])


def test_program_needs_what_the_engine_has_reserved(work, program):
    count_under(work, "-v 1000000", program, "nearly_all")


def test_more_programs_than_descriptors(work, program):
    for number in range(100):
        shutil.copy(program, work.path / f"copy{number}")
    report = count_under(work, "-n 64", "sh", "-c", "for copy in ./copy*; do $copy add; done")
    assert [row["flops"] for row in report.rows("functions", name="add_up")] == [1] * 100
    assert report["notes"] == []


def test_more_live_children_than_descriptors(work, program):
    report = count_under(work, "-n 64", program, "children", 100)
    (note,) = report["notes"]
    lost = int(note.removeprefix("children that could not reach Sonde and were not counted: "))
    assert 0 < lost < 100 and report["totals"]["flops"] == 100 - lost
