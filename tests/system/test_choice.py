"""The options that choose analyses, on the command line."""
import pytest


@pytest.mark.parametrize("options, words", [
    ("--line-bytes 48", "--line-bytes: must be a power of two, not '48'"),
    ("--every 0", "--every: must be at least 1"),
    ("--reuse --skip many", "--skip: takes a whole number"),
    ("--sample", "--sample needs an analysis"),
    ("--length 1k", "a slice needs an analysis"),
    ("--reuse --skip 5 --slice-region solve", "not by both"),
    ("--reuse=yes", "option '--reuse' takes no value"),
    ("--pattern 5", "unknown or ambiguous option"),
])
def test_bad_choices_are_refused_before_the_run(work, options, words):
    result = work.run("touch", "ran", options=options.split())
    assert result.returncode == 125 and words in result.stderr
    assert not list(work.path.iterdir())


def test_abbreviations_of_the_first_release_keep_their_meaning(work):
    options = "--s 100 --al --m main --c --ou other.sonde".split()
    assert work.run("true", options=options).returncode == 0
    report = work.report(profile=work.path / "other.sonde")
    assert report["totals"]["instructions"] == 0  # by --counting-off
    assert not report.get("analyses")
