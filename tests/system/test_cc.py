"""The compiler wrappers as stand-ins for the compiler. The sources' comments derive the flops."""
import os
import shutil
import signal
import subprocess

import pytest

from harness import PROGRAMS, SONDE, TIMEOUT, Workspace
from mpi_launch import mpirun

BIN = SONDE.parent
pytestmark = pytest.mark.skipif(not (BIN / "sonde-ir").exists(), reason="built without LLVM")
FLOPS = 2048
RANKS = """
#include <mpi.h>
void axpy(double *y, const double *x, double a, int count);
int main(int argc, char **argv)
{
    static double x[200], y[200];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    axpy(y, x, 2, 100 * (rank + 1));
    return MPI_Finalize();
}
"""


class Build(Workspace):
    """A folder with the sources, and a $TMPDIR in which nothing may stay."""

    def __init__(self, path):
        super().__init__(path / "a folder")
        shutil.copytree(PROGRAMS / "cc", self.path)
        self.scratch = path / "scratch"
        self.scratch.mkdir()
        self.environment = {"PATH": f"{BIN}:{os.environ['PATH']}", "TMPDIR": str(self.scratch),
                            "SONDE_OUTPUT": str(self.profile), "SONDE_OPTIONS": "-q"}
        version = self.native(BIN / "sonde-ir", "--llvm-version").stdout.strip()
        self.clang = f"clang-{version}"

    def attempt(self, *command, input=None, **variables):
        return self.native(*command, env={**self.environment, **variables}, input=input or "")

    def do(self, *command, **settings):
        result = self.attempt(*command, **settings)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def counted(self, program="./a.out", output="10\n", **variables):
        assert self.do(program, **variables).stdout == output
        return self.report()

    def flops(self, **settings):
        return self.counted(**settings)["totals"]["flops"]

    def files(self):
        return sorted(path.name for path in self.path.iterdir())


@pytest.fixture
def build(tmp_path):
    build = Build(tmp_path)
    yield build
    assert not list(build.scratch.iterdir())


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-O2 -flto", "-O2 -static", "-O2 -save-temps",
                                   "-O2 -fno-integrated-as", "-O3 -Werror -Wall -pipe -no-pie"])
def test_compiling_and_linking_at_once(build, flags):
    assert build.do("sonde", "cc", *flags.split(), "caller.c", "kernel.c").stderr == ""
    assert build.flops() == FLOPS


def test_lines_are_in_the_profile_but_not_in_the_object(build):
    build.do("sonde-cc", "-O1", "-c", "caller.c", "kernel.c")
    build.do("sonde-cc", "caller.o", "kernel.o")
    assert ".debug_" not in build.do("readelf", "--sections", "kernel.o").stdout
    lines = [row["line"] for row in build.counted()["lines"] if row["flops"]]
    assert lines == [5]


def test_before_vectorization(build):
    for options, is_vectorized in (((), True), (("--before-vectorization",), False)):
        build.do("sonde-cc", "-O2", *options, "caller.c", "kernel.c")
        totals = build.counted()["totals"]
        assert (totals["flops"], totals["flops_scalar"]) == (FLOPS, 0 if is_vectorized else FLOPS)


def test_make_with_dependency_files_and_an_archive(build):
    (build.path / "kernel.h").write_text("")
    (build.path / "Makefile").write_text(
        "CFLAGS = -O2 -MD -MP -include kernel.h\n"
        "a.out: caller.o libkernel.a\n\t$(CC) caller.o -L. -lkernel\n"
        "libkernel.a: kernel.o\n\t$(AR) rc $@ $^\n"
        "-include *.d\n")
    build.do(build.clang, "-O2", "-MD", "-MP", "-MFplain", "-include", "kernel.h", "-c", "kernel.c")
    (build.path / "kernel.o").unlink()
    build.do("make", "CC=sonde cc")
    assert (build.path / "kernel.d").read_text() == (build.path / "plain").read_text()
    assert build.flops() == FLOPS


@pytest.mark.parametrize("plain, flops", [("caller.c", FLOPS), ("kernel.c", 0)])
def test_a_mix_with_plain_objects(build, plain, flops):
    build.do("gcc", "-c", plain, "-o", "plain.o")
    build.do("sonde-cc", "-O2", "plain.o", *{"caller.c", "kernel.c"} - {plain})
    assert build.flops() == flops


def test_a_partial_link_and_assembly(build):
    build.do("sonde-cc", "-O2", "-S", "kernel.c")
    build.do("sonde-cc", "-r", "caller.c", "kernel.s", "-o", "both.o")
    build.do("sonde-cc", "both.o")
    assert build.flops() == FLOPS


def test_source_from_standard_input(build):
    build.do("sonde-cc", "caller.c", "-xc", "-", input=(build.path / "kernel.c").read_text())
    assert build.flops() == FLOPS


