"""Instrumented programs: how they start, end, fork and are put together.

The programs' add(n) does n flops, and the amounts are chosen so that a sum tells which calls ran.
"""
import ctypes
import os
import re
import shutil
import signal
import struct
import subprocess
import sys

import pytest

from harness import ROOT, SONDE, TIMEOUT, Workspace
from ir_runs import (SOURCES, check_stream, count, environment, flops_by, instrument, launch,
                     needs_llvm, shared_program)

pytestmark = needs_llvm
lives = shared_program("lives.c")
TRACED = "--working-set"
both_ways = pytest.mark.parametrize("options", ["", TRACED], ids=["counted", "traced"])


def family(report):
    return [(row["parent"], row["ending"], row["status"], row["flops"])
            for row in sorted(report["processes"], key=lambda row: row["id"])]


def start(work, *command, options="", **variables):
    return subprocess.Popen(command, env=environment(work, options, **variables), cwd=work.path,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            text=True)


@both_ways
@pytest.mark.parametrize("how, status, flops", [
    ("exit", 3, 321), ("_exit", 4, 1), ("quick_exit", 5, 21), ("pthread_exit", 0, 321)])
def test_the_profile_is_there_when_the_program_has_exited(work, lives, how, status, flops, options):
    assert subprocess.run([lives, "ends", how], env=environment(work, options),
                          timeout=TIMEOUT).returncode == status
    report = work.report()
    assert report["level"] == "ir"
    assert family(report) == [(None, "exited", status, flops)]
    assert report["runs"][0]["command"] == [str(lives), "ends", how]
    assert report["runs"][0]["notes"] == []
    check_stream(work)


@pytest.mark.parametrize("whom, number, options", [
    ("self", signal.SIGSEGV, TRACED), ("self", signal.SIGKILL, ""), ("group", signal.SIGINT, ""),
    ("group", signal.SIGKILL, TRACED)])
def test_a_killed_program_leaves_its_profile(work, lives, whom, number, options):
    result = launch(work, lives, "ends", whom, int(number), options=options, start_new_session=True)
    assert result.returncode == -number
    ((_, ending, status, flops),) = family(work.report())
    assert (ending, flops) == ("killed", 1)
    assert status in (number, 0, None)  # older kernels forget it once the parent has waited
    check_stream(work)


@pytest.mark.parametrize("adopts_orphans", [False, True])
def test_the_program_notices_nothing(work, lives, adopts_orphans):
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        ctypes.CDLL(None).prctl(36, int(adopts_orphans), 0, 0, 0)  # PR_SET_CHILD_SUBREAPER

    plain = work.build(SOURCES / "lives.c")
    expected = launch(work, plain, "looks", options=TRACED, preexec_fn=prepare).stdout
    assert "errno 0\nwait -1\nSIGCHLD 0\n" in expected
    assert launch(work, lives, "looks", options=TRACED, preexec_fn=prepare).stdout == expected
    assert work.report()["totals"]["instructions"] > 0


def test_pipes_end_when_the_program_closes_them(work, lives):
    with start(work, lives, "waits", "closing") as program:
        assert (program.stdout.read(), program.stderr.read()) == ("ready\n", "")
        assert program.poll() is None
    assert work.report()["totals"]["flops"] == 5


def test_closed_standard_streams_stay_closed(work, lives):
    result = launch(work, "sh", "-c", f"exec {lives} looks <&- 2>&-")
    assert re.findall(r"descriptor (\d+)", result.stdout) == ["0", "1"]  # the first is the folder
    assert work.report()["totals"]["instructions"] > 0


@pytest.mark.parametrize("supervisor, cause", [("/nowhere/sonde", "No such file"),
                                               ("/bin/true", "does not answer")])
def test_without_a_supervisor_the_program_runs_uncounted(work, lives, supervisor, cause):
    result = launch(work, lives, "forks", variables={"SONDE_SUPERVISOR": supervisor})
    assert result.returncode == 0 and not work.profile.exists()
    assert re.fullmatch(f"sonde: cannot start {supervisor}: .*{cause}.*\n", result.stderr)


