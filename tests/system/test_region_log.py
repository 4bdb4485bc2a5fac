"""sonde/region.h and the Fortran module, run without Sonde."""

import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "include"
PROGRAMS = Path(__file__).resolve().parent / "programs" / "region_log"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]
NAP_SECONDS = 0.02


def build(output, compiler, *arguments):
    command = [compiler, f"-I{INCLUDE}", "-pthread", "-o", output, *arguments]
    subprocess.run(command, check=True, cwd=output.parent)
    return output


def run(folder, *command, log="log", **variables):
    environment = {"PATH": os.environ["PATH"], **variables}
    if log is not None:
        environment["SONDE_REGION_LOG"] = log
    return subprocess.run(command, cwd=folder, env=environment, check=True, text=True,
                          capture_output=True, timeout=60)


def read_log(path):
    """The (name, entries, seconds) of each line, sorted."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    fields = [re.fullmatch(r"(\d+\.\d{9})\t(\d+)\t(.*)", line).groups() for line in lines]
    return sorted((name, int(entries), float(seconds)) for seconds, entries, name in fields)


def entries_in(path):
    return [(name, entries) for name, entries, _ in read_log(path)]


@pytest.fixture(scope="module")
def c_script(tmp_path_factory):
    return build(tmp_path_factory.mktemp("c") / "script", "gcc", "-O2", PROGRAMS / "script.c")


@pytest.fixture(scope="module")
def fortran_script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fortran")
    module = build(folder / "region.o", "gfortran", "-c", "-O2", "-std=f2008", "-Wall", "-Wextra",
                   "-pedantic", "-Werror", INCLUDE / "sonde" / "region.f90")
    return build(folder / "script", "gfortran", "-fopenmp", PROGRAMS / "script.f90", module)


@pytest.fixture(params=["c_script", "fortran_script"])
def script(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def watch(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("watch.c reads x86-64 registers")
    return build(tmp_path_factory.mktemp("watch") / "watch", "gcc", PROGRAMS / "watch.c")


@pytest.mark.parametrize("compiler, options", [
    ("gcc", "-std=c89 -O0"),
    ("gcc", "-std=c17 -O3 -flto -D_FORTIFY_SOURCE=2"),
    ("gcc", "-std=gnu11 -O1 -static"),
    ("clang", "-std=c89 -O2"),
    ("clang", "-std=c17 -O0"),
    ("g++", "-xc++ -std=c++98 -O2"),
    ("clang++", "-xc++ -std=c++20 -O2 -Wold-style-cast"),
])
def test_header_builds_without_warnings(tmp_path, compiler, options):
    program = build(tmp_path / "script", compiler, *options.split(), *STRICT, PROGRAMS / "script.c")
    run(tmp_path, program, "+a", "-a")
    assert entries_in(tmp_path / "log") == [("a", 1)]


def test_requests_follow_the_protocol(tmp_path, script, watch):
    result = run(tmp_path, watch, "answer", script, "+a b", "off", "on", "-a b")
    assert result.stderr.splitlines() == ["0 0:", "1 0:a b", "4 0:", "3 0:", "2 0:a b"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("log", [None, ""])
def test_without_a_log_there_is_one_probe_and_nothing_else(tmp_path, script, watch, log):
    result = run(tmp_path, watch, "refuse", script, "+a", "off", "on", "-a", log=log)
    assert result.stderr == "0 0:\n"
    assert not list(tmp_path.iterdir())


def test_nested_regions_add_up_their_time(tmp_path, script):
    run(tmp_path, script, "+outer", "nap", *["+inner", "nap", "-inner"] * 2, "-outer")
    assert entries_in(tmp_path / "log") == [("inner", 2), ("outer", 1)]
    inner, outer = (seconds for _, _, seconds in read_log(tmp_path / "log"))
    assert inner >= 2 * NAP_SECONDS and outer >= inner + NAP_SECONDS


def test_a_name_is_open_while_begins_exceed_ends(tmp_path, script):
    run(tmp_path, script, "-a", "-stray", "+all", "+a", "+a", "nap", "-a", "nap", "-a", "nap", "-a",
        "-all")
    assert entries_in(tmp_path / "log") == [("a", 1), ("all", 1)]
    recursive, whole = (seconds for _, _, seconds in read_log(tmp_path / "log"))
    assert 2 * NAP_SECONDS <= recursive <= whole - NAP_SECONDS


def test_a_region_left_open_ends_at_exit(tmp_path, script):
    run(tmp_path, script, "+a", "nap")
    assert "# still open at exit: a\n" in (tmp_path / "log").read_text()
    assert read_log(tmp_path / "log")[0][2] >= NAP_SECONDS


def test_threads_share_regions(tmp_path, script):
    run(tmp_path, script, "+work", "threads", "-work")
    assert entries_in(tmp_path / "log") == [("work", 1)]
    assert "#" not in (tmp_path / "log").read_text()


def test_names_are_cut_and_kept_to_one_line(tmp_path, script):
    long = "n" * 255
    run(tmp_path, script, f"+{long}x", f"-{long}y", "+a\tb\nc\x7fé", "-a\tb\nc\x7fé")
    assert entries_in(tmp_path / "log") == [("a?b?c?é", 1), (long, 1)]
    assert "#" not in (tmp_path / "log").read_text()


def test_only_named_regions_are_logged(tmp_path, script):
    run(tmp_path, script, "+", "+ ", "off", "on", "+a", "-a", "- ", "-")
    assert entries_in(tmp_path / "log") == [("a", 1)]


def test_many_names_stay_apart(tmp_path, script):
    names = sorted(str(number) for number in range(1000))
    run(tmp_path, script, *(sign + name for sign in "+-+-" for name in names))
    assert entries_in(tmp_path / "log") == [(name, 2) for name in names]


def test_runs_append(tmp_path, script):
    run(tmp_path, script, "+a", "-a")
    run(tmp_path, script, "+b", "-b")
    assert entries_in(tmp_path / "log") == [("a", 1), ("b", 1)]


@pytest.mark.parametrize("variables, rank", [
    ({}, 0),
    ({"SLURM_PROCID": "4"}, 4),
    ({"SLURM_PROCID": "4", "PMI_RANK": "3"}, 3),
    ({"PMI_RANK": "3", "PMIX_RANK": "2"}, 2),
    ({"PMIX_RANK": "2", "OMPI_COMM_WORLD_RANK": "17"}, 17),
    ({"PMIX_RANK": "two", "SLURM_PROCID": "4"}, 4),
])
def test_path_takes_pid_and_rank(tmp_path, script, variables, rank):
    pid = run(tmp_path, script, "+a", "-a", log="%p.%r.%%p.%x%", **variables).stdout.split()[0]
    assert [path.name for path in tmp_path.iterdir()] == [f"{pid}.{rank}.%p.%x%"]


def test_path_does_not_follow_chdir(tmp_path, script):
    (tmp_path / "elsewhere").mkdir()
    run(tmp_path, script, "+a", "chdir", "-a")
    assert entries_in(tmp_path / "log") == [("a", 1)]


def test_a_child_logs_only_its_own_regions(tmp_path, script):
    result = run(tmp_path, script, "+a", "-a", "+a", "-a", "+b", "fork", "-b", "+a", "-a", log="%p")
    parent = tmp_path / result.stdout.split()[0]
    (child,) = set(tmp_path.iterdir()) - {parent}
    assert entries_in(parent) == [("a", 2), ("b", 1)]
    assert entries_in(child) == [("a", 1)]


@pytest.mark.parametrize("log, cause", [
    ("missing/log", "No such file or directory"),
    ("/dev/full", "No space left on device"),
    ("%p" * 2000, "File name too long"),
], ids=["missing", "full", "long"])
def test_an_unwritable_log_gets_one_line(tmp_path, script, log, cause):
    result = run(tmp_path, script, "+a", "-a", "+b", "-b", log=log)
    assert re.fullmatch(f"sonde: cannot write the region log '.*': {cause}\n", result.stderr)


def test_decimal_point_ignores_the_locale(tmp_path, c_script):
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    # It complains of the categories left out, and writes this one all the same.
    subprocess.run(["localedef", "-c", tmp_path / "comma"], input=source, text=True,
                   capture_output=True, check=False)
    result = run(tmp_path, c_script, "+a", "-a", LOCPATH=str(tmp_path), LC_NUMERIC="comma")
    if result.stdout.split()[1] != ",":
        pytest.skip("localedef cannot make a locale here")
    assert entries_in(tmp_path / "log") == [("a", 1)]


@pytest.mark.parametrize("linking", ["objects", "library", "dlopen"])
def test_regions_span_objects_and_libraries(tmp_path, linking):
    library = build(tmp_path / "part.so", "gcc", "-shared", "-fPIC", PROGRAMS / "part.c")
    options, arguments = {
        "objects": ([PROGRAMS / "part.c"], []),
        "library": (["-Wl,--no-as-needed", library], []),
        "dlopen": (["-rdynamic", "-ldl"], [library]),
    }[linking]
    run(tmp_path, build(tmp_path / "host", "gcc", PROGRAMS / "host.c", *options), *arguments)
    assert entries_in(tmp_path / "log") == [("handover", 1), ("host", 1), ("part", 1)]
    assert "#" not in (tmp_path / "log").read_text()


def test_an_unloaded_library_with_times_of_its_own_logs_them(tmp_path):
    library = build(tmp_path / "part.so", "gcc", "-shared", "-fPIC", PROGRAMS / "part.c")
    run(tmp_path, build(tmp_path / "host", "gcc", PROGRAMS / "host.c", "-ldl"), library)
    assert ("part", 1) in entries_in(tmp_path / "log")
    assert "# still open at exit: handover\n" in (tmp_path / "log").read_text()
