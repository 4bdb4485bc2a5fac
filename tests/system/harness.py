"""Builds programs, runs them natively and under Sonde, and reads the reports."""
import contextlib
import json
import os
import sqlite3
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "system" / "programs"
WORKLOADS = ROOT / "examples" / "workloads"
SONDE = Path(os.environ.get("SONDE", ROOT / "build" / "sonde"))
COMPILERS = {".c": "gcc", ".S": "gcc", ".cpp": "g++", ".f90": "gfortran"}
# Only so that a hang fails the test; no test measures time.
TIMEOUT = 300


def cpu_has(flag):
    return flag in Path("/proc/cpuinfo").read_text().split()


class Report(dict):
    """A JSON report."""

    def rows(self, view, **fields):
        return [row for row in self[view] if all(row[key] == fields[key] for key in fields)]

    def function(self, name):
        (row,) = self.rows("functions", name=name)
        return row


class Workspace:
    """A scratch folder in which commands run."""

    def __init__(self, path):
        self.path = path
        self.profile = path / "test.sonde"
        self.tracing = ()  # analyses for every run, whose stream is then checked

    def build(self, source, *flags, compiler=None, output=None):
        """Compiles a file of programs/, or any absolute path."""
        source = PROGRAMS / source
        output = self.path / (output or source.stem)
        command = [compiler or COMPILERS[source.suffix], "-I", ROOT / "include", source, *flags]
        built = self.native(*command, "-o", output)
        assert built.returncode == 0, built.stderr
        return output

    def native(self, *command, **settings):
        settings = {"cwd": self.path, "timeout": TIMEOUT, "errors": "backslashreplace", **settings}
        if "input" not in settings:
            settings.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run([str(word) for word in command], capture_output=True, **settings)

    def sonde(self, *arguments, **settings):
        return self.native(SONDE, *arguments, **settings)

    def run_command(self, *command, options=()):
        return [str(word) for word in (SONDE, "run", "-q", "-o", self.profile, *self.tracing,
                                       *options, "--", *command)]

    def run(self, *command, options=(), **settings):
        result = self.native(*self.run_command(*command, options=options), **settings)
        if self.tracing and self.profile.is_file() and result.returncode != 125:
            self.check_stream_is_whole()
        return result

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.profile)) as database:
            return database.execute(sql).fetchall()

    def check_stream_is_whole(self):
        """The analyses have seen as many instructions as the counters, which do without them."""
        ((counted,),) = self.query("SELECT total(count * instruction_count) "
                                   "FROM executions JOIN blocks ON block = blocks.id")
        for (seen,) in self.query("SELECT sum(end_time - start_time) FROM analyses GROUP BY name"):
            assert seen == counted

    def report(self, *options, profile=None):
        result = self.sonde("report", "--format", "json", *options, profile or self.profile)
        assert result.returncode == 0, result.stderr
        return Report(json.loads(result.stdout))

    def count(self, *command, options=(), views=None, **settings):
        """Runs a program that should succeed, and returns its report."""
        result = self.run(*command, options=options, **settings)
        assert result.returncode == 0, result.stderr
        return self.report(*(["--by", views] if views else []))

    def compare(self, *command, options=(), **settings):
        """Asserts that Sonde changes neither output nor ending, and returns the native result."""
        native = self.native(*command, **settings)
        profiled = self.run(*command, options=options, **settings)
        assert (profiled.returncode, profiled.stdout, profiled.stderr) == (
            native.returncode, native.stdout, native.stderr)
        return native
