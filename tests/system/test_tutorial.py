"""The tutorial's commands print what it quotes. A line of three dots stands for any lines."""
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT, SONDE, cpu_has

TEXT = (ROOT / "docs" / "tutorial.md").read_text()
EXAMPLE = ROOT / "examples" / "tutorial"
SESSION = "".join(re.findall(r"^```console\n(.*?)^```", TEXT, re.M | re.S))
STEPS = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", SESSION, re.M)
FURTHER = re.findall(r"`(sonde report [^`]*\.sonde)`", TEXT)


def pattern_of(quoted):
    return "".join(r"(?:.*\n)*?" if line == "...\n" else re.escape(line)
                   for line in quoted.splitlines(keepends=True))


@pytest.mark.skipif(not cpu_has("avx2"), reason="the last step needs AVX2")
def test_commands_print_what_is_quoted(work):
    if subprocess.check_output(["gcc", "-dumpversion"], text=True).strip() != "12":
        pytest.skip("the quoted counts are those of gcc 12's code")
    shutil.copytree(EXAMPLE, work.path, dirs_exist_ok=True)
    steps = STEPS + [(command, "") for command in FURTHER]
    script = "".join(f"{{ {command}; }} >{number}.out\n"
                     for number, (command, _) in enumerate(steps))
    result = work.native("bash", "--norc", "-ec", script,
                         env={"PATH": f"{SONDE.parent}:{os.environ['PATH']}"})
    assert (result.returncode, result.stderr) == (0, "")
    assert sum(bool(quoted) for _, quoted in steps) == 7 and len(FURTHER) == 3
    for number, (command, quoted) in enumerate(steps):
        printed = (work.path / f"{number}.out").read_text()
        assert not quoted or re.fullmatch(pattern_of(quoted), printed), f"{command}\n{printed}"


def test_the_kernel_and_the_table_are_those_of_the_session():
    assert re.search(r"```c\n(.*?)```", TEXT, re.S)[1] in (EXAMPLE / "1-slow.c").read_text()
    predicted = re.findall(r"Bound: (\S+)\. Predicted: (\S+ .s)", SESSION)
    assert len(predicted) == 4
    assert re.findall(r"^\| `\w+` \| (\S+) \| (\S+ .s) \|", TEXT, re.M) == predicted
