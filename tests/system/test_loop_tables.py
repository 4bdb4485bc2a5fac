"""The models know the instructions of real libraries, and say how far they can be trusted."""
import collections
import json
import platform
import re

import pytest

X86_MODELS = "SNB IVB HSW BDW SKL SKX CSX ICL ICX SPR ZEN1 ZEN2 ZEN3 ZEN4 ZEN5".split()
LISTED = re.compile(r"^ *\w+:\t([0-9a-f ]+)\t([^#<\n]*)", re.MULTILINE)
# What tells two instructions of one form apart: constants, and the numbers of vector registers.
DETAIL = re.compile(r"-?0x[0-9a-f]+|(?<=mm)\d+|(?<=%r)\d+|(?<= )[0-9a-f]+ $")

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads the host's libraries")


def sample_instructions(work, library):
    """One instruction's bytes for each kind in the library, and how many there are of that kind."""
    path = work.native("gcc", f"-print-file-name={library}").stdout.strip()
    listing = work.native("objdump", "-d", "-j", ".text", "--insn-width=15", path)
    assert listing.returncode == 0, listing.stderr
    examples, counts = {}, collections.Counter()
    for match in LISTED.finditer(listing.stdout):
        kind = DETAIL.sub("", match[2])
        examples.setdefault(kind, match[1])
        counts[kind] += 1
    return [(examples[kind].replace(" ", ""), count) for kind, count in counts.items()]


def check_coverage(work, library, models):
    samples = sample_instructions(work, library)
    text = "".join(code + "\n" for code, _ in samples)
    for model in models:
        lines = work.sonde("loop", "--arch", model, "--json", "--hex-lines", "-", input=text).stdout
        present = unknown = 0
        for line, (_, count) in zip(lines.splitlines(), samples, strict=True):
            kernel = json.loads(line)
            if "error" in kernel or "absent" not in kernel["instructions"][0]["marks"]:
                present += count
                unknown += count * kernel.get("unknown_ratio", 1)
        assert present > 0.85 * sum(count for _, count in samples) > 50000
        assert unknown < 0.01 * present, model


@on_x86
@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6"])
def test_the_c_library_is_known(work, library):
    check_coverage(work, library, ["SPR"])


@on_x86
@pytest.mark.long
@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6", "libopenblas.so.0"])
def test_libraries_are_known_on_every_core(work, library):
    check_coverage(work, library, X86_MODELS)
