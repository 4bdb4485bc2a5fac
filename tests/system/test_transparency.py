"""The program sees itself and not Sonde, and what Sonde cannot run gets a clear message."""
import os
import resource
import shutil
import stat
from pathlib import Path

import pytest

from cases import built, check, read_line, started

program = built("transparency/self.c")

# Starts the program directly, or by an exec that Sonde follows.
both_starts = pytest.mark.parametrize("start", [[], ["/usr/bin/env"]], ids=["first", "executed"])


def check_exercised(work):
    report = work.report("--by", "modules")
    assert (report["totals"]["flops"], report["notes"]) == (1100, [])
    assert not report.rows("modules", module="[anonymous]")


@both_starts
@pytest.mark.parametrize("variables", [{}, {"A": "1", "\u00c0": "", "LD_BIND_NOW": "x=y z"}])
def test_environment(work, program, start, variables):
    line = "".join(f"{name}={value}|" for name, value in variables.items()) + "\n"
    check(work, 2 * line, *start, program, "environment", env=variables)


def test_preload_acts_on_the_program_alone(work, program):
    library = work.build("transparency/preloaded.c", "-shared", "-fPIC")
    check(work, "preloaded\n", "env", f"LD_PRELOAD={library}", program, "add")
    assert work.report("--by", "functions").function("announce")["calls"] == 1


@both_starts
def test_descriptors(work, program, start):
    check(work, ". .. 0 1 2 3 ", *start, program, "descriptors")
    with open(os.devnull) as file:
        native = work.compare(*start, program, "descriptors", pass_fds=[file.fileno()])
        assert str(file.fileno()) in native.stdout.split()


def test_closed_standard_input_stays_closed(work, program):
    check(work, ". .. 0 1 2 ", program, "descriptors", preexec_fn=lambda: os.close(0))


@both_starts
def test_identity(work, program, start):
    (work.path / "alias").symlink_to(program)
    check(work, f"{program}\n" * 3 + "./alias\n./alias|identity||a b|\nalias\n\n",
          *start, "./alias", "identity", "", "a b")


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-static", "-static-pie"])
def test_every_kind_of_executable(work, linking):
    program = work.build("transparency/self.c", "-O1", linking)
    check(work, "1 1 1 1", program, "auxiliary_vector")
    check(work, "1", program, "clock")
    assert work.report("--by", "modules").rows("modules", module="[vdso]")


def test_loader_as_the_program(work, program):
    check(work, "", "/lib64/ld-linux-x86-64.so.2", program, "exercise")
    check_exercised(work)


def test_inherited_signal_state(work, program):
    settings = ["env", "--default-signal", "--ignore-signal=HUP,TRAP,CHLD",
                "--block-signal=SEGV,TERM"]
    for command in ([program, "signal_state"], work.run_command(program, "signal_state")):
        result = work.native(*settings, *command)
        assert (result.returncode, result.stdout) == (
            0, "ignored HUP ignored TRAP blocked SEGV blocked TERM ignored CHLD ")


@pytest.mark.parametrize("case, output", [
    ("heap", "grew"), ("address_forms", "c 2 9 11"), ("lowest_descriptor", "0"),
    ("prompt_close", "0"), ("bad_pointers", "EFAULT " * 12 + "EINVAL EINVAL ENOSYS ")])
def test_behaves_as_natively(work, program, case, output):
    check(work, output, program, case)


def test_libc_copes_without_rseq_and_shadow_stacks(work, program):
    assert work.run(program, "refused_features").stdout == "0 1 -1"


def test_closing_all_descriptors(work, program):
    check(work, "", program, "close_all")
    check_exercised(work)


@pytest.mark.parametrize("limit, soft, hard", [
    ("NOFILE", 5, 5), ("FSIZE", 0, 0), ("DATA", 64 << 20, 64 << 20),
    ("STACK", 128 << 10, 128 << 10), ("SIGPENDING", 0, 0)])
def test_program_lowers_its_limits(work, program, limit, soft, hard):
    check(work, "", program, "limited", getattr(resource, f"RLIMIT_{limit}"), soft, hard)
    check_exercised(work)


def test_exec_with_one_descriptor_left_runs_natively_with_a_note(work, program):
    check(work, "", program, "limited", resource.RLIMIT_NOFILE, 4, 4)
    report = work.report("--by", "modules")
    assert report["totals"]["flops"] == 100 and not report.rows("modules", module="[anonymous]")
    (note,) = report["notes"]
    assert "without being counted" in note


