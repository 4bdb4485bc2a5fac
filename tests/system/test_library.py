"""The installed tree: programs, headers, libsonde and its package files."""
import json
import os
import re
import subprocess

import pytest

from harness import ROOT, SONDE

EXAMPLE = ROOT / "examples" / "model_swap"


def output_of(*command, **settings):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Installed in one place and then moved, as packages are."""
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", SONDE.parent, "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "moved")


def library_folder(tree):
    (library,) = tree.rglob("libsonde.so")
    return library.parent


def pkg_config(tree, *options):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(library_folder(tree) / "pkgconfig")}
    return output_of("pkg-config", *options, "sonde", env=environment).split()


def check_example(tree, program, profile):
    printed = output_of(program, profile, env={"LD_LIBRARY_PATH": str(library_folder(tree))})
    phases = re.findall(r"phase \d: entered (\d+) times, hit rate (\S+)", printed)
    assert phases == [("4", "0.875"), ("4", "0.500"), ("4", "1.000")]
    detailed, swapped = map(float, re.findall(r": +hit rate ([\d.]+)", printed))
    assert detailed == pytest.approx((0.875 + 0.5 + 1) / 3, abs=0.001)
    assert swapped == pytest.approx(detailed, abs=0.005)
    # Of 600 intervals, each phase takes 5 to be found and 3 to be measured. At the first two
    # changes, and only then, the last phase's rate is used for one interval of an unknown one.
    assert f"spared {100 * (600 - 3 * 8 + 2) / 600:.1f}%" in printed
    report = json.loads(output_of(tree / "bin" / "sonde", "report", "--format", "json", profile))
    assert report["totals"]["instructions"] == 6_000_000
    assert report["phases"]["intervals"] == [196, 196, 196]


def test_example_with_pkg_config(tree, tmp_path):
    output_of("gcc", "-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror",
              EXAMPLE / "model_swap.c", *pkg_config(tree, "--cflags", "--libs"),
              "-o", tmp_path / "model_swap")
    check_example(tree, tmp_path / "model_swap", tmp_path / "swap.sonde")


def test_example_with_cmake(tree, tmp_path):
    output_of("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={tree}")
    output_of("cmake", "--build", tmp_path)
    check_example(tree, tmp_path / "model_swap", tmp_path / "swap.sonde")


def test_exports_are_the_headers_functions(tree):
    library = library_folder(tree) / "libsonde.so"
    header = "".join((tree / "include" / "sonde" / name).read_text()
                     for name in ("sonde.h", "loop.h"))
    declared = set(re.findall(r"^(?!typedef)\w.*?\b(sonde_\w+)\(", header, re.MULTILINE))
    exported = set(re.findall(r" [^A] (\w+)", output_of("nm", "-D", "--defined-only", library)))
    assert "sonde_feed" in exported
    assert exported == declared
    assert "[libsonde.so.0]" in output_of("readelf", "-d", library)


def test_both_headers_in_cplusplus(tree, tmp_path):
    (tmp_path / "main.cpp").write_text("#include <sonde/region.h>\n#include <sonde/sonde.h>\n"
                                       "int main() { puts(sonde_version()); }\n")
    output_of("g++", "-Wall", "-Wextra", "-Werror", tmp_path / "main.cpp",
              *pkg_config(tree, "--cflags", "--libs"), "-o", tmp_path / "main")
    version = output_of(tmp_path / "main", env={"LD_LIBRARY_PATH": str(library_folder(tree))})
    assert [version.strip()] == pkg_config(tree, "--modversion")


def test_installed_sonde_finds_its_engine(tree, tmp_path):
    output_of(tree / "bin" / "sonde", "run", "-q", "-o", tmp_path / "true.sonde", "--", "true")
    assert "instructions" in output_of(tree / "bin" / "sonde", "report", tmp_path / "true.sonde")


def test_loops(tree, tmp_path):
    system = ROOT / "tests" / "system"
    output_of("gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror",
              system / "programs" / "loop_library.c", *pkg_config(tree, "--cflags", "--libs"),
              "-o", tmp_path / "loops")
    lines = output_of(tmp_path / "loops", system / "loop_measure" / "x86.yml",
                      env={"LD_LIBRARY_PATH": str(library_folder(tree)),
                           "PATH": os.environ["PATH"]}).splitlines()
    assert lines[:4] == ["3 latency 3 3 0 1 -1", "-1 text has no markers",
                         "9 latency 9 9 0.5 1 -1", "9 latency 9 9 0 1 -1"]
    assert json.loads(lines[4])["arch"] == "TOY"
    assert "imulq" in "".join(lines[5:])
