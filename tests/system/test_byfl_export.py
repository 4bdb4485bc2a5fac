"""--format byfl and byfl-text for profiles of machine code."""
import os

import pytest

import trace_files
from byfl_files import SAMPLES, Tables
from harness import ROOT

DETAILS = ("--line-bytes", "1", "--word-strides", "--footprint-sites", "--object-records",
           "--sweep-ways", "all", "--sweep-set-bits", "2", "--cache-levels", "4K",
           "--cache-line-bytes", "64")


def export(work, *options, profile=None):
    result = work.sonde("report", "--format", "byfl", "-o", "out.byfl", *options,
                        profile or work.profile)
    assert result.returncode == 0, result.stderr
    return Tables(work.path / "out.byfl")


def summary(work, *options):
    result = work.sonde("report", "--format", "byfl-text", *options, work.profile,
                        env={**os.environ, "LC_ALL": "C"})
    assert result.returncode == 0, result.stderr
    return [" ".join(line.split()[1:]) for line in result.stdout.splitlines()]


def run_counted(work, *options):
    program = work.build("byfl/counted.S", "-g", "-nostdlib", "-static")
    assert work.run(program, options=options).returncode == 0


def test_counters(work):
    run_counted(work)
    # walk runs twice: 5 loads of 48 bytes, 8 flops and a return each time. There are 3 calls.
    lines = summary(work)
    assert lines[1:6] == [
        "168 bytes (120 loaded + 48 stored)", "16 flops", "19 integer ops",
        "40 memory ops (13 loads + 27 stores)",
        "15 branch ops (0 unconditional and direct + 8 conditional or indirect "
        "+ 6 function calls or returns + 1 other)"]
    assert {"90 TOTAL OPS", "8 loads of 64-bit floating-point values", "4.0000 elements per vector",
            "24 stores of 8-bit integers", "10.5000 bytes per flop"} <= set(lines)
    tables = export(work)
    assert tables.names == [
        "Basic-block accesses", "Functions", "Called functions", "Vector operations", "Program",
        "Memory accesses by data type", "Instruction mix", "Instruction dependencies",
        "Environment variables", "Command line", "Byfl options", "System information"]
    assert tables.table("Functions").values(
        "Mangled function name", "Invocations", "Floating-point operations",
        "Conditional branch operations (taken)")[1:] == [("outer", 1, 0, 0), ("walk", 2, 16, 6)]
    assert tables.table("Called functions").values("Invocations", "Mangled function name") == [
        (2, "walk"), (1, "outer")]
    assert list(tables.table("Vector operations")[0].values()) == [4, 32, True, 2, "walk", "walk"]
    assert tables.table("Basic-block accesses").values("Invocations", "Instructions")[0] == (8, 4)
    assert tables.keys("Instruction mix")["addsd"] == 8
    assert ("jnz", "dec", 8) in tables.table("Instruction dependencies").values(
        "Opcode", "Dependency 1", "Tally")


@pytest.mark.parametrize("options", [("--all", "--cache-sweep"), DETAILS])
def test_memory_tables(work, options):
    run_counted(work, *options)
    tables, reference = export(work), Tables(SAMPLES / "sample.byfl")
    assert ("Warnings" in tables.names) == (options != DETAILS)
    for table in tables:
        if table.name in reference.names and not table.is_keys:
            assert set(table.columns) <= set(reference.table(table.name).columns)
    # Bytes 0-23, 32-39, 48-55 and 128-143 of the data, and two return addresses.
    assert tables.keys("Program")["Unique addresses loaded or stored"] == 72
    assert tables.table("Functions").function("walk")["Unique bytes"] == 64
    assert list(tables.table("Memory locality")[-1].values()) == [72, 168]
    sites = tables.table("Strided accesses")
    walk = sites.where("Instruction", "addsd (%rsi), %xmm0")
    assert (walk["2 word strides"], walk["Other strides"], walk["Total backward strides"],
            walk["Constant address"]) == (6, 1, 1, False)
    vector = sites.where("Word size", 16)
    assert (vector["0 word strides"], vector["Constant address"]) == (1, True)
    assert tables.table("Data-structure accesses").where("Bytes loaded", 96)["Bytes stored"] == 24
    cache = tables.keys("Private cache summary")
    for sets in (1, 2):
        assert cache["Total cache accesses"] == 40 == cache["Cold misses"] + sum(
            tally for size, tally in tables.table("Private cache model data").values(
                "Set size", "Tally") if size == sets)


