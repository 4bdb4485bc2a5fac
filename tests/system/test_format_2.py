"""The stored profile of format 2, which every later release must read and merge."""
import re
import sqlite3

from harness import ROOT

OLDER = ROOT / "tests" / "samples" / "tiny-format-1.sonde"
SAMPLE = ROOT / "tests" / "samples" / "arrays-format-2.sonde"
SECTIONS = "working_set reuse footprint cache objects call_paths patterns phases".split()


def query(path, sql):
    return sqlite3.connect(f"file:{path}?immutable=1", uri=True).execute(sql).fetchall()


def test_every_analysis_is_read(work):
    """Flops and accesses are by hand, from programs/lackey/arrays.c."""
    report = work.report(profile=SAMPLE)
    assert all(report[section] for section in SECTIONS) and len(report["analyses"]) == 8
    assert report.function("multiply")["flops"] == 2 * 20**3
    (site,) = report.rows("patterns", function="multiply")
    assert (site["accesses"], site["stride"], site["line"]) == (20**3, 20, 34)
    instructions = report["totals"]["instructions"]
    assert len(report["phases"]["trace"]) == instructions // 1000
    assert report["working_set"]["samples"][-1]["t"] == instructions
    assert report["reuse"]["curve"][-1]["misses"] == report["reuse"]["cold"] == 2154


def without_ids(value):
    if isinstance(value, dict):
        return {key: without_ids(value[key]) for key in value if key not in ("process", "thread")}
    return [without_ids(item) for item in value] if isinstance(value, list) else value


def test_merging_after_format_1_changes_no_finding(work):
    assert work.sonde("merge", "-o", work.profile, OLDER, SAMPLE).returncode == 0
    alone, merged = work.report(profile=SAMPLE), work.report()
    for section in SECTIONS:
        assert without_ids(merged[section]) == without_ids(alone[section]), section
    for name in "ws", "bbv", "spatter", "gs-patterns":
        alone, merged = (
            re.sub("(?m)^Note:.*\n", "", work.sonde("report", "--format", name, path).stdout)
            for path in (SAMPLE, work.profile))
        assert alone and merged == alone, name


def test_merging_keeps_every_row(work):
    assert work.sonde("merge", "-o", work.profile, OLDER, SAMPLE).returncode == 0
    older, newer, merged = (dict(query(path, "SELECT name, row_count FROM contents"))
                            for path in (OLDER, SAMPLE, work.profile))
    assert merged == {name: count + older.get(name, 0) for name, count in newer.items()}
    assert work.report()["totals"]["flops"] == 2048 + 2 * 20**3 + 2 * 2 * 2048


def test_the_query_of_the_manual():
    (sql,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "patterns.md").read_text(), re.S)
    assert sum(accesses for _, _, accesses in query(SAMPLE, sql)) == 3 * 2 * 1500
