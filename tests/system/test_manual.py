"""The man page and the bash completion say what the help says."""
import os
import re
import subprocess

import pytest

from harness import ROOT, SONDE

COMPLETE = """
source "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_sonde "$1"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def help_of(*command):
    return subprocess.check_output([SONDE, "help", *command], text=True)


COMMANDS = re.findall(r"^  (\S+)", help_of().split("Commands:\n")[1].split("\n\n")[0], re.M)
COMMANDS.remove("help")


@pytest.fixture(scope="module")
def man_page():
    shown = subprocess.run(["man", "--warnings=w", "--local-file", SONDE.parent / "sonde.1"],
                           capture_output=True, text=True, check=True,
                           env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "200"})
    assert shown.stderr == ""
    return shown.stdout


@pytest.mark.parametrize("command", [None, *COMMANDS])
def test_man_page_has_every_word_of_the_help(man_page, command):
    if command:
        expected = f"SONDE {command.upper()} {help_of(command).removeprefix('Usage:')}"
    else:
        expected = help_of().removeprefix("Usage:").replace("\n", " DESCRIPTION ", 1)
    assert " ".join(expected.split()) in " ".join(man_page.split())


def offers(work, *words):
    result = work.native("bash", "--norc", "-c", COMPLETE, "bash",
                         ROOT / "packaging" / "completion.bash", SONDE, *words)
    assert (result.returncode, result.stderr) == (0, "")
    return set(result.stdout.split())


def test_commands_are_completed(work):
    assert {"run", "report", "selftest", "cc", "c++", "fc"} < set(COMMANDS)
    assert offers(work, "") == offers(work, "help", "") == {*COMMANDS, "help"}


@pytest.mark.parametrize("command", COMMANDS)
def test_options_are_completed(work, command):
    """An option is listed if it stands before the two blanks that begin its text."""
    terms = re.findall(r"^ {2,11}(-.*?)(?:  |$)", help_of(command), re.M)
    listed = set(re.findall(r"(?:^| )(--?[\w-]+)", " ".join(terms)))
    assert listed and offers(work, command, "-") == listed | {"--help"}


@pytest.mark.parametrize("line, expected", [
    ("re", "report"),
    ("--v", "--version"),
    ("run --no-f", "--no-follow --no-fsgsbase"),
    ("run -o x --cache-levels = 32K : 8 --work", "--working-set"),
    ("run --skip 5 --cache-line", "--cache-line-bytes"),
    ("run --reuse -- sonde-eng", "sonde-engine"),
    ("run --skip 5 sonde-eng", "sonde-engine"),
    ("run --skip = 5 -q sonde-eng", "sonde-engine"),
    ("run ./app --wor", ""),
    ("run --skip sonde-eng", ""),
    ("run -o sonde-eng", ""),
    ("report --format js", "json"),
    ("report --format = cs", "csv"),
    ("analyze --format ", "auto drmemtrace pin nvbit lackey ips"),
    ("report --by totals,mod", "totals,modules"),
    ("report --by phases_s", "phases_settings phases_sequence"),
    ("report --top ", "all"),
    ("report --rank = ", ""),
    ("loop --syntax ", "ATT Intel"),
    ("loop --arch SP", "SPR"),
    ("absent --he", "--help"),
])
def test_completion(work, line, expected, monkeypatch):
    monkeypatch.setenv("PATH", f"{SONDE.parent}:/usr/bin:/bin")
    assert offers(work, *line.split(" ")) == set(expected.split())


def test_every_view_that_is_offered_exists(work):
    views = offers(work, "report", "--by", "")
    assert {"totals", "source", "working_set", "cache_sweep"} < views
    assert {view for view in views | {"absent"}
            if "there is no view" in work.sonde("report", "--by", view, "x").stderr} == {"absent"}
