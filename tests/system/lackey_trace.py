"""Traces of real static programs from Valgrind's lackey, for the analyses' naive twins.

The programs touch the same addresses under any tool, so a twin that reads `traced(name)` must agree
exactly with Sonde on `traced(name).program`. Traces are put under the rules of docs/counting.md.
"""
import functools
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import PROGRAMS, Workspace

LACKEY = ("valgrind", "--tool=lackey", "--trace-mem=yes", "--log-file=trace",
          "--vex-iropt-level=0", "--vex-guest-chase=no")
FLAGS = {"arrays": ("-O2", "-nostdlib", "-ffreestanding"),
         "sorting": ("-O1", "-fno-builtin")}
NAMES = tuple(FLAGS)


class Access(NamedTuple):
    address: int
    size: int
    is_store: bool


class Instruction(NamedTuple):
    address: int
    length: int
    function: str  # its symbol, so a clone keeps its suffix
    text: str  # as objdump prints it
    accesses: list


class Trace(NamedTuple):
    program: Path
    log: Path  # lackey's own output
    instructions: list  # the one at index i has time i + 1

    def accesses(self):
        """Yields the time, the instruction and the access, for every access in order."""
        for time, instruction in enumerate(self.instructions, 1):
            for access in instruction.accesses:
                yield time, instruction, access


def disassemble(work, program):
    """Maps each address to its function and text."""
    code = {}
    for line in work.native("objdump", "-d", "--no-show-raw-insn", program).stdout.splitlines():
        if label := re.fullmatch(r"\w+ <(.*)>:", line):
            function = label[1]
        elif instruction := re.fullmatch(r" *(\w+):\t(.*)", line):
            code[int(instruction[1], 16)] = function, instruction[2]
    return code


def parse(log, code):
    """Yields instructions as lackey sees them. A "modify" is a load and then a store."""
    for entry in re.sub(r"(?m)^==.*\n", "", log).split("I  ")[1:]:
        head, *lines = entry.splitlines()
        address, length = head.split(",")
        accesses = []
        for line in lines:
            start, size = line[3:].split(",")
            accesses += [Access(int(start, 16), int(size), is_store)
                         for is_store in {"L": [False], "S": [True], "M": [False, True]}[line[1]]]
        yield Instruction(int(address, 16), int(length), *code[int(address, 16)], accesses)


def under_sondes_rules(entries):
    instructions = []
    for entry in entries:
        if entry.text.startswith("bt") and re.match(r"bt[crs]? +%\w+,%\w+$", entry.text):
            entry.accesses.clear()
        elif entry.text.startswith(("lock", "xchg")) and len(entry.accesses) == 3:
            del entry.accesses[0]
        if entry.text.startswith("rep") and instructions[-1].address == entry.address:
            instructions[-1].accesses.extend(entry.accesses)
        else:
            instructions.append(entry)
    return instructions


def run_lackey(work, program):
    """The trace of any static program."""
    result = work.native(*LACKEY, program)
    assert result.returncode == 0, result.stderr
    log = work.path / "trace"
    return Trace(program, log,
                 under_sondes_rules(parse(log.read_text(), disassemble(work, program))))


@functools.cache
def session_folder():
    return tempfile.TemporaryDirectory(prefix="sonde-lackey-")


@functools.cache
def traced(name):
    """The trace of one of NAMES, made once in a session. Do not change it."""
    work = Workspace(Path(session_folder().name) / name)
    work.path.mkdir()
    program = work.build(f"lackey/{name}.c", PROGRAMS / "lackey" / "own_stack.S", "-g", "-static",
                         "-no-pie", "-Wl,-e,repeatable_start", *FLAGS[name])
    return run_lackey(work, program)