@both_ways
def test_the_program_outlives_its_supervisor(work, lives, options):
    script = work.path / "supervisor"
    script.write_text(f'#!/bin/sh\necho $$ > pid\nexec {SONDE} "$@"\n')
    script.chmod(0o755)
    with start(work, lives, "waits", options=options, SONDE_SUPERVISOR=script) as program:
        assert program.stdout.readline() == "ready\n"
        os.kill(int((work.path / "pid").read_text()), signal.SIGKILL)
        _, errors = program.communicate("abc", timeout=TIMEOUT)
    assert program.returncode == 0 and "the supervisor is gone" in errors


@pytest.mark.parametrize("threads, options", [(2000, ""), (200, "--call-paths")])
def test_short_lived_threads_are_exact_to_their_last_destructor(work, lives, threads, options):
    count(work, lives, "threads", threads, options=options)
    rows = work.report("--by", "threads", "--top", "10000")["threads"]
    assert sorted(row["flops"] for row in rows) == [0] + [7 + 3] * threads
    check_stream(work)


@both_ways
def test_children_are_counted_apart_and_inherit_regions(work, lives, options):
    report = count(work, lives, "forks", options=options)
    assert family(report) == [(None, "exited", 0, 4001), (0, "exited", 6, 20),
                              (1, "exited", 7, 300)]
    assert flops_by(report, "regions", "name") == {"family": 4321}
    check_stream(work)


@pytest.mark.parametrize("how, expected", [
    ("exec", [(None, "exec", 1), (0, "exited", 300)]),
    ("fork", [(None, "exited", 21), (0, "exec", 0), (1, "exited", 300)]),
    ("spawn", [(None, "exited", 21), (0, "exited", 300)])])
@pytest.mark.parametrize("through", [(), ("/usr/bin/env", "-i")], ids=["directly", "through env"])
def test_one_file_holds_the_programs_that_are_started(work, lives, how, expected, through):
    report = count(work, lives, "starts", how, *through, lives, "adds", 300, options=TRACED)
    assert [(parent, ending, flops) for parent, ending, _, flops in family(report)] == expected
    assert flops_by(report, "regions", "name") == {"starter": report["totals"]["flops"]}
    assert [path.name for path in work.path.iterdir()] == [work.profile.name]
    check_stream(work)


def test_a_failed_exec_goes_on_and_another_program_is_not_counted(work, lives):
    assert family(count(work, lives, "starts", "exec", "/nowhere")) == [(None, "exited", 0, 21)]
    assert family(count(work, lives, "starts", "exec", "/bin/true"))[0][1::2] == ("exec", 1)


def test_a_program_that_is_given_another_output_has_its_own_run(work, lives):
    report = count(work, lives, "starts", "fork", "/usr/bin/env", "SONDE_OUTPUT=other", lives,
                   "adds", 300)
    assert report["totals"]["flops"] == 21
    assert work.report(profile="other")["totals"]["flops"] == 300


def test_two_runs_never_write_one_file(work, lives):
    result = launch(work, lives, "starts", "fork", "/usr/bin/env", "SONDE_OPTIONS=-q --reuse",
                    lives, "adds", 300)
    (other,) = re.findall(r"so this one writes to (.*)\n", result.stderr)
    assert work.report()["totals"]["flops"] == 21
    assert work.report(profile=other)["totals"]["flops"] == 300


def test_an_orphan_does_not_overwrite_its_parents_profile(work, lives):
    late = f"while [ ! -e {work.profile} ]; do sleep 0.05; done; sleep 0.1; exec {lives} adds 300"
    result = launch(work, lives, "starts", "abandon", "/bin/sh", "-c", late)
    (other,) = re.findall(r"so this one writes to (.*)\n", result.stderr)
    assert work.report()["totals"]["flops"] == 21
    assert work.report(profile=other)["totals"]["flops"] == 300


