"""However a run ends, the profile has the counts up to then and says how it ended."""
import os
from signal import SIGABRT, SIGKILL, SIGSEGV, SIGTERM

import pytest

from cases import built, check, read_line, started, wait_until
from harness import TIMEOUT

program = built("processes/endings.c")

STATUSES = {"exit": 3, "last_thread_exit": 5, "abort": -SIGABRT, "crash": -SIGSEGV,
            "crash_while_blocked": -SIGSEGV, "crash_in_thread": -SIGSEGV, "kill": -SIGKILL}


def ending(row):
    return row["ending"], row["status"]


def ending_for(status):
    return ("exited", status) if status >= 0 else ("killed", -status)


@pytest.mark.parametrize("case", STATUSES)
def test_program(work, program, case):
    check(work, "", program, case, status=STATUSES[case])
    report = work.report("--by", "totals")
    assert ending(report["runs"][0]) == ending_for(STATUSES[case])
    assert (report["totals"]["flops"], report["snapshot"]) == (1000, False)


@pytest.mark.parametrize("case", STATUSES)
def test_child(work, program, case):
    status = STATUSES[case]
    check(work, f"{status if status >= 0 else 128 - status}\n",
          "sh", "-c", f"exec 2>/dev/null; {program} {case}; echo $?")
    report = work.report("--by", "processes")
    (child,) = report.rows("processes", program=str(program))
    assert child["flops"] == 1000
    if case in ("kill", "crash_while_blocked"):
        assert child["ending"] == "killed"
        assert any("killed without warning" in note for note in report["notes"])
    else:
        assert ending(child) == ending_for(status)


@pytest.mark.parametrize("number, rounds_in_doubt", [(SIGKILL, 1), (SIGTERM, 0)])
def test_killed_in_a_tight_loop(work, program, number, rounds_in_doubt):
    tally = work.path / "rounds"
    tally.write_bytes(bytes(8))

    def rounds():
        return int.from_bytes(tally.read_bytes(), "little")

    with started(work, work.run_command(program, "spin", tally)) as sonde:
        pid = int(read_line(sonde.stdout))
        wait_until(lambda: rounds() > 1_000_000)
        os.kill(pid, number)
        assert sonde.wait(TIMEOUT) == -number
    report = work.report("--by", "functions")
    assert ending(report["runs"][0]) == ("killed", number)
    assert abs(report.function("count_for_ever")["stores"] - rounds()) <= rounds_in_doubt


@pytest.mark.parametrize("sonde_is_killed", [False, True])
def test_snapshots(work, program, sonde_is_killed):
    def flops():
        return work.profile.exists() and work.report("--by", "totals")["totals"]["flops"]

    command = work.run_command(program, "add_for_each_line", options=["--snapshot-every", "0.05"])
    with started(work, command) as sonde:
        wait_until(lambda: flops() == 1000)
        sonde.stdin.write(b"\n")
        wait_until(lambda: flops() == 2000)
        if sonde_is_killed:
            sonde.kill()
        else:
            sonde.stdin.close()
        sonde.wait(TIMEOUT)
    report = work.report("--by", "totals")
    assert (report["totals"]["flops"], report["snapshot"]) == (2000, sonde_is_killed)
    assert report["runs"][0]["ending"] == ("running" if sonde_is_killed else "exited")
