"""`sonde-ir` alone, on programs whose counts and addresses are known."""
import os
import re
import shutil

import pytest

from harness import SONDE, cpu_has
from ir_witness import (ALLOCA, CLANG, NONE, SONDE_IR, SOURCES, VERSION, instrument, link,
                        needs_llvm, observe, run, succeed)

pytestmark = needs_llvm


def offsets(seen, function):
    return [(kind, address - seen.addresses["data"], size)
            for kind, address, size in seen.accesses(function)]


def each(kind, size, *places):
    return [(kind, place, size) for place in places]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_every_form_of_access(work, level):
    seen = observe(work, "memory.ll", level)
    plain = [("load", 61, 3), ("store", 64, 10), ("load", 0, 2), ("store", 0, 2), ("load", 64, 8),
             ("store", 64, 8)]
    scatter, move = each("store", 4, 120, 80, 40, 120), [("load", 64, 7), ("store", 0, 7)]
    assert offsets(seen, "all") == [
        *plain, *each("load", 4, 0, 8, 12), ("store", 68, 4), *each("load", 4, 120, 40, 120),
        *scatter, ("load", 64, 12), ("store", 0, 12), ("store", 64, 5), *move,
        *plain, ("store", 68, 4), *scatter, ("load", 64, 0), ("store", 0, 0), ("store", 64, 0),
        *move]
    # The full scatter and the constant move need no sums. The addition has lanes 0 and 2.
    assert seen.units("all") == seen.recorded_units("all") == [3, 2, 3, 3, 3, 2, 5]
    assert seen.units("main") == seen.recorded_units("main") == [70000]


@pytest.mark.skipif(not cpu_has("avx2"), reason="needs AVX2")
def test_masks_of_signs_and_gathers_by_index(work):
    seen = observe(work, "vectors.c", "-O2", "-mavx2")
    assert offsets(seen, "kernel")[1:] == [*each("load", 8, 64, 136, 88),
                                           *each("store", 8, 800, 808, 816)]
    assert seen.units("kernel") == [3, 3]


@pytest.mark.skipif(not shutil.which("qemu-aarch64") or not shutil.which("aarch64-linux-gnu-gcc"),
                    reason="needs qemu-user and a cross compiler")
@pytest.mark.parametrize("lanes", [4, 32])
def test_scalable_vectors(work, lanes):
    seen = observe(work, "vectors.c", "-O2", "--target=aarch64-linux-gnu", "-march=armv8-a+sve",
                   emulator=["qemu-aarch64", "-cpu", f"max,sve-default-vector-length={8 * lanes}"])
    assert sorted(access for access in offsets(seen, "kernel") if access[2] != 4) == sorted([
        *each("load", 8, *range(0, 88, 8), 0, 40, 80), *each("store", 8, *range(800, 888, 8)),
        ("store", 1600, 8 * lanes)])
    units = seen.units("kernel")
    assert units == seen.recorded_units("kernel")
    assert units.count(11) == 3 and 3 in units and 8 * lanes in units


@pytest.mark.parametrize("flags, again", [(["-O0", "-g"], False), (["-O2", "-g", "-fPIC"], False),
                                          (["-Os"], True)])
def test_awkward_functions(work, flags, again):
    seen = observe(work, "functions.c", *flags, optimizes_again=again)
    assert seen.output == "early\n3 0 320 106.5\n7 1 10 5 11 4 25 1\n"
    names = re.findall(r"\b[a-z_]+_\d+(?=\()", (SOURCES / "functions.c").read_text())
    assert seen.calls() == {"main": 1, **{name: int(name.split("_")[-1]) for name in names}}
    assert [(seen.say(row.name), seen.say(seen.functions[row.function].name))
            for row in seen.aliases] == [("other_name", "pure_1")]


def test_attributes_that_are_no_longer_true_are_dropped(work):
    instrument(work, "functions.c", "-O2")
    text = (work.path / "instrumented.ll").read_text()
    groups = re.findall(r"@pure_1[\w.]*\(.*?(#\d+)", text)
    assert len(groups) >= 3
    for group in groups:
        assert "memory(" not in re.search(f"attributes {group} = .*", text)[0]


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-g"],
                                   ["-O1", "-Xclang", "-disable-llvm-passes"]])