def test_no_follow_counts_only_the_first_process(work, lives):
    assert count(work, lives, "forks", options="--no-follow")["totals"]["flops"] == 4001
    report = count(work, lives, "starts", "spawn", lives, "adds", 300, options="--no-follow")
    assert report["totals"]["flops"] == 21


@pytest.mark.parametrize("variables, name", [
    ({}, r"lives\.\d+\.sonde"),
    ({"PMI_RANK": 3}, r"lives\.{parent}\.3\.sonde"),
    ({"PMI_RANK": 3, "SONDE_OUTPUT": "a%%-%r-%p"}, r"a%-3-\d+")])
def test_names_and_the_summary(work, lives, variables, name):
    result = launch(work, lives, "adds", 7, variables={
        "SONDE_OUTPUT": None, "SONDE_OPTIONS": None, "SLURM_JOB_ID": None, **variables})
    (profile,) = work.path.iterdir()
    assert re.fullmatch(name.format(parent=os.getpid()), profile.name)
    assert " 7 flops" in result.stderr and f"sonde report {profile.name}" in result.stderr


def test_ranks_that_are_not_listed_run_uncounted(work, lives):
    result = launch(work, lives, "forks", options="--ranks 0,2", variables={"PMI_RANK": 1})
    assert (result.returncode, result.stderr, list(work.path.iterdir())) == (0, "", [])


@pytest.mark.parametrize("variables, message", [
    ({"SONDE_OPTIONS": "--nonsense"}, "SONDE_OPTIONS: unknown or ambiguous option '--nonsense'"),
    ({"SONDE_OPTIONS": "reuse"}, "SONDE_OPTIONS: 'reuse' is not an option"),
    ({"SONDE_OPTIONS": "--line-bytes 3"}, "SONDE_OPTIONS: --line-bytes"),
    ({"SONDE_OPTIONS": "--save-trace x"}, "--save-trace works only with 'sonde run'"),
    ({"SONDE_OUTPUT": "%x"}, "SONDE_OUTPUT takes a path"),
    ({"SONDE_OUTPUT": "/nowhere/x"}, "/nowhere/x")])
def test_bad_settings_stop_the_program_before_it_starts(work, lives, variables, message):
    result = launch(work, lives, "looks", variables=variables)
    assert (result.returncode, result.stdout, list(work.path.iterdir())) == (125, "", [])
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_the_profile_never_replaces_the_program(work, lives):
    result = launch(work, lives, "adds", 1, variables={"SONDE_OUTPUT": lives})
    assert result.returncode == 125 and "would overwrite the program" in result.stderr


def test_it_runs_under_limits(work, lives):
    report = count(work, "sh", "-c", f"ulimit -v 2000000; ulimit -f 2000000; exec {lives} forks")
    assert report["totals"]["flops"] == 4321


def test_sonde_run_counts_the_machine_code_and_says_so(work, lives):
    result = work.run(lives, "regions", env=environment(work, SONDE_OUTPUT="inner"))
    report = work.report()
    assert (result.returncode, result.stderr, report["level"]) == (0, "", "machine")
    assert flops_by(report, "regions", "name") == {"outer": 360, "inner": 300}
    assert len(report["processes"]) == 1 and not (work.path / "inner").exists()
    assert any("built by sonde cc" in note for note in report["notes"])


@both_ways
def test_regions(work, lives, options):
    report = count(work, lives, "regions", options=options)
    assert report["totals"]["flops"] == 10361
    assert {row["name"]: (row["entries"], row["flops"]) for row in report["regions"]} == {
        None: (None, 10001), "outer": (3, 360), "inner": (3, 300)}
    assert any('"never begun" was ended' in note for note in report["notes"])
    check_stream(work)


@pytest.mark.parametrize("options, flops", [
    ("--region 'inn*'", 300), ("--counting-off", 10000), ("--exclude-function add", 0),
    ("--include-module lives", 10361)])
