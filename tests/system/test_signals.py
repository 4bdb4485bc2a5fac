"""Signals reach the program as they do natively."""
import signal

import pytest

from cases import built, check
from harness import cpu_has

program = built("signals/delivery.c", "-lm", "-Wl,-z,now")

OUTPUTS = {
    "queued": "2 1 4 7 0 3 6 ",
    "stacked": "TERM USR2 USR1 SEGV TRAP ",
    "flood": f"5000 {5000 * 5001 // 2}",
    "endless_loops": "out out out ",
    "edited_context": "handler rounds to nearest 1, 11 12 1, blocked 1, upward 1",
    "red_zone": "77 1",
    "alignment_flag": "1",
    "alternate_stack": "inside 0 flags 2 change 0\ninside 1 flags 1 change -1\n"
                       "inside 0 flags 0 change 0\ninside 1 flags 2 change 0\n"
                       "inside 0 flags 2 change 0\ninside 0 flags 80000000 change 0\n",
    "overflow": "11 11 11 11 ",
    "past_end_of_file": "two bus errors",
    "interrupted": "-4 after 1",
    "accepted": "5 15",
    "child_signal": "code 1 status 6 wait -1",
    "preempted_contexts": "both ran",
    "backtrace_through_frame": "1",
}


@pytest.mark.parametrize("case", OUTPUTS)
def test_delivery(work, program, case):
    check(work, OUTPUTS[case], program, case)


@pytest.mark.parametrize("case", ["flood", "edited_context", "overflow", "preempted_contexts"])
def test_delivery_without_fsgsbase(work, program, case):
    check(work, OUTPUTS[case], program, case, options=["--no-fsgsbase"])


@pytest.mark.parametrize("case, output, number", [
    ("action_flags", "()()(())USR1 ", signal.SIGUSR1),
    ("overflow_without_room", "", signal.SIGSEGV),
    ("ignored", "alive\n", signal.SIGTRAP),
    ("bad_return_frame", "", signal.SIGSEGV),
])
def test_fatal_delivery(work, program, case, output, number):
    check(work, output, program, case, status=-number)


@pytest.mark.parametrize("case, flag, output", [
    ("edited_ymm", "avx", "3 104 7"), ("kept_zmm", "avx512f", "15 5a"),
    ("protection_key", "ospke", "handler 1, after 2, read 0, cannot write")])
def test_extended_state(work, program, case, flag, output):
    if not cpu_has(flag):
        pytest.skip(f"needs {flag}")
    check(work, output, program, case)


@pytest.mark.parametrize("call", ["sigsuspend", "ppoll", "pselect", "epoll_pwait"])
def test_handler_runs_with_the_mask_of_the_wait(work, program, call):
    check(work, "handler 01 saved 10 after 110", program, "wait_mask", call)


@pytest.mark.parametrize("number", [signal.SIGBUS, signal.SIGTRAP, signal.SIGTERM])
def test_blocked_signal_stays_pending_for_any_thread(work, program, number):
    check(work, f"{number:d}", program, "pending_for_process", f"{number:d}")


def test_restarted_call_counts_once(work, program):
    check(work, "1 after 5", program, "restarted")
    row = work.report("--by", "functions").function("raw_read")
    assert (row["instructions"], row["system_calls"], row["calls"]) == (3, 1, 1)


def test_exceptions_and_cancellation(work):
    check(work, "caught 100\nfault unwound\ncaught signal 11\nblocked unwound\ncancelled 1\n"
                "spinning unwound\ncancelled 1\n",
          work.build("signals/unwinding.cpp", "-pthread", "-fnon-call-exceptions"))
