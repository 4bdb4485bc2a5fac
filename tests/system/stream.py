"""Reads a run's event stream back from the trace that it saved."""
import struct

from lackey_trace import Access

LOAD, STORE, REPEAT = 0, 1, 29
INSTRUCTIONS = {*range(10, 17), 31, 48, 49}


def read_stream(path):
    """A list of (address, accesses), one for each instruction."""
    instructions = []
    for kind, size, value in struct.iter_unpack("<HHQ", path.read_bytes()):
        if kind in INSTRUCTIONS:
            instructions.append((value, []))
        elif kind in (LOAD, STORE):
            instructions[-1][1].append(Access(value, size, kind == STORE))
    return instructions


def stream_of(work, *command, options=(), **settings):
    result = work.run(*command, options=["--save-trace", "stream", *options], **settings)
    assert result.returncode == 0, result.stderr
    return read_stream(work.path / "stream")


def symbols_of(work, program):
    lines = (line.split() for line in work.native("nm", program).stdout.splitlines())
    return {words[2]: int(words[0], 16) for words in lines if len(words) == 3}