def test_response_files(build):
    (build.path / "kernel.c").rename(build.path / "my \"kernel\" $(x).c")
    (build.path / "outer").write_bytes(b"\xef\xbb\xbf-O2\r\n\r\n@inner --before-vectorization\r\n")
    (build.path / "inner").write_text("caller.c 'my \"kernel\" $(x).c' -o a\\ b")
    build.do("sonde-cc", "@outer")
    assert build.counted("./a b")["totals"]["flops_scalar"] == FLOPS


def test_a_command_too_long_for_the_kernel(build):
    (build.path / "long").write_text(f"-DLONG={'x' * 200000} caller.c kernel.c")
    build.do("sonde-cc", "@long")
    assert build.flops() == FLOPS


def test_cmake_project_with_exceptions_and_a_shared_library(build):
    build.do("cmake", "-S", "project", "-B", "out", "-DCMAKE_BUILD_TYPE=Release",
             CC="sonde-cc", CXX="sonde c++")
    build.do("cmake", "--build", "out")
    report = build.counted("out/shapes", "16650 25\n")
    area = report.function("area(double, double)")
    assert (area["calls"], area["flops"], os.path.basename(area["module"])) == (
        100, 75, "libgeometry.so")
    assert (report.function("scaled")["flops"], report.function("main")["flops"]) == (75, 75)


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-O2 --before-vectorization"])
def test_fortran(build, flags):
    build.do("sonde", "fc", *flags.split(), "-c", "fortran/vectors.f90")
    build.do("sonde-fc", *flags.split(), "fortran/main.f90", "vectors.o")
    assert build.flops(output="30\n") == 20000


@pytest.mark.parametrize("implementation, variable",
                         [("openmpi", "OMPI_CC"), ("mpich", "MPICH_CC")])
def test_mpi_wrappers(build, implementation, variable):
    (build.path / "ranks.c").write_text(RANKS)
    build.do(f"mpicc.{implementation}", "-O2", "ranks.c", "kernel.c", **{variable: "sonde-cc"})
    result = mpirun(build, implementation, 2, "env", "SONDE_OUTPUT=%r.sonde", "./a.out")
    assert result.returncode == 0, result.stderr
    flops = [build.report(profile=f"{rank}.sonde")["totals"]["flops"] for rank in (0, 1)]
    assert flops == [200, 400]


@pytest.mark.parametrize("arguments", [
    "-c broken.c", "-c broken.c kernel.c", "broken.c kernel.c", "-Wall -Wmade-up -c warns.c",
    "-Wall -Werror -c warns.c", "-finline-limit=3 -lm -c kernel.c", "missing.c",
    "--made-up kernel.c", "", "-E kernel.c", "-M kernel.c", "-fsyntax-only broken.c", "--version",
    "-dumpmachine", "-MD -c broken.c", "-c kernel.c -o missing/kernel.o", "@missing",
])
def test_the_compiler_speaks_for_itself(build, arguments):
    (build.path / "broken.c").write_text("int f(void) { return missing; }\n")
    (build.path / "warns.c").write_text("void f(void) { int unused; }\n")
    before, outcomes = build.files(), []
    for compiler in (build.clang, "sonde-cc"):
        (build.path / "broken.o").write_text("from an earlier build")
        result = build.attempt(compiler, *arguments.split())
        made = set(build.files()) - set(before)
        # The preprocessor's line markers count the built-in macros.
        output = [line for line in result.stdout.splitlines() if not line.startswith("# ")]
        outcomes.append((result.returncode, output, result.stderr, made))
        for name in made:
            (build.path / name).unlink()
    assert outcomes[0] == outcomes[1]


def test_a_failed_link(build):
    build.do(build.clang, "-c", "caller.c")
    plain, wrapped = (build.attempt(compiler, "caller.o") for compiler in (build.clang, "sonde-cc"))
    assert (wrapped.returncode, wrapped.stderr) == (plain.returncode, plain.stderr)
    assert "axpy" in wrapped.stderr and "a.out" not in build.files()


def test_an_interrupted_build_leaves_nothing(build):
    os.mkfifo(build.path / "slow.h")
    before = build.files()
    command = ["sonde-cc", "-include", "slow.h", "-c", "kernel.c"]
    with subprocess.Popen(command, cwd=build.path, env=build.environment) as wrapper:
        with open(build.path / "slow.h", "w"):  # returns once the compiler reads it
            wrapper.terminate()
            assert wrapper.wait(TIMEOUT) == -signal.SIGTERM
    assert build.files() == before