def test_details(work):
    run_counted(work, *DETAILS)
    tables = export(work)
    assert sum(row["Tally"] for row in tables.table("Reuse distance")) == 168 - 72
    assert tables.table("Strided accesses").where("Word size", 1)["Unique bytes"] == 24
    # The vector, the returns of outer and the three calls each keep to one address.
    assert ("72 unique bytes (32 from single-target loads and stores + 56 from multiple-target "
            "loads and stores - 16 overlapped)") in summary(work)
    assert "Unique addresses loaded or stored" not in export(
        work, "--function", "walk").keys("Program")


def test_call_stacks(work):
    run_counted(work, "--path-footprint")
    assert export(work).table("Functions").values(
        "Demangled call stack", "Floating-point operations", "Store operations", "Unique bytes",
        "Conditional branch operations (taken)") == [
            ("_start", 0, 26, 32, 0), ("outer # _start", 0, 1, 16, 0),
            ("walk # _start", 8, 0, 56, 3), ("walk # outer # _start", 8, 0, 56, 3)]


@pytest.mark.parametrize("merge", [1, 5, 1000])
def test_rows_of_blocks_add_up(work, merge):
    run_counted(work, "--merge-blocks", merge)
    report = work.report()
    rows = report["block_rows"]
    assert [row["first_block"] for row in rows] == list(range(0, 15, merge))
    for key in ("instructions", "stores", "bytes_loaded", "branches_taken", "ops"):
        assert sum(row[key] for row in rows) == report["totals"][key]
    assert export(work).table("Basic blocks").values("Floating-point operations") == [
        (row["fp_ops"],) for row in rows]


def test_the_limit_of_rows_is_told(work):
    run_counted(work, "--max-block-rows", "3")
    tables = export(work)
    assert tables.table("Basic blocks").values("Mangled function name") == [
        ("_start",), ("outer",), ("walk",)]
    assert "end after 3 of 15 blocks" in tables.table("Warnings")[0]["Warning"]


def test_merged_runs_add_up(work):
    for name in ("a", "b"):
        run_counted(work, *DETAILS, "--path-footprint", "--block-rows")
        work.profile.rename(work.path / name)
    assert work.sonde("merge", "-o", work.profile, "a", "b").returncode == 0
    one, both = export(work, profile="a"), export(work)
    for name, column in [("Functions", "Bytes loaded"), ("Strided accesses", "2 word strides"),
                         ("Data-structure accesses", "Load operations"),
                         ("Reuse distance", "Tally")]:
        assert sorted(both.table(name).values(column)) == sorted(
            (2 * count,) for count, in one.table(name).values(column))
    assert both.table("Basic blocks")[-1]["Basic block number"] == 29


def test_a_trace_has_only_what_it_tells(work):
    (work.path / "trace").write_text(trace_files.LACKEY)
    assert work.sonde("analyze", "--all", "--block-rows", "--path-blocks", "-o", work.profile,
                      "trace").returncode == 0
    program = export(work).keys("Program")
    assert program["Load operations"] == work.report()["totals"]["loads"] > 0
    assert "Floating-point operations" not in program
    assert not [line for line in summary(work) if line.endswith(("flops", "TOTAL OPS"))]


@pytest.mark.parametrize("name", ["tiny-format-1.sonde", "arrays-format-2.sonde"])
def test_older_profiles(work, name):
    profile = ROOT / "tests" / "samples" / name
    assert export(work, profile=profile).keys("Program")["Bytes loaded"] == work.report(
        profile=profile)["totals"]["bytes_loaded"]


def test_earlier_abbreviations_stay(work):
    run_counted(work, "--foot", "--obj", "--wor", "--me", "1G", "--reuse-", "loads")
    assert {"footprint", "objects", "working_set", "reuse"} <= set(work.report("--ex", "--c", "1K"))