@pytest.mark.parametrize("setting", ["-v 1000000", "-s unlimited", "-n 64", "-f 100000"])
@pytest.mark.parametrize("is_outside", [True, False], ids=["outside", "inside"])
def test_ulimit(work, program, setting, is_outside):
    shell = ["sh", "-c", f'ulimit {setting} && exec "$@"', "sh"]
    command = [program, "allocate", 700]
    if work.native(*shell, *command).returncode:
        pytest.skip("the hard limit does not allow it")
    result = (work.native(*shell, *work.run_command(*command)) if is_outside
              else work.run(*shell, *command))
    assert (result.returncode, result.stderr) == (0, "")
    check_exercised(work)


def test_program_limits_its_own_address_space(work, program):
    check(work, "", program, "limit_and_allocate", 700)
    check_exercised(work)


def test_without_fsgsbase(work, program):
    check(work, "", program, "exercise", options=["--no-fsgsbase"])
    check_exercised(work)


@pytest.mark.parametrize("case, reason", [
    ("set_gs", "%gs register"), ("read_gs", "%gs register"), ("single_step", "single-steps"),
    ("call_as_32_bit", "32-bit system call")])
def test_unsupported_program_is_stopped_with_a_reason(work, program, case, reason):
    result = work.run(program, case)
    assert result.returncode == 125 and reason in result.stderr
    report = work.report("--by", "totals")
    assert (report["runs"][0]["ending"], report["totals"]["flops"]) == ("stopped", 1000)


@pytest.fixture
def set_uid_program(work):
    if os.geteuid() != 0 or os.statvfs(work.path).f_flag & os.ST_NOSUID:
        pytest.skip("only root can make a set-uid file of another user")
    path = shutil.copy("/usr/bin/id", work.path / "id")
    os.chown(path, 65534, -1)
    path.chmod(0o4755)
    return path


def test_set_uid_program_is_refused(work, set_uid_program):
    result = work.run(set_uid_program)
    assert result.returncode == 126 and "set-uid" in result.stderr


def test_set_uid_child_runs_natively_with_a_note(work, set_uid_program):
    check(work, "65534\n", "env", set_uid_program, "-u")
    (note,) = work.report("--by", "totals")["notes"]
    assert "without being counted" in note and "set-uid" in note


def test_shared_memory_is_nameless_and_private(work, program):
    with started(work, work.run_command(program, "wait")) as sonde:
        maps = Path(f"/proc/{read_line(sonde.stdout)}/maps").read_text().splitlines()
        shared = {line.split(maxsplit=5)[5] for line in maps if line.split()[1].endswith("s")}
        assert shared == {"/memfd:sonde (deleted)"}
        modes = []
        for path in Path(f"/proc/{sonde.pid}/fd").iterdir():
            if os.path.realpath(path) in shared:
                modes.append(stat.S_IMODE(path.stat().st_mode))
        assert modes == [0o600]


def test_profile_holds_no_environment(work, program):
    work.count("/usr/bin/env", program, "add", "visible-word", env={"PASSWORD": "secret-word"})
    stored = work.profile.read_bytes() + work.sonde("report", "--format", "json",
                                                    work.profile).stdout.encode()
    assert b"visible-word" in stored and b"secret-word" not in stored


def without_pids_and_times(value):
    if isinstance(value, list):
        return [without_pids_and_times(item) for item in value]
    if isinstance(value, dict):
        return {key: without_pids_and_times(item) for key, item in value.items()
                if key not in ("pid", "tid", "started", "wall_seconds")}
    return value


def test_no_aslr_makes_runs_identical(work, program):
    def observe(*options):
        result = work.run("env", program, "addresses", options=options)
        assert result.returncode == 0, result.stderr
        return result.stdout, without_pids_and_times(work.report())

    assert observe("--no-aslr") == observe("--no-aslr")
    if Path("/proc/sys/kernel/randomize_va_space").read_text() != "0\n":
        assert observe()[0] != observe()[0]


def test_deleted_program_still_finds_itself(work):
    expected = "/vanishing (deleted)\n" * 2
    for run in (work.native, work.run):
        result = run(work.build("transparency/vanishing.c", "-O1"), "delete_itself")
        assert (result.returncode, result.stdout) == (0, expected), result.stderr
    assert work.report("--by", "functions").function("add_up")["flops"] == 100


def test_return_to_a_non_canonical_address(work):
    check(work, "11 128 (nil) 13\n", work.build("transparency/vanishing.c"), "return_to_nowhere")
