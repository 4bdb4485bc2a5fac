"""The stored profile of format 3, which every later release must read and merge, LLVM or not."""
import pytest

from harness import ROOT
from test_format_2 import SAMPLE as MACHINE, SECTIONS, query
from test_ir_count import RULES, assert_work

SAMPLE = ROOT / "tests" / "samples" / "rules-format-3.sonde"


def test_counts_and_findings_are_read(work):
    report = work.report(profile=SAMPLE)
    (note,) = report["notes"]
    assert report["level"] == "ir" and "code pages and distances are a model" in note
    for name, expected in RULES.items():
        assert_work(report.function(name), expected)
    assert all(section in report for section in SECTIONS)
    assert report["totals"]["unique_bytes"] == 108
    assert report["uninstrumented"] == [{"name": "cos", "symbol": "cos", "calls": 1}]
    assert [(row["source"], row["llvm_version"]) for row in report["units"]] == [
        ("rules.ll", "19.1.7")]
    # 41 flops, a compare, a rounding and two changes of sign
    assert " 45 flops\n" in work.sonde("report", "--format", "byfl-text", SAMPLE).stdout


@pytest.mark.parametrize("name", ["ws", "bbv", "spatter", "gs-patterns"])
def test_formats_of_other_tools_are_marked_aside(work, name):
    assert "LLVM IR" in work.sonde("report", "--format", name, SAMPLE).stderr
    assert "LLVM IR" not in work.sonde("report", "--format", name, MACHINE).stderr


def test_merging_keeps_every_row(work):
    assert work.sonde("merge", "-o", work.profile, SAMPLE).returncode == 0
    for sql in "SELECT * FROM contents ORDER BY name", "PRAGMA user_version":
        assert query(work.profile, sql) == query(SAMPLE, sql)


@pytest.mark.parametrize("inputs", [(SAMPLE, MACHINE), (MACHINE, SAMPLE)])
def test_levels_are_not_merged(work, inputs):
    result = work.sonde("merge", "-o", work.profile, *inputs)
    assert result.returncode == 1 and not work.profile.exists()
    assert f"'{SAMPLE}' counts LLVM IR and '{MACHINE}' counts machine instructions" in result.stderr


def test_machine_code_keeps_its_format_and_columns(work):
    assert work.sonde("merge", "-o", work.profile, MACHINE).returncode == 0
    assert query(work.profile, "PRAGMA user_version") == [(2,)]
    report = work.report()
    assert report["level"] == "machine" and "types" not in report
    assert "flops_quad" not in report["totals"]
    header, row = work.sonde("report", "--format", "csv", "--by", "totals",
                             work.profile).stdout.splitlines()
    assert header.count(",") == row.count(",")
    assert "flops_quad" not in header and "profile_level" not in header
    refused = work.sonde("report", "--by", "types", work.profile)
    assert refused.returncode == 1 and "nothing for the view 'types'" in refused.stderr
