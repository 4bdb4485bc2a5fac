"""Verdicts on what real programs have: string instructions, libraries, start-up, tangled flow."""
import pytest

from harness import ROOT, Workspace
from test_hot_loops import line_of, loop_in, text_of

MACHINE = ("--machine", ROOT / "tests" / "samples" / "machine.yml")
CLOCK = 2.5e9
CACHES = ("--cache", "--cache-levels", "32K:8,128K:8,32M:16")


@pytest.fixture(scope="module")
def trouble(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("trouble"))
    library = work.build("loops/trouble.c", "-O2", "-DLIBRARY", "-shared", "-fPIC",
                         output="libhot-0.3.so")
    work.program = work.build("loops/trouble.c", "-O2", "-g", library)
    work.count(work.program, views="totals")
    return work


def test_rep_takes_time_for_its_elements(trouble):
    """32 bytes or one comparison a cycle; the rest of each path takes under 100 cycles."""
    report = trouble.report(*MACHINE)
    for function, cycles, words in (("copy_loop", 8000 / 32, "store 8 kB in"),
                                    ("scan_loop", 500, "examine 500 elements in")):
        loop = loop_in(report, function)
        assert cycles <= loop["predicted_cycles_per_iteration"] < cycles + 100
        assert f"rep instructions {words}" in loop["sentence"]
    (fill,) = report.rows("outside_loops", function="fill")
    assert fill["predicted_seconds"] == pytest.approx(1000 * 16000 / 32 / CLOCK, rel=0.02)
    assert fill["bound"] == "ports"


def test_a_sum_on_the_stack_is_no_pointer_chase(trouble):
    sentence = loop_in(trouble.report(*MACHINE), "spilled_sum")["sentence"]
    assert "in a dependency chain (addsd) that passes through memory" in sentence


def test_a_loop_in_a_library_names_it_and_its_caller(trouble):
    text = text_of(trouble, *MACHINE, "--by", "verdicts")
    assert "In libhot-0.3: 100 k iterations" in text
    assert f"Called most often from trouble.c:{line_of('trouble.c', 'caller')}." in text
    assert text.count("Called most often") == 1 and "For lines in place of addresses" in text


def test_filters_and_system_calls_are_mentioned(trouble):
    text = text_of(trouble, *MACHINE, "--by", "verdicts", "--function", "*sched_yield")
    assert "predicted for what the filters select" in text
    assert "sched_yield (its system calls are not timed), in 20.0 k calls" in text
    assert "For lines" not in text


def test_the_loader_is_start_up(trouble):
    loops = trouble.report(*MACHINE)["loops"]
    marked = [loop for loop in loops if "start_up" in [each["key"] for each in loop["caveats"]]]
    assert marked and marked == [loop for loop in loops if "/ld-linux" in loop["module"]]
    assert not any(loop["advice"] for loop in marked)


def test_ranks_are_not_called_threads(work, trouble):
    for rank in "01":
        work.sonde("run", "-q", "-o", f"{rank}.sonde", trouble.program,
                   env={"OMPI_COMM_WORLD_RANK": rank})
    assert work.sonde("merge", "-o", work.profile, "0.sonde", "1.sonde").returncode == 0
    assert "on 2 threads or ranks" in text_of(work, "--by", "verdicts")


def test_a_few_accesses_do_not_stand_for_a_loop(work, trouble):
    """`sweep` has 6.6 M of the first 7 M instructions, and a load for every four of them."""
    def run_slice(length):
        options = (*CACHES, "--skip", "3M", "--length", length)
        return loop_in(work.count(trouble.program, options=options, views="loops"), "sweep")

    assert run_slice("4000")["traffic"] is None
    assert "saw little or none of" in text_of(work, "--by", "verdicts", "--function", "sweep")
    assert run_slice("655360")["traffic_scaled"]
    text = text_of(work, *MACHINE, "--by", "loop_details", "--function", "sweep")
    assert "scaled from the 10.0% of its accesses" in text
    assert "The verdict has those of the machine's L3" in text


@pytest.mark.parametrize("compiler, level", [
    ("g++", "-O0"), ("g++", "-O2"), ("clang++-19", "-O2"),
    pytest.param("g++", "-O1", marks=pytest.mark.long),
    pytest.param("g++", "-O3", marks=pytest.mark.long),
    pytest.param("clang++-19", "-O0", marks=pytest.mark.long),
])
def test_iterations_are_what_the_program_counts(work, compiler, level):
    result = work.run(work.build("loops/awkward.cpp", level, "-g", compiler=compiler))
    counted = dict(line.split() for line in result.stdout.splitlines())
    report = work.report("--by", "loops")
    assert len(counted) == 5
    for function, runs in counted.items():
        loops = report.rows("loops", function=function)
        assert loops and all(loop["line"] for loop in loops), function
        if function != "computed_gotos":  # whose handlers the compiler may nest in any way
            assert [loop["iterations"] for loop in loops] == [int(runs)], function
