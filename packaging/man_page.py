"""Writes the man page from what `sonde help` says, so that the two cannot differ.

Usage: man_page.py OUTPUT SONDE...
"""
import re
import subprocess
import sys
from typing import Iterator, List

# An indented term, then two blanks or more and what is said about it.
ENTRY = re.compile(r" +(\S(?:\S| \S)*) {2,}(\S.*)")
# An option whose text starts after just one blank, or on the next line.
CROWDED_OPTION = re.compile(r" +(--?[\w-]+(?:, --[\w-]+)?(?: [A-Z][A-Z_|,.]*)?)(?: (.*))?")

ENDING = r""".SH ENVIRONMENT
.TP
.B NO_COLOR
Sonde prints no colour, whether this is set or not.
It shows progress only on a terminal.
.SH SEE ALSO
The manual, which starts at
.I share/doc/sonde/README.md
in the installation.
"""


def escaped(text: str) -> str:
    for plain, roff in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"),
                        ("^", r"\(ha"), ("~", r"\(ti")):
        text = text.replace(plain, roff)
    return r"\&" + re.sub(r"[^\x00-\x7f]", lambda wide: rf"\[u{ord(wide.group()):04X}]", text)


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def verbatim(lines: List[str]) -> Iterator[str]:
    yield from (".PP", ".EX", *map(escaped, lines), ".EE")


def entries(lines: List[str]) -> Iterator[str]:
    """A line goes on with an entry if it starts no further left than the entry's text."""
    text_column = sys.maxsize
    for line in lines:
        entry = ENTRY.fullmatch(line) or CROWDED_OPTION.fullmatch(line)
        if entry and indent_of(line) < text_column:
            text_column = entry.start(2) if entry.group(2) else indent_of(line) + 8
            yield from (".TP", rf"\fB{escaped(entry.group(1))}\fR")
            line = entry.group(2) or ""
        elif indent_of(line) < text_column:
            yield ".PP"
        if line:
            yield escaped(line.strip())


def runs(lines: List[str]) -> Iterator[List[str]]:
    """Splits at blank lines, and where indented and plain lines meet."""
    run: List[str] = []
    for line in lines + [""]:
        if run and (not line or line.startswith(" ") != run[-1].startswith(" ")):
            yield run
            run = []
        if line:
            run.append(line)


def body(lines: List[str]) -> Iterator[str]:
    heading = ""
    for run in runs(lines):
        if not run[0].startswith(" "):
            heading = run[-1]
            is_heading = len(run) == 1 and heading.endswith(":")
            yield ".PP"
            yield from (rf"\fI{escaped(line)}\fR" if is_heading else escaped(line) for line in run)
        else:
            yield from verbatim(run) if heading.startswith("Example") else entries(run)


def usage(lines: List[str]) -> Iterator[str]:
    """Takes the usage off the front of `lines`."""
    yield ".PP"
    yield rf"\fB{escaped(lines.pop(0)[len('Usage: '):])}\fR"
    while lines and lines[0].startswith(" "):
        yield from (".br", rf"\fB{escaped(lines.pop(0).strip())}\fR")


def page(sonde: List[str]) -> Iterator[str]:
    def said(*words: str) -> List[str]:
        return subprocess.check_output([*sonde, *words], encoding="utf-8").splitlines()

    overview = said("help")
    listed = next(runs(overview[overview.index("Commands:") + 1:]))
    yield from (f'.TH SONDE 1 "" "{said("--version")[0]}" "User Commands"', ".nr HY 0", ".nh",
                ".ad l", ".SH NAME",
                r"sonde \- count what a program does, and find what limits its loops",
                ".SH SYNOPSIS", *usage(overview), ".SH DESCRIPTION", *body(overview))
    for command in (line.split()[0] for line in listed if indent_of(line) == 2):
        if command != "help":
            lines = said("help", command)
            yield from (f".SH SONDE {command.upper()}", *usage(lines), *body(lines))
    yield ENDING


if __name__ == "__main__":
    roff = "\n".join(page(sys.argv[2:]))
    with open(sys.argv[1], "w", encoding="ascii") as output:
        output.write(re.sub(r"(?m)^(\.SH .*\n)\.PP\n", r"\1", roff))