@pytest.mark.parametrize("command, variables, message", [
    ("bf-clang -bf-by-funk -c kernel.c", {}, "-bf-by-funk"),
    ("sonde-cc --bf-made-up -c kernel.c", {}, "--bf-made-up"),
    ("bf-clang -c kernel.c", {"BF_OPTS": "-bf-call-stack"}, "-bf-by-func"),
    ("bf-clang -bf-include=a -bf-exclude=b -c kernel.c", {}, "-bf-exclude"),
    ("bf-clang -bf-include=@missing -c kernel.c", {}, "cannot read missing"),
    ("bf-clang -bf-include=, -c kernel.c", {}, "names no function"),
    ("bf-clang -c kernel.c", {"BF_CLANG": "gcc"}, "neither clang nor flang"),
    ("sonde-cc -c kernel.c", {"SONDE_CC": "clang-14"}, "is of LLVM 14"),
    ("sonde-cc -c kernel.c", {"SONDE_CC": "no-such-clang"}, "cannot run no-such-clang"),
    ("sonde-cc -c old.bc", {}, "LLVM 14"),
    ("bf-inst old.bc", {}, "LLVM 14"),
    ("bf-inst", {}, "needs a bitcode file"),
    ("sonde-cc @loop", {}, "include themselves"),
    ("sonde-cc @old.bc", {}, "is zero"),
])
def test_bad_input(build, command, variables, message):
    build.do("clang-14", "-emit-llvm", "-c", "kernel.c", "-o", "old.bc")
    (build.path / "loop").write_text("@loop")
    before = build.files()
    result = build.attempt(*command.split(), **variables)
    assert result.returncode == 1 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1 and build.files() == before


def byfl_flops(build):
    (line,) = [line for line in build.do("./a.out").stdout.splitlines() if line.endswith(" flops")]
    return int(line.split()[1])


@pytest.mark.parametrize("options, flops", [
    ("", FLOPS), ("-bf-include=main,axpy", FLOPS), ("-bf-include=main", 0),
    ("-bf-exclude=@names", 0), ("-bf-include=axpy -bf-include=main", FLOPS),
])
def test_byfl_lists_of_functions(build, options, flops):
    (build.path / "names").write_bytes(b"\xef\xbb\xbfaxpy \r\n\r\nother\r\n")
    build.do("bf-clang", "-O2", "caller.c", "kernel.c", BF_OPTS=options)
    assert byfl_flops(build) == flops


def test_a_comma_between_parameters_does_not_split_a_list(build):
    build.do("bf-clang++", "-O2", "-bf-exclude=area(double, double),nothing", "project/main.cpp",
             "project/geometry.cpp", "-xc", "project/scaling.c")
    build.do("./a.out")
    names = {row["name"] for row in build.report()["functions"]}
    assert names == {"main", "scaled"}


def test_byfl_can_be_disabled(build):
    build.do("bf-clang", "-bf-disable=byfl", "-bf-types", "caller.c", "kernel.c")
    assert build.do("./a.out").stdout == "10\n" and not build.profile.exists()


def test_bf_inst_and_bf_mpicc(build):
    build.do(build.clang, "-O2", "-emit-llvm", "-c", "kernel.c")
    build.do("bf-inst", "kernel.bc")
    build.do(build.clang, "-c", "kernel.bc")
    build.do("bf-mpicc", "caller.c", "kernel.o")
    assert byfl_flops(build) == FLOPS


def test_diff_compares_the_two_levels_only_on_request(build):
    build.do("sonde-cc", "-O2", "caller.c", "kernel.c")
    build.do("./a.out", SONDE_OUTPUT="ir")
    build.do(build.clang, "-O2", "caller.c", "kernel.c")
    build.do("sonde", "run", "-o", "machine", "./a.out")
    refused = build.attempt("sonde", "diff", "machine", "ir")
    assert refused.returncode == 1 and "ir counts LLVM IR" in refused.stderr
    gate = ("--threshold", "flops=0", "--either-way", "--function", "axpy")
    assert "One profile counts" in build.do("sonde", "diff", "--mix-levels", *gate, "machine",
                                            "ir").stdout
    assert "sonde:" not in build.do("sonde", "diff", "--loop-threshold", "0", "ir", "ir").stderr


@pytest.mark.parametrize("first, second, linking", [
    ("bf-clang -bf-by-func", "bf-clang", ""), ("bf-clang", "sonde-cc", "-Wl,--gc-sections -s"),
    ("bf-clang -bf-cache-model", "bf-clang -bf-cache-model -bf-line-size=32", "-static"),
])
def test_objects_with_clashing_options_do_not_link(build, first, second, linking):
    build.do(*first.split(), "-c", "caller.c")
    build.do(*second.split(), "-c", "kernel.c")
    result = build.attempt("bf-clang", *linking.split(), "caller.o", "kernel.o")
    assert result.returncode == 1 and "a.out" not in build.files()
    assert "options clash: kernel.c was compiled" in result.stderr and "caller.c" in result.stderr


def test_the_order_and_spelling_of_options_are_no_clash(build):
    build.do("bf-clang", "-bf-types", "--bf-by-func", "-bf-exclude=other", "-c", "caller.c")
    build.do("bf-clang", "-bf-by-func", "-bf-types", "caller.o", "kernel.c")
    assert byfl_flops(build) == FLOPS
