"""Towards a shell or a scheduler `sonde` stands in for the program, which gets each signal once."""
import contextlib
import os
import re
import select
import shlex
import subprocess
import time
from signal import (SIGCONT, SIGHUP, SIGINT, SIGRTMAX, SIGRTMIN, SIGSTOP, SIGTERM, SIGTSTP,
                    SIGUSR1)

import pytest

from cases import built, children_of, read_line, started, state_of, wait_until
from harness import TIMEOUT

program = built("signals/listener.c")


class Job:
    def __init__(self, process):
        self.process = process
        self.sonde = process.pid
        self.program = int(read_line(process.stdout))

    def witness(self):
        (pid,) = wait_until(lambda: set(children_of(self.sonde)) - {self.program})
        return pid

    def expect(self, *numbers):
        for number in numbers:
            assert read_line(self.process.stdout) == f"got {number:d}"

    def expect_no_more(self):
        """Signals are passed on in order, so a duplicate would come before this one."""
        os.kill(self.sonde, SIGRTMAX)
        self.expect(SIGRTMAX)


def stop(pid):
    os.kill(pid, SIGSTOP)
    wait_until(lambda: all(state_of(task) == "T" for task in os.listdir(f"/proc/{pid}/task")))


@contextlib.contextmanager
def listening(work, program, case="listen"):
    with started(work, ["env", "--default-signal", *work.run_command(program, case)]) as process:
        yield Job(process)


@pytest.fixture
def job(work, program):
    with listening(work, program) as job:
        yield job


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [SIGTERM, SIGUSR1, SIGRTMIN])
def test_signal_to_sonde_or_its_group(job, send, number):
    for _ in range(2):
        send(job.sonde, number)
        job.expect(number)
        job.expect_no_more()


def test_group_and_then_sonde_alone(job):
    os.killpg(job.sonde, SIGTERM)
    job.expect(SIGTERM)
    job.expect_no_more()
    os.kill(job.sonde, SIGTERM)
    job.expect(SIGTERM)


def test_signal_to_each_process(job):
    processes = job.sonde, job.witness(), job.program
    stop(job.sonde)  # so that it does not matter how long sending takes
    for pid in processes:
        os.kill(pid, SIGTERM)
    job.expect(SIGTERM)
    os.kill(job.sonde, SIGCONT)
    job.expect(SIGCONT)
    job.expect_no_more()


@pytest.mark.parametrize("late", ["sonde", "witness"])
def test_group_signal_that_one_process_takes_late(job, late):
    pid = {"witness": job.witness(), "sonde": job.sonde}[late]
    stop(pid)
    os.killpg(job.sonde, SIGTERM)
    job.expect(SIGTERM)
    time.sleep(0.3)  # the lateness is the test's input
    os.kill(pid, SIGCONT)
    if late == "sonde":
        job.expect(SIGCONT)
    job.expect_no_more()


def test_group_signal_follows_a_program_that_left_the_group(work, program):
    with listening(work, program, "listen_in_own_group") as job:
        os.killpg(job.sonde, SIGTERM)
        job.expect(SIGTERM)
        job.expect_no_more()


def test_queued_value_is_passed_on(work, program, job):
    work.native(program, "queue", job.sonde)
    assert read_line(job.process.stdout) == f"got {SIGRTMIN:d} with 42"


def test_fatal_signal_ends_both_and_leaves_a_profile(work, job):
    os.kill(job.sonde, SIGHUP)
    assert job.process.wait(TIMEOUT) == -SIGHUP
    (run,) = work.report("--by", "runs")["runs"]
    assert (run["ending"], run["status"]) == ("killed", SIGHUP)


@pytest.mark.parametrize("target, number", [("sonde", SIGTSTP), ("program", SIGSTOP)])
def test_sonde_stops_and_continues_with_the_program(job, target, number):
    os.kill(getattr(job, target), number)
    assert os.WSTOPSIG(os.waitpid(job.sonde, os.WUNTRACED)[1]) == number
    assert state_of(job.program) == "T"
    os.kill(getattr(job, target), SIGCONT)
    job.expect(SIGCONT)
    job.expect_no_more()


def test_signal_to_the_parent_reaches_the_caller(work):
    command = shlex.join(work.run_command("sh", "-c", "kill -USR1 $PPID"))
    result = work.native("sh", "-c", f"trap 'echo told' USR1; {command}; echo ended")
    assert result.stdout == "told\nended\n"


class Terminal:
    def __init__(self, fd):
        self.fd = fd
        self.unread = ""

    def type(self, keys, until):
        """Returns the match for all that the terminal shows, up to the pattern."""
        os.write(self.fd, keys.encode())
        while not (match := re.match(f"(?s).*?{until}", self.unread)):
            assert select.select([self.fd], [], [], TIMEOUT)[0], self.unread
            self.unread += os.read(self.fd, 4096).decode()
        self.unread = self.unread[match.end():]
        return match


@pytest.fixture
def terminal(work):
    ours, theirs = os.openpty()
    command = ["env", "-i", "--default-signal", "PS1=prompt>", "HISTFILE=", "setsid", "--ctty",
               "bash", "--norc", "--noediting", "-i"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=work.path):
        os.close(theirs)
        try:
            terminal = Terminal(ours)
            terminal.type("", "prompt>")
            yield terminal
        finally:
            os.close(ours)


def test_keys_on_a_terminal(work, program, terminal):
    pid = int(terminal.type(shlex.join(work.run_command(program, "listen")) + "\n",
                            r"\n(\d+)\r\n")[1])
    sonde = os.getpgid(pid)

    def expect_only(keys, number):
        terminal.type(keys, f"got {number:d}\r\n")
        os.kill(sonde, SIGRTMAX)
        assert terminal.type("", r"got (\d+)\r\n")[1] == f"{SIGRTMAX:d}"

    expect_only("\x03", SIGINT)
    for _ in range(2):
        assert "Stopped" in terminal.type("\x1a", "prompt>")[0]
        assert state_of(pid) == state_of(sonde) == "T"
        assert terminal.type("echo status $?\n", r"status (\d+)")[1] == str(128 + SIGTSTP)
        expect_only("fg\n", SIGCONT)
    terminal.type("\x04", "prompt>")
    assert terminal.type("echo status $?\n", r"status (\d+)")[1] == "0"