def test_coroutines_and_exceptions(work, flags):
    seen = observe(work, "coroutine.cpp", "-std=c++20", *flags, libraries=["-lstdc++"])
    assert seen.output == "0 1 2 "
    calls = seen.calls()
    assert (calls["_ZN6shapes5countEi.resume"], calls["_ZN6shapes5checkIiEET_S1_i"]) == (6, 5)
    landings = [seen.counters[block.counter] for block in seen.blocks if block.flags & 4]
    assert sum(landings) == 2


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_data_objects(work, level):
    instrument(work, "objects.c", level, "-g", options=["--strip-debug"])
    assert "!dbg" not in (work.path / "instrumented.ll").read_text()
    link(work, level)
    seen = run(work, variables={"TRACE": "1"})
    fixed, sized, first, second, aligned, mapped = (int(word, 16) for word in seen.output.split())
    assert [(seen.say(row.origin), row.line, address, size, old)
            for row, address, size, old, _ in seen.stream.notices] == [
        ("calloc", 13, first, 30, 0), ("realloc", 15, second, 5000, first),
        ("posix_memalign", 17, 0, 64, 0), ("posix_memalign", 17, aligned, 128, 0),
        ("mmap", 18, mapped, 8192, 0), ("munmap", 20, mapped, 4096, 0), ("free", 21, second, 0, 0),
        ("free", 22, aligned, 0, 0)]
    stack = {seen.say(seen.objects[site.object].name): extent
             for site, extent in seen.extents("main") if site.form == ALLOCA}
    assert (stack["fixed"], stack["sized"]) == ((fixed, 24), (sized, 3))
    rows = {seen.say(row.name): (row.line, row.bytes, seen.say(row.origin)) for row in seen.objects}
    assert (rows["table"], rows["first"]) == ((7, 40, ".bss"), (13, 0, "calloc"))


def test_lines_and_inlining(work):
    (work.path / "lines.c").write_text("static inline int inner(volatile int *p) {\n"
                                       "  return *p; }\nvolatile int x;\n"
                                       "int main(void) {\n  return inner(&x); }\n")
    seen = observe(work, work.path / "lines.c", "-O2", "-g", options=["--option=-bf-strides"])
    load = seen.locations[seen.instruction_locations[0].location]
    call = seen.locations[load.caller]
    assert (seen.say(load.file), load.line, seen.say(load.function)) == (
        str(work.path / "lines.c"), 2, "inner")
    assert (call.line, seen.say(call.function), call.caller) == (5, "main", NONE)
    assert [seen.say(row.text) for row in seen.options] == ["-bf-strides"]
    (site,) = seen.sites
    assert seen.say(site.text).startswith("%1 = load volatile i32, ptr @x")
    assert seen.say(site.symbol) == "x"


def test_a_crash_leaves_counts_and_the_record_of_its_loop(work):
    instrument(work, "crash.c", "-O2")
    link(work, "-O2")
    assert max(run(work).runs("fill")) == 4097  # the block that has begun is counted
    traced = run(work, variables={"TRACE": "1"})
    assert max(traced.runs("fill")) == len(traced.accesses("fill")) == 4096
    assert len(traced.stream.loops) == 1


@pytest.mark.parametrize("options", [[], ["--exclude=main"]])
def test_calls_that_concern_the_run_time(work, options):
    instrument(work, "hooks.c", "-O1", options=options)
    link(work, "-O1")
    assert run(work).output.splitlines() == [
        "prctl 534f4e44 0 - -1 0", "prctl 534f4e44 1 name -1 0", "prctl 3 0 - 0 0", "signal 10",
        "exec /no/such/program", "exec failed", "exiting 0"]


def test_long_blocks_are_cut(work):
    stores = (f"%p{i} = load volatile ptr, ptr @self\nstore volatile ptr @self, ptr %p{i}\n"
              f"%a{i} = alloca i8\n" for i in range(1500))
    (work.path / "long.ll").write_text("@self = global ptr @self\ndefine i32 @main() {\n"
                                       f"{''.join(stores)}ret i32 0\n}}")
    seen = observe(work, work.path / "long.ll", "-O0")
    assert sum(block.instruction_count for block in seen.blocks) == 4501
    assert set(seen.runs("main")) == {1} and len(seen.blocks) > 3
    assert len(seen.accesses("main")) == 3000


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_threads_children_and_handlers_lose_no_count(work, level):
    succeed(work, SONDE, "cc", level, "-pthread", SOURCES / "crowd.c", "-o", "crowd")
    calls = int(succeed(work, "./crowd", env={**os.environ, "SONDE_OUTPUT": str(work.profile)}))
    step = work.report().function("step")
    assert (step["calls"], step["flops"]) == (calls, 2 * calls)


