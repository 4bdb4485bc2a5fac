"""What programs built by bf-clang write, against Byfl's own output and against counts by hand."""
import collections
import os
import re
import shutil

import pytest

from byfl_files import SAMPLES, Tables
from harness import PROGRAMS, SONDE, Workspace
from ir_witness import VERSION, needs_llvm

pytestmark = needs_llvm
REFERENCE = Tables(SAMPLES / "sample.byfl")
REFERENCE_TEXT = (SAMPLES / "sample.txt").read_text().splitlines()
ALL_OPTIONS = REFERENCE_TEXT[0].split(": ")[-1].split()
ALWAYS = ["Program", "Environment variables", "Command line", "Byfl options", "System information"]


def build_and_run(work, source, *options):
    shutil.copy(source, work.path)
    compiler = SONDE.parent / ("bf-clang++" if source.suffix == ".cpp" else "bf-clang")
    built = work.native(compiler, *options, source.name, "-o", source.stem)
    assert built.returncode == 0, built.stderr
    result = work.native(f"./{source.stem}", env={"SECRET": "hidden"})
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines(), Tables(work.path / f"{source.stem}.byfl")


@pytest.fixture(scope="module", name="sample")
def sample_with_all_options(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("sample"))
    text, tables = build_and_run(work, SAMPLES / "sample.c", "-O2",
                                 "-fdebug-compilation-dir=example", *ALL_OPTIONS)
    return collections.namedtuple("Sample", "text tables path")(text, tables, work.path)


def test_the_sample_has_byfls_tables_and_columns(sample):
    assert sample.tables.names == REFERENCE.names
    for ours, theirs in zip(sample.tables, REFERENCE):
        assert ours.is_keys == theirs.is_keys
        # These two have a key for each opcode or type that occurs.
        if not ours.name.startswith(("Instruction mix", "Memory accesses by")):
            assert ours.columns == theirs.columns
    assert sample.tables.keys("Environment variables") == {}
    assert b"hidden" not in (sample.path / "sample.byfl").read_bytes()


def test_the_sample_has_byfls_lines(sample):
    def form(lines):
        """Without numbers, and without what the differences below explain."""
        lines = [re.sub(r" *[\d.]+|( *infinite| \(\+/- \d+\))", "", line) for line in lines]
        return [re.sub("pointers to.*", "", line) for line in lines]

    assert form(sample.text) == form(REFERENCE_TEXT)
    assert sample.text[0] == REFERENCE_TEXT[0] and sample.text[-1] == REFERENCE_TEXT[-1]
    columns = {len(re.match(r"\S+ +\S+", line)[0]) for line in sample.text
               if line.startswith("BYFL_SUMMARY:  ")}
    assert columns == {len("BYFL_SUMMARY: ") + 25}


def sample_accesses(as_byfl):
    """(tag, array, offset, bytes), as sample.c makes them."""
    indices = [0 if i % 2 else i * 5 % 16 for i in range(16)]
    yield "fill", "phase", 0, 8
    for i in range(0, 16, 2):
        yield from [("fill", "a", 8 * i, 8), ("fill", "idx", 4 * i, 4)]
    if not as_byfl:
        yield from [("sum", "a", 0, 128), ("sum", "b", 0, 128), ("sum", "phase", 0, 8)]
    for array in "ab":
        for i in range(16):
            yield from [("sum", "idx", 4 * i, 4), ("sum", array, 8 * indices[i], 8)]
    if as_byfl:
        yield "sum", "phase", 0, 8
    yield from [("sum", "vec", 0, 16)] * 2


def simulate(as_byfl, only_tag=None):
    """The reuse histogram and the locality curve."""
    stack, distances, counts = [], collections.Counter(), collections.Counter()
    for tag, array, offset, size in sample_accesses(as_byfl):
        for byte in ((array, offset + i) for i in range(size)):
            if byte in stack:
                distances[stack.index(byte)] += only_tag in (None, tag)
                stack.remove(byte)
            stack.insert(0, byte)
            counts[byte] += 1
    return sorted((+distances).items()), [
        (len(hot := [count for count in counts.values() if count >= least]), sum(hot))
        for least in sorted(set(counts.values()), reverse=True)]


def test_reuse_and_locality_differ_for_two_causes(sample):
    """Byfl's analyses do not see the 128 bytes that memcpy loads and stores. And they take a
    block's accesses at its end, so the second store to `phase` comes after both gathers."""
    for tables, as_byfl in ((REFERENCE, True), (sample.tables, False)):
        assert (tables.table("Reuse distance").values("Distance in bytes", "Tally"),
                tables.table("Memory locality").values(
                    "Capacity in bytes", "Maximum possible hit count")) == simulate(as_byfl)
    # Byfl repeats the program's histogram for each tag.
    fill, total, _ = [table for table in sample.tables if table.name == "Reuse distance"]
    assert not fill and total.values("Distance in bytes", "Tally") == simulate(False, "sum")[0]


