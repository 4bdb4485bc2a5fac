"""Writes the cases of hand_counts.py for `sonde selftest`: as assembly, and as a table in C.

Usage: hand_counts_export.py FOLDER
"""
import sys
from pathlib import Path

from hand_counts import KERNELS, PROGRAMS, TRIPS

# More than a kernel's frame prints.
SLOT_BYTES = 4096


def assembly():
    for number, kernel in enumerate(KERNELS.values()):
        yield from (f"begin_setup {number}", kernel.setup, f"begin_kernel {number}", kernel.code,
                    f"end_kernel {number}")
    yield from (".data", "starts:")
    yield from (f".quad start{number}" for number in range(len(KERNELS)))
    yield from (f"TRIPS = {TRIPS}", f"SLOT_BYTES = {SLOT_BYTES}")


def quoted(text):
    return "NULL" if text is None else f'"{text}"'


def case(name, needs, counts):
    flags = "".join(f"{quoted(flag)}, " for flag in needs)
    rows = "".join(f'{{{quoted(function)}, "{key}", {value}}}, '
                   for function, row in counts.items() for key, value in row.items())
    return (f'{{"{name}", (const char *const[]){{{flags}NULL}}, '
            f"(const struct selftest_count[]){{{rows}{{0}}}}}},")


def program(name, slot_bytes, cases):
    return "\n".join([f'{{"{name}", {slot_bytes}, {len(cases)}, (const struct selftest_case[]){{',
                      *cases, "}},"])


def table():
    yield from ('#include "selftest/cases.h"',
                "const struct selftest_program selftest_programs[] = {")
    for name, whole in PROGRAMS.items():
        yield program(name, 0, [case(name, whole.needs, whole.counts)])
    yield program("kernels", SLOT_BYTES, [
        case(name, kernel.needs, {f"kernel{number}": kernel.counts})
        for number, (name, kernel) in enumerate(KERNELS.items())])
    yield "{0}};"


if __name__ == "__main__":
    for name, lines in (("kernels.s", assembly()), ("cases.c", table())):
        Path(sys.argv[1], name).write_text("\n".join(lines) + "\n")
