"""Text, JSON and CSV, from a profile that the first release wrote (see tests/samples/)."""
import csv
import re
import sqlite3
from contextlib import closing

import pytest

from harness import PROGRAMS, ROOT

SAMPLE = ROOT / "tests" / "samples" / "tiny-format-1.sonde"
# By hand, from programs/hand_counted/tiny.S.
TOTALS = dict(instructions=1552, flops=2048, loads=524, stores=262, bytes_loaded=16477,
              bytes_stored=8205)


def report(work, *options):
    result = work.sonde("report", *options, SAMPLE)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_json(work):
    whole = work.report(profile=SAMPLE)
    assert whole["format_version"] == 1
    assert {key: whole["totals"][key] for key in TOTALS} == TOTALS
    assert [[row[key] for key in ("name", "module", "file", "line", "calls", "instructions")]
            for row in whole["functions"]] == [["_start", "/tmp/tiny", "/tmp/tiny.S", 4, 0, 1551],
                                               ["leaf", "/tmp/tiny", "/tmp/tiny.S", 25, 1, 1]]
    assert whole["ratios"]["bytes_per_flop"] == pytest.approx((16477 + 8205) / 2048)
    (loop,) = whole.rows("blocks", executions=256)
    assert [edge["count"] for edge in loop["successors"]] == [255]


def test_text(work):
    text = report(work)
    for key, count in TOTALS.items():
        assert re.search(rf"(?m)^  {key.replace('_', ' ')} +{count:,}\b", text)
    assert re.search(r"1\.55 k +99\.9% +2\.05 k +16\.5 kB +8\.21 kB +0 +_start +tiny", text)
    assert max(map(len, text.splitlines())) <= 100


def test_text_sorted_cut_and_exact(work):
    text = report(work, "--by", "lines", "--sort", "flops", "--top", "1", "--exact")
    assert re.findall(r"tiny\.S:\d+", text) == ["tiny.S:8"]
    assert "2,048" in text


def test_annotated_source(work):
    text = report(work, "--by", "source", "--source-dir", PROGRAMS / "hand_counted")
    assert re.search(r"256 .*2\.05 k .*vfmadd231pd", text)


@pytest.mark.parametrize("view", ["totals", "modules", "functions", "lines", "blocks", "mix",
                                  "threads", "processes"])
def test_csv_adds_up(work, view):
    rows = list(csv.DictReader(report(work, "--format", "csv", "--by", view).splitlines()))
    assert {key: sum(int(row[key]) for row in rows) for key in TOTALS} == TOTALS


@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_output_file(work, form):
    assert report(work, "--format", form, "-o", "out") == ""
    assert (work.path / "out").read_text() == report(work, "--format", form)


def test_documented_queries_on_a_new_profile(work):
    totals = work.count(work.build("hand_counted/calls.S", "-g", "-nostdlib", "-static"),
                        views="totals")["totals"]
    queries = re.findall(r"(?s)```sql\n(.*?)```", (ROOT / "docs/profile-format.md").read_text())
    assert queries
    with closing(sqlite3.connect(work.profile)) as database:
        assert database.execute("PRAGMA application_id").fetchone() == (0x534f4e44,)
        for query in queries:
            rows = database.execute(query.replace(" LIMIT 10", ""))
            assert sum(row[-1] for row in rows) == totals["instructions"]


def test_old_profile_merges_with_a_new_one(work):
    new = work.count("true", views="totals")["totals"]
    assert work.sonde("merge", "-o", "all", SAMPLE, work.profile).returncode == 0
    merged = work.report("--by", "totals", profile="all")["totals"]
    assert {key: merged[key] - new[key] for key in TOTALS} == TOTALS