REMOVABLE = "Unconditional and direct branch operations (removable)"
NOT_TAKEN = "Conditional branch operations (not taken)"
TAKEN = "Conditional branch operations (taken)"
# Each cause has a change for the tag "fill", one for "sum", and perhaps one outside both.
CAUSES = {
    "memcpy's bytes are bytes loaded and stored": {
        "Bytes loaded": (0, 128), "Bytes stored": (0, 128)},
    "a call is no integer operation": {"Integer operations": (-3, -6)},
    "nor are the further lanes of a vector load": {"Integer operations": (0, -3)},
    "Byfl adds a block to each function's entry": {REMOVABLE: (0, -2, -1)},
    "Byfl infers returns only for the whole program": {
        "Inferred function-return operations": (3, 4, -7)},
    # Byfl counts before unrolling. Each of gather's two calls has 4 iterations in place of 16, each
    # with 3 ors, 2 adds, a compare and a branch in place of an add, a compare and a branch. Around
    # them are 2 more ands, compares and branches, and no block that only ends the loop.
    "gather's loop is unrolled": {
        "Integer operations": (0, 2 * (4 * 6 - 16 * 2 + 4)), REMOVABLE: (0, -2),
        NOT_TAKEN: (0, 2), TAKEN: (0, 2 * (3 - 15 + 1)),
        "Integer operation bits": (
            0, 2 * (4 * (5 * 128 + 129 + 1) - 16 * (128 + 129 + 1) + 2 * 128 + 33 + 65 + 2))},
    "the first loop has a second trunc, and has lost the empty blocks around it": {
        "Integer operations": (8, 0), "Integer operation bits": (8 * (64 + 32), 0),
        REMOVABLE: (-2, 0)},
}
# These follow from the accesses that the test above simulates. The copy's two sites each have one
# target, so they add a and b to that class. Medians count cold references as infinite.
WITH_THE_COPY = {
    "fill": {"Median reuse distance": 2**64 - 1, "MAD reuse distance": 0},
    "sum": {"Median reuse distance": 251, "MAD reuse distance": 228},
    None: {"Median reuse distance": 295, "MAD reuse distance": 272,
           "Unique addresses loaded or stored": 344,
           "Unique addresses from single-target loads and stores": 24 + 256,
           "Bytes needed to cover half of all dynamic loads and stores": 104}}
needs_llvm_19 = pytest.mark.skipif(VERSION != "19", reason="the counts are of LLVM 19's code")


@needs_llvm_19
@pytest.mark.parametrize("tag, part", [("fill", slice(1)), ("sum", slice(1, 2)), (None, slice(3))])
def test_each_different_counter_has_its_cause(sample, tag, part):
    name = f"User-defined tag {tag}" if tag else "Program"
    expected = dict(REFERENCE.keys(name))
    for changes in CAUSES.values():
        for key, change in changes.items():
            expected[key] += sum(change[part])
    assert sample.tables.keys(name) == {**expected, **WITH_THE_COPY[tag]}


def test_the_parts_add_up_to_the_program(sample):
    """So blocks and functions differ for the same causes; and their memcpy columns are right."""
    program = sample.tables.keys("Program")
    program["Function-return operations"] = program["Observed function-return operations"]
    for name in ("Functions", "Basic blocks"):
        table = sample.tables.table(name)
        shared = [key for _, key in table.columns if key in program]
        assert len(shared) == 22
        assert {key: sum(row[key] for row in table) for key in shared} == {
            key: program[key] for key in shared}
    blocks = sample.tables.table("Basic-block accesses").values("Invocations", "Instructions")
    assert sample.tables.table("Basic blocks")[-1]["Ending basic block number"] + 1 == sum(
        count for count, _ in blocks)
    instructions = sum(count * size for count, size in blocks)
    assert sum(sample.tables.keys("Instruction mix").values()) == instructions
    *tags, whole = [sum(row["Tally"] for row in table) for table in sample.tables
                    if table.name == "Instruction dependencies"]
    assert sum(tags) == whole == instructions


