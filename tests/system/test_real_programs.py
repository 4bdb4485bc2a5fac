"""Everyday programs print and end under Sonde as they do natively."""
import os
import re
from pathlib import Path

from harness import PROGRAMS
from mpi_launch import mpirun

REAL = PROGRAMS / "real"


def check(work, expected, *command, **settings):
    native = work.compare(*command, **settings)
    assert (native.returncode, native.stdout) == (0, expected), native.stderr
    report = work.report("--by", "processes,modules,work")
    assert report["runs"][0]["ending"] == "exited"
    return report


def programs(report):
    return [Path(row["program"]).name for row in report["processes"]]


def test_shell_pipeline(work):
    script = """trap 'echo trapped' USR1; kill -USR1 $$
        seq 1000 | sort -rn | gzip | gunzip | sed -n '1p;$p'
        yes | head -n 1; echo $(echo inner; exit 3) $?; (exit 4) & wait $!; echo $?"""
    report = check(work, "trapped\n1000\n1\ny\ninner 0\n4\n", "sh", "-c", script)
    assert {"seq", "sort", "gzip", "sed", "head"} <= set(programs(report))
    (yes,) = [row for row in report["processes"] if row["program"].endswith("/yes")]
    assert (yes["ending"], yes["status"]) == ("killed", 13)


def test_gcc_builds_the_same_file(work):
    (work.path / "hello.c").write_text('#include <stdio.h>\nint main() { puts("hello"); }\n')
    assert work.native("gcc", "-O2", "hello.c", "-o", "native").returncode == 0
    report = work.count("gcc", "-O2", "hello.c", "-o", "profiled", views="processes")
    assert (work.path / "profiled").read_bytes() == (work.path / "native").read_bytes()
    assert {"cc1", "collect2"} <= set(programs(report))


def test_parallel_make(work):
    (work.path / "Makefile").write_text(
        "all: a b c d\n\t@cat $^; rm $^\na b c d:\n\t@echo made $@ > $@\n")
    report = check(work, "made a\nmade b\nmade c\nmade d\n", "make", "-j3",
                   env={"PATH": os.environ["PATH"]})
    assert programs(report).count("cat") == 1


def test_perl(work):
    script = r"""my %seen; $seen{$_ % 7}++ for grep { /3/ } 1 .. 1000;
        my $sum; $sum += $_ for values %seen; print "$sum\n";
        eval { local $SIG{ALRM} = sub { die "alarm\n" }; kill ALRM => $$; 1 while 1 }; print $@;
        if (!fork) { exit 7 } wait; print $? >> 8, "\n", `echo child`;"""
    check(work, "271\nalarm\n7\nchild\n", "perl", "-e", script)


def test_sqlite(work):
    script = """pragma journal_mode = wal; drop table if exists t;
        create table t as with recursive n(i) as (select 1 union all select i + 1 from n
        where i < 20000) select i from n; create index by_i on t(i); select sum(i) from t;"""
    check(work, "wal\n200010000\n", "sqlite3", "data.db", input=script)


def test_python_with_numpy_and_multiprocessing(work):
    report = check(work, "fork [0, 8000, 32000]\nspawn [0, 8000, 32000]\n",
                   "/usr/bin/python3", REAL / "pool.py")
    assert len({row["pid"] for row in report["processes"]}) >= 5
    assert any("_multiarray_umath" in row["module"] for row in report["modules"])


def compiled_instructions(report):
    return sum(row["instructions"] for row in report.rows("modules", module="[anonymous]"))


def test_node(work):
    report = check(work, "8999997000000\nab\n42\nworker 55\n", "node", REAL / "hot.js")
    assert compiled_instructions(report) > 0


def test_java(work):
    assert work.native("javac", "-d", ".", REAL / "Hot.java").returncode == 0
    report = check(work, "35999988000000\n2000 null\noverflow\n", "java", "-Xmx64m", "Hot")
    assert compiled_instructions(report) > 12_000_000


def test_fortran_with_openmp(work):
    program = work.build("real/reduce.f90", "-O1", "-fopenmp")
    report = check(work, "5000050000.0\n", program, env={"OMP_NUM_THREADS": "3"})
    assert report["processes"][0]["threads"] == 3
    assert report["work"]["openmp"]["instructions"] > 0
    assert 100_000 <= report["work"]["own"]["flops"] < 100_100


def test_hpcc_on_two_ranks(work):
    (work.path / "hpccinf.txt").write_text((REAL / "hpccinf.txt").read_text())
    results = work.path / "hpccoutf.txt"

    def verdicts(*command):
        result = mpirun(work, "openmpi", 2, *command)
        lines = re.findall(r"^(?:Success|CommWorldProcs|HPL_N|HPL_RnormI|\w+_Errors)=.*",
                           results.read_text(), re.MULTILINE)
        results.unlink()
        return result.returncode, result.stdout, lines

    native = verdicts("hpcc")
    assert native[0] == 0 and {"Success=1", "CommWorldProcs=2"} <= set(native[2])
    work.profile = work.path / "hpcc.%r.sonde"
    assert verdicts(*work.run_command("hpcc")) == native
    for rank in range(2):
        report = work.report("--by", "work", profile=f"hpcc.{rank}.sonde")
        assert report["work"]["own"]["flops"] > 100 ** 3 / 3