def test_the_linker_can_still_drop_what_is_unused(work):
    (work.path / "unused.c").write_text(
        "void missing(void); static void f(void) { missing(); } void (*table[])(void) = {f};\n"
        "void *more = table; int main(void) { return 0; }")
    sections = ["-O1", "-ffunction-sections", "-fdata-sections"]
    assert observe(work, work.path / "unused.c", *sections,
                   libraries=["-Wl,--gc-sections"]).calls() == {"f": 0, "main": 1}


NAMES = """
define void @_ZN1n1fEPKci() { ret void }
define void @_Z1gIiEvT_() { ret void }
define internal void @h.omp_outlined() { ret void }
define void @_QMgridPstep() { ret void }
define ptr @bf_categorize_counters() { ret ptr null }
define available_externally i32 @abs(i32 %x) { ret i32 %x }
define i32 @main() { ret i32 0 }
"""


@pytest.mark.parametrize("options, expected", [
    (["--byfl"], "_ZN1n1fEPKci _Z1gIiEvT_ h.omp_outlined _QMgridPstep main"),
    (["--include=n::f( char const *,int )", "--include=h"], "_ZN1n1fEPKci h.omp_outlined"),
    (["--include=void g<int>(int)", "--include=grid::step"], "_Z1gIiEvT_ _QMgridPstep"),
    (["--include=f", "--include=mai"], ""),
    (["--byfl", "--exclude=g<int>(int)", "--exclude=_ZN1n1fEPKci", "--exclude=main"],
     "h.omp_outlined _QMgridPstep")])
def test_choice_of_functions(work, options, expected):
    (work.path / "names.ll").write_text(NAMES)
    instrument(work, work.path / "names.ll", options=options)
    link(work)
    assert list(run(work).calls()) == expected.split()


def test_a_second_time_changes_nothing(work):
    instrument(work, "memory.ll")
    once = (work.path / "instrumented.ll").read_text()
    twice = succeed(work, SONDE_IR, "-", "-S", "-o", "-", input=once)
    assert re.findall(r"^define .*?\(|sonde\.unit", twice, re.M) == re.findall(
        r"^define .*?\(|sonde\.unit", once, re.M)


def test_text_as_editors_save_it(work):
    saved = b"\xef\xbb\xbf" + NAMES.replace("\n", "\r\n").encode()
    assert succeed(work, SONDE_IR, "-", "-S", "-o", "-", input=saved.decode()) == succeed(
        work, SONDE_IR, "-", "-S", "-o", "-", input=NAMES)


def refusal(work, contents, *options):
    (work.path / "bad").write_bytes(contents)
    result = work.native(SONDE_IR, "bad", "-o", "out", *options)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert not (work.path / "out").exists()
    return result.stderr


@pytest.mark.parametrize("contents, message", [
    (b"define void @f() {\n  fly\n}", "bad:2:3: error: expected instruction opcode"),
    (b"define i8 @f() {\n %a = add i8 %a, 1\n ret i8 %a }", "Only PHI nodes may reference"),
    (b"BC\xc0\xde\x35\x14", "is not valid IR"), (b"\x7fELF\2\1\1\0", "is not valid IR"),
    (b'target datalayout = "e-p:32:32"\ntarget triple = "i686-linux"', "must be 64-bit")])
def test_bad_input(work, contents, message):
    assert message in refusal(work, contents)


@pytest.mark.parametrize("options", [[], ["--check"]])
def test_bitcode_of_another_version(work, options):
    other = next((number for number in range(14, 30)
                  if str(number) != VERSION and shutil.which(f"clang-{number}")), None)
    if not other:
        pytest.skip(f"needs a clang besides {CLANG}")
    succeed(work, f"clang-{other}", "-c", "-emit-llvm", SOURCES / "crash.c", "-o", "other.bc")
    message = refusal(work, (work.path / "other.bc").read_bytes(), *options)
    assert f"is bitcode of LLVM {other}, but this Sonde was built for LLVM {VERSION}" in message
