"""For test programs that hold several cases (programs/cases.h), and for driving live runs."""
import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import PROGRAMS, TIMEOUT, Workspace


def built(source, *flags):
    """A fixture that builds a program once for its module."""
    @pytest.fixture(scope="module")
    def fixture(tmp_path_factory):
        return Workspace(tmp_path_factory.mktemp("program")).build(
            source, "-O1", "-pthread", *flags)
    return fixture


def beside(source):
    return PROGRAMS / source


def check(work, expected, *command, status=0, **settings):
    """Asserts that the command prints just that, both natively and under Sonde."""
    native = work.compare(*command, **settings)
    assert (native.returncode, native.stdout) == (status, expected), native.stderr


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def state_of(pid):
    """The letter that `ps` shows; a process that is gone has the zombie's."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def children_of(pid):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if int(path.read_bytes().rpartition(b")")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


def read_line(file):
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([file], [], [], TIMEOUT)[0]
        if not (byte := os.read(file.fileno(), 1)):
            break
        line += byte
    return line.decode().strip()


@contextlib.contextmanager
def started(work, command, **settings):
    """A command in a process group of its own, with pipes; the group does not outlive the block."""
    with subprocess.Popen([str(word) for word in command], cwd=work.path, process_group=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          **settings) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