def test_what_to_count(work, lives, options, flops):
    assert count(work, lives, "regions", options=f"{TRACED} {options}")["totals"]["flops"] == flops
    check_stream(work)


@pytest.mark.skipif(not shutil.which("flang-new-19"), reason="needs flang")
def test_regions_in_fortran(work):
    module = instrument(work, ROOT / "include" / "sonde" / "region.f90", "-c", output="region.o")
    report = count(work, instrument(work, "marked.f90", module, "-O0"))
    assert flops_by(report, "regions", "name") == {"solve": 100}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Two copies of a library, whose version script hides all that it can."""
    work = Workspace(tmp_path_factory.mktemp("parts"))
    (work.path / "exports").write_text("{ global: library_work; local: *; };")
    library = instrument(work, "library.c", "-shared", "-fPIC", "-Wl,--version-script=exports",
                         "-Wl,--gc-sections", output="one.so")
    shutil.copy(library, work.path / "two.so")
    work.build(SOURCES / "plain.c", "-c", output="plain.o")
    return work.path


@pytest.mark.parametrize("link", ["shared", "static"])
def test_one_run_time_however_the_program_is_linked(work, parts, link):
    library = [parts / "one.so"] if link == "shared" else [SOURCES / "library.c", "-static"]
    program = instrument(work, "caller.c", parts / "plain.o", *library, "-fno-builtin")
    for options in ("", "--objects"):
        report = count(work, program, options=options)
        assert family(report) == [(None, "exited", 0, 4321)]
        assert flops_by(report, "regions", "name") == {"plain": 300}
        check_stream(work)
    assert len(report["modules"]) == (2 if link == "shared" else 1)


def test_libraries_come_and_go(work, parts):
    loader = instrument(work, "loader.c")
    report = count(work, loader, parts / "one.so", parts / "two.so", options="--call-paths")
    assert flops_by(report, "modules", "module") == {str(parts / "one.so"): 3 * 321,
                                                     str(parts / "two.so"): 3 * 321}
    check_stream(work)


def test_libraries_in_a_host_that_is_not_instrumented(work, parts):
    """The first library leads, and so is loaded only once."""
    report = count(work, work.build(SOURCES / "loader.c"), parts / "one.so", parts / "two.so")
    assert flops_by(report, "modules", "module") == {str(parts / "one.so"): 21 + 3 * 300,
                                                     str(parts / "two.so"): 3 * 321}
    script = ("import ctypes, sys, threading\n"
              "for path in sys.argv[1:]:\n"
              "    threading.Thread(target=ctypes.CDLL(path).library_work).start()")
    report = count(work, sys.executable, "-c", script, parts / "one.so", parts / "two.so",
                   options=TRACED)
    assert family(report) == [(None, "exited", 0, 2 * 321)]


def test_a_preloaded_library_is_not_loaded_into_the_supervisor(work, parts):
    report = count(work, "/bin/true", variables={"LD_PRELOAD": parts / "one.so"})
    assert family(report) == [(None, "exited", 0, 21)]


def test_objects_that_clash_are_refused(work, parts):
    other = instrument(work, "library.c", "-bf-strides", "-shared", "-fPIC", driver="bf-clang")
    result = launch(work, work.build(SOURCES / "loader.c"), parts / "one.so", other)
    assert result.returncode == 125 and not work.profile.exists()
    assert re.search(r"library\.c was compiled in Byfl mode with -bf-strides, but .*library\.c by "
                     "sonde cc", result.stderr)


def test_code_of_another_version_is_refused(work, lives):
    header = b"SIRU" + struct.pack("<I", 1)
    changed = work.path / "changed"
    changed.write_bytes(lives.read_bytes().replace(header, b"SIRU" + struct.pack("<I", 99)))
    changed.chmod(0o755)
    result = launch(work, changed, "looks")
    assert (result.returncode, result.stdout) == (125, "")
    assert "another version of Sonde" in result.stderr