def test_what_is_the_same_but_for_names(sample):
    def rows(tables, name):
        text = repr([list(row.items()) for row in tables.table(name)])
        # Pointers no longer have a type, and clang now tells the name of calloc's result. Byfl
        # takes every variable to be in .data.
        text = text.replace(".bss", ".data")
        text = re.sub("pointers to [^']*", "pointers", text.replace("p0i8", "p0"))
        return text.replace("Variable a ", "Unnamed data structure ").replace("'a'", "''")

    for name in ("Called functions", "Vector operations", "Data-structure accesses",
                 "Memory accesses by data type", "Memory accesses by data type for tag fill",
                 "Memory accesses by data type for tag sum", "Remote shared cache model data",
                 "Command line", "Byfl options"):
        assert rows(sample.tables, name) == rows(REFERENCE, name)


def test_strides_of_the_sample(sample):
    """Unrolling makes four sites of each of gather's, and the copy has two."""
    def by_line(tables):
        return [[value for key, value in row.items() if key not in (
            "Instruction", "Demangled symbol reference")]
            for row in tables.table("Strided accesses") if row["Line number"] not in (17, 32)]

    assert by_line(sample.tables) == by_line(REFERENCE)
    sites = sample.tables.table("Strided accesses")
    assert sum(row["Unique bytes"] for row in sites
               if (row["Line number"], row["Word size"]) == (17, 4)) == 64
    assert [(row["Load"], row["Word size"]) for row in sites if row["Line number"] == 32] == [
        (True, 128), (False, 128)]


def test_the_cache_model_of_the_sample(sample):
    """The copy adds two accesses, each of two lines or, if it is misaligned, three."""
    model = sample.tables.keys("Cache model")
    assert model["Aligned memory operations"] + model["Misaligned memory operations"] == 84 + 2
    assert model["Cache accesses"] == 84 + 4 + model["Misaligned memory operations"]
    for name in ("Private", "Shared", "Remote shared"):
        summary = sample.tables.keys(f"{name} cache summary")
        rows = sample.tables.table(f"{name} cache model data").values(
            "Set size", "LRU search distance", "Tally")
        lines = [f"{key}\t{value}" for key, value in summary.items()]
        for sets in (1, 2, 4):
            hits = [row[1:] for row in rows if row[0] == sets]
            lines += [f"Sets\t{sets}", *(f"{depth}\t{tally}" for depth, tally in hits)]
            assert name == "Remote shared" or summary["Cold misses"] + sum(
                tally for _, tally in hits) == model["Cache accesses"]
        dump = sample.path / f"{name.lower().replace(' ', '-')}-cache.dump"
        assert dump.read_text().splitlines() == lines


def test_no_options_give_the_counters_alone(work):
    text, tables = build_and_run(work, PROGRAMS / "byfl" / "threads.c", "-O1", "-pthread")
    assert tables.names == [*ALWAYS, "Warnings"]
    assert "BYFL_WARNING: bf_categorize_counters() is not called without -bf-every-bb" in text
    assert len(tables.keys("Program")) == 22
    assert f"BYFL_SUMMARY: {6000:25} flops" in text


def test_reuse_of_stores_in_a_window(work):
    _, tables = build_and_run(work, SAMPLES / "sample.c", "-O2", "-bf-reuse-dist=stores",
                              "-bf-max-rdist=1000", "-bf-unique-bytes")
    # Only `phase` is stored twice, with 96 bytes of the loop and 128 of the copy in between.
    assert tables.table("Reuse distance").values("Distance in bytes", "Tally") == [(231, 8)]
    assert tables.keys("Program")["Unique addresses loaded or stored"] == 344
    text, tables = build_and_run(work, SAMPLES / "sample.c", "-O2", "-bf-reuse-dist=stores",
                                 "-bf-max-rdist=200")
    assert not tables.table("Reuse distance")
    assert f"BYFL_SUMMARY: {'infinite':>25} median reuse distance" in text


