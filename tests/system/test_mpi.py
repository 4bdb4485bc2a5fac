"""One profile for each MPI rank, chosen ranks, and merging."""
import pytest

from harness import SONDE
from mpi_launch import LAUNCHERS, mpirun


@pytest.fixture(params=LAUNCHERS)
def job(request, work):
    """Runs four ranks with the given words before the program."""
    program = work.build("mpi/uneven.f90", "-fno-inline", compiler=f"mpif90.{request.param}")

    def run(*prefix):
        result = mpirun(work, request.param, 4, *prefix, program)
        assert (result.returncode, result.stdout) == (0, "1000000\n"), result.stderr
    return run


def profiles(work):
    return sorted(path.name for path in work.path.glob("*.sonde"))


def test_ranks_are_profiled_and_merged(work, job):
    job()
    job(SONDE, "run", "-q", "-o", "app.%r.sonde", "--")
    assert profiles(work) == [f"app.{rank}.sonde" for rank in range(4)]
    merged = work.sonde("merge", "-o", work.profile, *profiles(work))
    assert merged.returncode == 0 and "imbalance" in merged.stderr

    kernel = work.report("--by", "ranks,imbalance", "--function", "add_up")
    assert [(row["rank"], row["flops"]) for row in kernel["ranks"]] == [
        (0, 100_000), (1, 200_000), (2, 300_000), (3, 400_000)]
    assert kernel["totals"]["flops"] == 1_000_000
    (spread,) = kernel.rows("imbalance", work="own", counter="flops")
    assert [spread[key] for key in ("min", "min_rank", "mean", "max", "max_rank", "imbalance")] == [
        100_000, 0, 250_000, 400_000, 3, pytest.approx(1.6)]

    report = work.report("--by", "work,functions")
    own, waiting = (report["work"][kind]["instructions"] for kind in ("own", "mpi"))
    assert waiting > 0 and own + waiting == report["totals"]["instructions"]
    assert report.function("add_up")["work"] == "own"
    (reduce,) = [row for row in report["functions"] if row["name"] in ("MPI_Reduce", "PMPI_Reduce")]
    assert (reduce["work"], reduce["calls"]) == ("mpi", 4)


def test_only_the_listed_ranks_are_profiled(work, job):
    job(SONDE, "run", "-q", "--ranks", "0,3", "--")
    first, last = profiles(work)
    assert first.startswith("uneven.") and first.endswith(".0.sonde")
    assert last == first.replace(".0.sonde", ".3.sonde")
    assert work.report("--by", "totals", "--function", "add_up", profile=last)["totals"][
        "flops"] == 400_000


SLURM = {"SLURM_JOB_ID": "812", "SLURM_STEP_ID": "2", "SLURM_PROCID": "17"}


def test_rank_from_slurm(work):
    assert work.sonde("run", "-q", "/bin/true", env=SLURM).returncode == 0
    assert profiles(work) == ["true.812-2.17.sonde"]
    assert work.report("--by", "ranks", profile=profiles(work)[0])["ranks"][0]["rank"] == 17


def test_mpirun_inside_an_allocation_decides_the_rank(work):
    work.sonde("run", "-q", "-o", "%r.sonde", "/bin/true", env={**SLURM, "PMI_RANK": "5"})
    assert profiles(work) == ["5.sonde"]


@pytest.mark.parametrize("ranks, is_profiled", [("0,17", True), ("10-20", True), ("0-16", False)])
def test_other_ranks_run_natively(work, ranks, is_profiled):
    result = work.run("/bin/cat", "/proc/self/maps", options=["--ranks", ranks], env=SLURM)
    assert result.returncode == 0
    assert ("sonde-engine" in result.stdout, work.profile.exists()) == (is_profiled, is_profiled)


@pytest.mark.long
def test_merging_a_thousand_ranks_takes_linear_work_and_bounded_memory(work):
    paths = [work.path / f"{rank}.sonde" for rank in range(1000)]
    for rank in range(len(paths)):
        work.sonde("run", "-q", "-o", "%r.sonde", "/bin/true", env={"PMI_RANK": str(rank)})

    def cost(count):
        """Instructions, which do not depend on the load as time would."""
        merge = [SONDE, "merge", "-q", "-o", work.path / "all.sonde", *paths[:count]]
        instructions = work.count(*merge, views="totals")["totals"]["instructions"]
        assert work.native("sh", "-c", 'ulimit -d 65536 && exec "$@"', "sh", *merge).returncode == 0
        return instructions

    assert cost(100) * 12 > cost(1000)
    ranks = work.report("--by", "ranks", profile="all.sonde")["ranks"]
    assert [row["rank"] for row in ranks] == list(range(1000))
