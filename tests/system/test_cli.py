"""Options, help, names of profiles and exit statuses."""
import os
import re
import shutil

import pytest

from harness import ROOT

PLAIN = {"PATH": os.environ["PATH"]}


def profiles(work):
    return [path.name for path in work.path.glob("*.sonde")]


@pytest.mark.parametrize("command", [[], ["run"], ["report"], ["merge"]], ids=str)
def test_help_has_examples(work, command):
    result = work.sonde(*command, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(" ".join(["Usage: sonde", *command]))
    assert "Examples:\n  sonde" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 100
    assert work.sonde("help", *command).stdout == result.stdout


@pytest.mark.parametrize("command", ["run", "report", "merge"])
def test_options_in_help_exist(work, command):
    for option in set(re.findall(r"--[a-z][-a-z]+", work.sonde(command, "--help").stdout)):
        assert "unknown" not in work.sonde(command, option).stderr
    assert "unknown" in work.sonde(command, "--absent").stderr


def test_version(work):
    version = re.search(r"sonde VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert work.sonde("--version").stdout == f"sonde {version}\n"


@pytest.mark.parametrize("arguments, status, phrase", [
    ("profile", 2, "profile"), ("report", 2, "profile"), ("report a b", 2, "one"),
    ("report --format xml a", 2, "xml"), ("report --by nothing a", 2, "nothing"),
    ("report --top many a", 2, "many"), ("merge a", 2, "-o"),
    ("run", 125, "no program"), ("run -o", 125, "-o"), ("run --fast true", 125, "--fast"),
    ("run -o a%x true", 125, "%"), ("run -o a% true", 125, "%"),
    ("run --snapshot-every 0 true", 125, "'0'"), ("run --ranks 3-1 true", 125, "3-1"),
    ("run --ranks 0 true", 125, "mpirun"), ("run --region , true", 125, "no name")])
def test_bad_usage(work, arguments, status, phrase):
    result = work.sonde(*arguments.split(), env=PLAIN)
    assert (result.returncode, result.stdout, profiles(work)) == (status, "", [])
    (line,) = result.stderr.splitlines()
    assert phrase in line


def test_summary_goes_to_standard_error(work):
    result = work.sonde("run", "-o", "cat.sonde", "cat", input="text")
    assert (result.returncode, result.stdout) == (0, "text")
    assert "instructions" in result.stderr and "sonde report cat.sonde" in result.stderr


def test_options_after_the_program_are_its_own(work):
    result = work.sonde("run", "-qo", work.profile, "echo", "-o", "--help", "--")
    assert (result.stdout, result.stderr) == ("-o --help --\n", "")
    (run,) = work.report("--by", "runs")["runs"]
    assert run["command"] == ["echo", "-o", "--help", "--"]
    assert (run["options"], run["directory"]) == (["-qo", str(work.profile)], str(work.path))


@pytest.mark.parametrize("script, returncode, ending", [
    ("exit 3", 3, ("exited", 3)), ("exit 127", 127, ("exited", 127)),
    ("kill -TERM $$", -15, ("killed", 15))])
def test_ends_as_the_program_did(work, script, returncode, ending):
    assert work.run("sh", "-c", script).returncode == returncode
    (run,) = work.report("--by", "runs")["runs"]
    assert (run["ending"], run["status"]) == ending


@pytest.mark.parametrize("options, variables, name", [
    ([], {}, "sh.{pid}.sonde"),
    (["-o", "%p-%r-%%.sonde"], {}, "{pid}-0-%.sonde"),
    (["-o", "%r.sonde"], {"PMI_RANK": "17"}, "17.sonde"),
    (["-o", "%r.sonde"], {"OMPI_COMM_WORLD_RANK": "5", "SLURM_PROCID": "0"}, "5.sonde"),
    ([], {"SLURM_JOB_ID": "88", "SLURM_PROCID": "3"}, "sh.88.3.sonde"),
])
def test_name_of_the_profile(work, options, variables, name):
    result = work.sonde("run", *options, "/bin/sh", "-c", "cd /; echo $$",
                        env={**PLAIN, **variables})
    assert profiles(work) == [name.format(pid=int(result.stdout))]


def test_search_passes_over_files_that_cannot_run(work):
    (work.path / "echo").touch()
    assert work.run("echo", "found", env={"PATH": f"{work.path}:/bin"}).stdout == "found\n"


def test_new_profile_replaces_the_old(work):
    work.count("true", views="totals")
    assert work.count("echo", views="runs")["runs"][0]["command"] == ["echo"]


def test_report_needs_neither_program_nor_source(work):
    shutil.copy(ROOT / "examples" / "workloads" / "matmul.c", work.path)
    program = work.build(work.path / "matmul.c", "-g", "-O2")
    before = work.count(program, 1, views="functions,mix")
    program.unlink()
    (work.path / "matmul.c").unlink()
    assert work.report("--by", "functions,mix") == before


def test_merge_sums_profiles(work):
    instructions = 0
    for rank, program in enumerate(["true", "echo"]):
        work.profile = work.path / f"{rank}.sonde"
        report = work.count(program, views="totals", env={**PLAIN, "PMI_RANK": str(rank)})
        instructions += report["totals"]["instructions"]
    assert work.sonde("merge", "-o", "all", "0.sonde", "1.sonde").returncode == 0
    merged = work.report("--by", "ranks", profile="all")
    assert merged["totals"]["instructions"] == instructions
    assert [row["rank"] for row in merged["ranks"]] == [0, 1]
