"""Code that has changed never runs in its old form, and is credited to what it is now."""
import pytest

from cases import built, check

program = built("changing_code/jit.c")
program_with_executable_stack = built("changing_code/jit.c", "-zexecstack")

SUM_OF_VERSIONS = str(sum(range(100)) + 50)


def plugin(work, name, value, *flags):
    return work.build("changing_code/plugin.c", "-O1", "-g", "-shared", "-fPIC", f"-DNAME={name}",
                      f"-DVALUE={value}", *flags, output=f"{name}.so")


@pytest.mark.parametrize("case", [
    "write_xor_execute", "writable_and_executable", "dual_mapping", "system_v_memory",
    "written_file", "own_memory_file", "fixed_mapping", "moved_mapping", "half_failed_protection"])
def test_each_version_runs_and_is_counted(work, program, case):
    check(work, SUM_OF_VERSIONS, program, case)
    generated = [row for row in work.report("--by", "modules")["modules"]
                 if row["module"] == "[anonymous]" or "memfd:code" in row["module"]]
    calls = 200 * 3 + (case == "own_memory_file")
    assert sum(row["instructions"] for row in generated) == 2 * calls


@pytest.mark.parametrize("case, output", [
    ("across_mappings", "10"), ("dropped_page", "2 1"), ("own_block", "1 2 3 "),
    ("patched_by_thread rwx", "9"), ("patched_by_thread rx", "9"),
    ("withdrawn", "1 fault 1 fault "), ("left_out_of_child", "1 fault 1 ")])
def test_change_takes_effect(work, program, case, output):
    check(work, output, program, *case.split())


@pytest.mark.parametrize("case", ["stack", "thread_stack"])
def test_executable_stack(work, program, program_with_executable_stack, case):
    check(work, SUM_OF_VERSIONS, program_with_executable_stack, case)
    check(work, "", program, case, status=-11)


def test_library_makes_the_stack_executable(work, program):
    check(work, SUM_OF_VERSIONS, program, "stack_after_dlopen",
          plugin(work, "first", 1, "-zexecstack"))


def test_address_reused_by_another_library(work, program):
    check(work, "10 10 20 20 20 10 10 reused 1",
          program, "plugins", plugin(work, "first", 1), plugin(work, "other", 2))
    report = work.report("--by", "functions")
    assert (report.function("first")["calls"], report.function("other")["calls"]) == (4, 3)
    assert {row["module"].rpartition("/")[2]: row["calls"]
            for row in report.rows("functions", name="entry")} == {"first.so": 4, "other.so": 3}


def test_deleted_library_keeps_its_symbols(work, program):
    library = plugin(work, "first", 1)
    row = work.count(program, "deleted_plugin", library, views="functions").function("first")
    assert not library.exists()
    assert row["calls"] == 2 and row["file"].endswith("plugin.c")