def test_stacks_locals_and_an_exception(work):
    _, tables = build_and_run(
        work, PROGRAMS / "byfl" / "stacks.cpp", "-O0", "-bf-by-func", "-bf-call-stack",
        "-bf-unique-bytes", "-bf-data-structs", "-bf-every-bb", "-bf-strides")
    functions = tables.table("Functions")
    assert functions.values("Mangled call stack", "Invocations", "Floating-point operations",
                            "Bytes stored by memset", "Leaf line number") == [
        ("_ZL4leafi _ZL6middlei main", 6, 6, 0, 7), ("_ZL4leafi main", 1, 1, 0, 7),
        ("_ZL6middlei main", 2, 0, 0, 14), ("main", 1, 1, 199999, 20)]
    assert functions[1]["Demangled call stack"] == "leaf(int) # main"
    assert functions[1]["Unique bytes"] == 8 + 4
    assert (True, True, "middle(int)") in tables.table("Called functions").values(
        "Byfl instrumented", "Exception throwing", "Demangled function name")
    rows = tables.table("Basic blocks")
    for key in ("Load operations", "Conditional branch operations (taken)", "Bytes stored",
                "Function-call operations (exception-throwing)", "Integer operation bits"):
        assert sum(row[key] for row in rows) == sum(row[key] for row in functions) == tables.keys(
            "Program")[key]
    assert rows[0]["Demangled function name"] == "leaf(int)"
    records = tables.table("Data-structure accesses")
    big = records.where("Mangled variable name", "_ZL3big")
    assert (big["Store operations"], big["Bytes stored"], big["Line number"]) == (1, 199999, 5)
    count = records.where("Demangled variable name", "count")
    assert (count["Mangled origin"], count["Number of allocations"], count["Store operations"],
            count["Load operations"]) == ("stack", 2, 2, 3 + 4)
    assert (os.path.basename(count["File name"]), count["Line number"]) == ("stacks.cpp", 14)
    # The exception object, which the C++ library allocates.
    assert [(row["Line number"], row["Bytes stored"]) for row in records
            if not row["Known allocation point"] and row["Store operations"]] == [(11, 4)]
    assert tables.table("Strided accesses").where("Word size", 199999)["Unique bytes"] == 199999


def test_objects_go_by_the_users_own_names_and_lines(work):
    _, tables = build_and_run(work, PROGRAMS / "byfl" / "library.cpp", "-O1", "-bf-data-structs",
                              "-bf-strides")
    records = tables.table("Data-structure accesses")
    block = records.where("Mangled origin", "new")
    assert (os.path.basename(block["File name"]), block["Line number"]) == ("library.cpp", 28)
    assert records.where("Total bytes allocated", 4)["Demangled variable name"] == ""
    assert {(100, True, "from"), (100, False, "to")} <= set(tables.table("Strided accesses").values(
        "Word size", "Load", "Demangled symbol reference"))


def test_markers_and_sanitizers_are_named(work):
    built = work.sonde("c++", "-O1", "-fsanitize=address", PROGRAMS / "byfl" / "library.cpp")
    assert built.returncode == 0, built.stderr
    ran = work.native("./a.out", env={"SONDE_OUTPUT": str(work.profile)})
    assert ran.returncode == 0 and "built with a sanitizer" in ran.stderr
    assert {"name": "(a marker of sonde/region.h)", "symbol": "sonde_ir_prctl",
            "calls": 1} in work.report()["uninstrumented"]


def test_data_structures_of_a_fork_are_summed(work):
    _, tables = build_and_run(work, PROGRAMS / "byfl" / "forks.c", "-O1", "-bf-data-structs")
    row = tables.table("Data-structure accesses").where("Mangled variable name", "sum")
    assert (row["Load operations"], row["Bytes stored"]) == (3, 24)
    (warning,) = tables.table("Warnings")
    assert warning["Warning"].startswith("Data structures are summed over the processes")


def test_each_thread_has_its_own_tag(work):
    _, tables = build_and_run(work, PROGRAMS / "byfl" / "threads.c", "-O1", "-pthread",
                              "-bf-every-bb", "-bf-cache-model", "-bf-max-set-bits=1")
    flops = collections.Counter()
    for tag, count in tables.table("Basic blocks").values("Tag", "Floating-point operations"):
        flops[tag] += count
    for tag in ("1000", "2000", "3000"):
        assert tables.keys(f"User-defined tag {tag}")["Floating-point operations"] == int(tag)
        assert flops[tag] == int(tag)
    assert tables.table("Remote shared cache model data")
    assert tables.table("Warnings")[0]["Warning"].startswith(
        "For -bf-cache-model, -bf-every-bb: approximate")


def test_rows_of_blocks_from_sonde_cc(work):
    built = work.sonde("cc", "-O1", "-pthread", PROGRAMS / "byfl" / "threads.c", "-o", "threads")
    assert built.returncode == 0, built.stderr
    assert work.native("./threads", env={**os.environ, "SONDE_OUTPUT": str(work.profile),
                                         "SONDE_OPTIONS": "--merge-blocks 1k"}).returncode == 0
    report = work.report()
    assert sum(row["fp_ops"] for row in report["block_rows"]) == 6000
    assert sum(row["instructions"] for row in report["block_rows"]) == (
        report["totals"]["instructions"])
    assert {row["blocks"] for row in report["block_rows"][:-1]} == {1000}
