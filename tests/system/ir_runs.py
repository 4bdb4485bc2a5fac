"""Builds programs with `sonde cc`, and runs them by themselves."""
import os

import pytest

from harness import PROGRAMS, SONDE, Workspace

SOURCES = PROGRAMS / "ir_run"
COMMANDS = {".c": "cc", ".ll": "cc", ".cpp": "c++", ".f90": "fc"}

needs_llvm = pytest.mark.skipif(not (SONDE.parent / "sonde-ir").exists(),
                                reason="Sonde was built without LLVM")


def instrument(work, source, *flags, output=None, driver=None):
    source = SOURCES / source
    output = work.path / (output or source.stem)
    driver = [SONDE.parent / driver] if driver else [SONDE, COMMANDS[source.suffix]]
    built = work.native(*driver, "-O1", source, *flags, "-o", output)
    assert built.returncode == 0, built.stderr
    return output


def shared_program(source, *flags, **settings):
    """A fixture that builds the program once."""
    @pytest.fixture(scope="module")
    def program(tmp_path_factory):
        return instrument(Workspace(tmp_path_factory.mktemp("built")), source, *flags, **settings)
    return program


def environment(work, options="", **variables):
    """A variable that is None is left out."""
    merged = {**os.environ, "SONDE_OUTPUT": work.profile, "SONDE_OPTIONS": f"-q {options}",
              **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


def launch(work, *command, options="", variables=None, **settings):
    return work.native(*command, env=environment(work, options, **variables or {}), **settings)


def count(work, *command, options="", **settings):
    """Runs a program that should succeed without a word, and returns its report."""
    result = launch(work, *command, options=options, **settings)
    assert (result.returncode, result.stderr) == (0, "")
    return work.report()


def flops_by(report, view, key):
    return {row[key]: row["flops"] for row in report[view] if row["flops"] and row[key]}


def check_stream(work):
    """If the run was to have analyses, they have seen all that was counted."""
    if {"--working-set", "--call-paths", "--objects", "--all"} & set(
            work.report("--by", "functions")["runs"][0]["options"]):
        work.check_stream_is_whole()
