"""Kernels have the flops that their source gives, however they are compiled."""
import os

import pytest

from harness import WORKLOADS, cpu_has

REPEATS = 2
# The formulas are in the workloads' first comments.
KERNELS = {"triad": ("triad", 2 * 2000000), "matmul": ("matmul", 2 * 250**3),
           "spmv": ("spmv", 2 * 200000 * 16), "stencil": ("sweep", 4 * 998**2)}
V3 = pytest.param("-O3 -march=x86-64-v3", marks=pytest.mark.skipif(
    not (cpu_has("avx2") and cpu_has("fma")), reason="this CPU lacks AVX2 or FMA"))
V4 = pytest.param("-O3 -march=x86-64-v4 -mprefer-vector-width=512", marks=pytest.mark.skipif(
    not cpu_has("avx512vl"), reason="this CPU lacks AVX-512"))
THREE_THREADS = {**os.environ, "OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}


@pytest.mark.parametrize("flags", ["-O0", "-O1", "-O2", "-O3", V3, V4])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("workload", KERNELS)
def test_workload(work, workload, compiler, flags):
    name, flops = KERNELS[workload]
    program = work.build(WORKLOADS / f"{workload}.c", *flags.split(), compiler=compiler)
    row = work.count(program, REPEATS, views="functions").function(name)
    assert (row["calls"], row["flops"]) == (REPEATS, REPEATS * flops)


@pytest.mark.parametrize("flags", ["-O2", V3])
def test_triad_moves_the_bytes_of_its_arrays(work, flags):
    program = work.build(WORKLOADS / "triad.c", *flags.split())
    row = work.count(program, 1, views="functions").function("triad")
    return_address = 8
    assert (row["bytes_loaded"], row["bytes_stored"]) == (32000000 + return_address, 16000000)


def test_tree_has_no_flops(work):
    program = work.build(WORKLOADS / "tree.c", "-O2")
    work.compare(program, 1)
    report = work.report("--by", "functions")
    assert (report["totals"]["flops"], report.function("contains")["calls"]) == (0, 50000)


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", V3])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_openmp(work, compiler, flags):
    program = work.build(WORKLOADS / "stencil.c", "-fopenmp", *flags.split(), compiler=compiler)
    work.compare(program, REPEATS, env=THREE_THREADS)
    report = work.report("--by", "functions,threads", "--function", "sweep")
    assert report.function("sweep")["calls"] == REPEATS
    assert sorted(row["flops"] for row in report["threads"]) == [
        REPEATS * 4 * 998 * rows for rows in (332, 333, 333)]


@pytest.mark.parametrize("flags", ["-O0", "-O2", V3, "-O2 -fopenmp"])
def test_fortran(work, flags):
    program = work.build("kernels/relax.f90", "-g", "-fno-inline", *flags.split())
    report = work.count(program, views="functions", env=THREE_THREADS)
    relax = report.function("physics::relax")
    assert (relax["calls"], relax["flops_double"]) == (10, 10 * 3 * 999)
    assert report.function("total")["flops_single"] == 1001
    assert report.function("heat")["calls"] == 1


@pytest.mark.parametrize("flags", ["-O0", V3])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp(work, compiler, flags):
    work.count(work.build("kernels/field.cpp", *flags.split(), compiler=compiler), views="totals")
    report = work.report("--by", "functions", "--module", "field")
    assert (report["totals"]["flops_single"], report["totals"]["flops_double"]) == (
        3 * 2 * 1003, 7 * 2 * 1003)
    name = "grid::Field<double>::axpy(double, grid::Field<double> const&)"
    assert report.function(name)["calls"] == 7


@pytest.mark.parametrize("threads", ["1", "2"])
def test_openblas_dgemm(work, threads):
    program = work.build("kernels/dgemm.c", "-O2", "-lopenblas")
    report = work.count(program, views="totals",
                        env={**os.environ, "OPENBLAS_NUM_THREADS": threads})
    assert report["totals"]["flops"] == pytest.approx(2 * 500**3, rel=0.02)
