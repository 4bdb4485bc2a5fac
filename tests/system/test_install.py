"""Each way to install Sonde gives one that works once its source and build are gone."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, SONDE, WORKLOADS

KINDS = ["clone", "deb", "tarball"]
WITH_LLVM = pytest.mark.skipif(not (SONDE.parent / "sonde-ir").exists(),
                               reason="this machine builds without LLVM")
# Unoptimised and without debug information, which is the quickest to compile.
QUICK = "-DCMAKE_BUILD_TYPE=None"
SYSTEM_PATH = {"PATH": "/usr/bin:/bin"}
# From the comment in spmv.c.
SPMV_FLOPS = 2 * 200000 * 16


def output_of(*command, **settings):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def clone_into(folder):
    """Of the last commit, as a user would get it."""
    if not (ROOT / ".git").exists():
        pytest.skip("this tree is not a git repository")
    output_of("git", "clone", "--quiet", "--depth", "1", ROOT.as_uri(), folder)
    return folder


def install_deb(deb, root):
    """dpkg checks the dependencies against a copy of this machine's list, and changes only that."""
    records = root / "dpkg"
    (records / "updates").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", records)
    shutil.copytree("/var/lib/dpkg/info", records / "info", ignore=lambda _, names: [
        name for name in names if name != "format"])
    output_of("dpkg", "--force-not-root", "--force-bad-path", f"--admindir={records}",
              f"--instdir={root}", "--log=/dev/null", "--path-include=*", "--install", deb)
    return root / "usr"


def unpack(tarball, folder):
    folder.mkdir()
    output_of("tar", "-xf", tarball, "-C", folder)
    (tree,) = folder.iterdir()
    return tree


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The three installations, and the two packages, from one build."""
    folder = tmp_path_factory.mktemp("install")
    clone = clone_into(folder / "a clone")
    output_of(clone / "scripts" / "build", QUICK)
    output_of(clone / "scripts" / "package", "--host-libraries")
    output_of("cmake", "--install", clone / "build", "--prefix", folder / "prefix")
    packages = (clone / "build" / "packages").rename(folder / "packages")
    shutil.rmtree(clone)
    (deb,), (tarball,) = packages.glob("*.deb"), packages.glob("*.tar.gz")
    return {"clone": (folder / "prefix").rename(folder / "moved, with blanks"),
            "deb": install_deb(deb, folder / "root"),
            "tarball": unpack(tarball, folder / "a user's folder"),
            "deb file": deb, "tarball file": tarball}


@pytest.fixture(params=KINDS)
def tree(request, made):
    return made[request.param]


def spmv_flops(work, sonde, profile):
    report = json.loads(output_of(*sonde, "report", "--format", "json", profile, cwd=work.path))
    return [row["flops"] for row in report["functions"] if row["name"] == "spmv"]


def check_main_job(work, *sonde):
    """`sonde` is a command in which the current folder is the workspace."""
    def said(*arguments):
        return output_of(*sonde, *arguments, cwd=work.path)

    said("run", "--cache", "--patterns", "-o", "x.sonde", "--", "./spmv", "1")
    assert spmv_flops(work, sonde, "x.sonde") == [SPMV_FLOPS]
    assert "spmv.c:15" in said("report", "x.sonde")
    page = said("report", "--format", "html", "x.sonde")
    assert page.lower().startswith("<!doctype html>") and "Chart.js" in page and "spmv" in page
    assert re.search(r"\n[1-9]\d+ passed, 0 failed, \d+ skipped\n$", said("selftest"))


def test_main_job_through_a_link(work, tree):
    work.build(WORKLOADS / "spmv.c", "-O2", "-g")
    (work.path / "link").symlink_to(tree / "bin" / "sonde")
    check_main_job(work, "env", "-i", "./link")


def test_the_environment_reaches_the_program_untouched(work, tree):
    variables = {"LD_LIBRARY_PATH": "/absent", "A": "b c"}
    assert output_of(tree / "bin" / "sonde", "run", "-o", work.profile, "/usr/bin/env",
                     env=variables) == "LD_LIBRARY_PATH=/absent\nA=b c\n"


def test_files_arrive(tree):
    expected = ["include/sonde/region.h", "share/bash-completion/completions/sonde",
                *(f"share/doc/sonde/{name}" for name in ("LICENSE", "LICENSE-LLVM", "README.md",
                                                         "docs/install.md"))]
    assert [name for name in expected if not (tree / name).is_file()] == []
    assert "SONDE SELFTEST" in output_of("man", "--manpath", tree / "share" / "man", "sonde")
    for link in (path for path in tree.rglob("*") if path.is_symlink()):
        assert link.resolve(strict=True).is_relative_to(tree)


def test_the_library_links_and_runs(work, tree):
    (library,) = tree.rglob("libsonde.so")
    program = work.path / "model_swap"
    output_of("gcc", "-O2", "-I", tree / "include", ROOT / "examples/model_swap/model_swap.c",
              library, "-o", program)
    assert "phase 0" in output_of(program, work.profile,
                                  env={"LD_LIBRARY_PATH": str(library.parent)})


def check_compiling(work, tree):
    variables = {"PATH": f"{tree / 'bin'}:{SYSTEM_PATH['PATH']}", "SONDE_OUTPUT": "ir.sonde"}
    output_of("sonde", "cc", "-O2", WORKLOADS / "spmv.c", "-o", "spmv", cwd=work.path,
              env=variables)
    output_of("./spmv", "1", cwd=work.path, env=variables)
    assert spmv_flops(work, [tree / "bin" / "sonde"], "ir.sonde") == [SPMV_FLOPS]
    (work.path / "old.c").write_text(
        "#include <byfl.h>\nint main(void) { bf_enable_counting(1); return 0; }\n")
    output_of("bf-clang", "old.c", "-o", "old", cwd=work.path, env=variables)
    assert "BYFL_SUMMARY" in output_of("./old", cwd=work.path, env=SYSTEM_PATH)


@WITH_LLVM
def test_compiling(work, tree):
    check_compiling(work, tree)


@WITH_LLVM
def test_the_run_times_source_is_whole(work, made):
    """It is compiled when a program is linked for another target."""
    if not shutil.which("aarch64-linux-gnu-gcc"):
        pytest.skip("needs the cross compiler for AArch64")
    output_of(made["deb"] / "bin" / "sonde", "cc", "--target=aarch64-linux-gnu",
              WORKLOADS / "spmv.c", "-o", work.path / "spmv")
    assert "sonde_ir_" in output_of("aarch64-linux-gnu-nm", work.path / "spmv")


def packages_in(deb, field):
    return set(re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "--field", deb, field)))


def test_the_deb_depends_on_its_libraries_but_not_on_llvm(made):
    needed = {name for program in ("bin/sonde", "bin/sonde-engine", "lib/libsonde.so")
              for name in re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p",
                                                                 made["deb"] / program))}
    owners = output_of("dpkg-query", "--search", *(f"*/x86_64-linux-gnu/{name}" for name in needed))
    assert packages_in(made["deb file"], "Depends") == set(re.findall(r"^[^:]+", owners, re.M))


@WITH_LLVM
def test_the_deb_recommends_llvm(made):
    assert "clang-19" in packages_in(made["deb file"], "Recommends")


def test_the_debs_copyright_has_every_licence(made):
    folder = made["deb"] / "share" / "doc" / "sonde"
    licences = [path.read_text() for path in folder.glob("LICENSE*")]
    assert len(licences) >= 3
    assert all(text in (folder / "copyright").read_text() for text in licences)


def elf_files(tree):
    return [path for path in tree.rglob("*")
            if path.is_file() and not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF"]


def check_carried_libraries(tree):
    """Nothing but glibc comes from outside, whatever LD_LIBRARY_PATH says."""
    carried = {path.name for path in (tree / "lib" / "sonde").glob("*.so.*")}
    for program in ("bin/sonde", "bin/sonde-engine", "lib/libsonde.so"):
        loaded = output_of("ldd", tree / program,
                           env={**SYSTEM_PATH, "LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu"})
        outside = {name for name, path in re.findall(r"(\S+) => (.*) \(", loaded)
                   if not Path(path).resolve().is_relative_to(tree)}
        assert {"libc.so.6"} <= outside <= {"libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1",
                                            "libpthread.so.0"}
    searched = re.findall(r"R(?:UN)?PATH +(.*)", output_of("objdump", "-p", *elf_files(tree)))
    assert searched and all(re.fullmatch(r"\$ORIGIN/[^:]*", path) for path in searched)
    packages = dict(re.findall(r"^  (lib\S+) +(\S+)", (tree / "README").read_text(), re.M))
    assert packages.keys() == carried
    for package in packages.values():
        assert any((tree / "share" / "doc" / "sonde" / "licenses" / package).iterdir())


def newest_glibc_symbol(tree):
    versions = re.findall(r" GLIBC_2\.(\d+)", output_of("objdump", "-p", *elf_files(tree)))
    return max(map(int, versions))


def test_the_tarball_carries_its_libraries(made):
    check_carried_libraries(made["tarball"])


def test_the_tarball_states_its_glibc(made):
    floor = f"2.{newest_glibc_symbol(made['tarball'])}"
    assert made["tarball file"].name.endswith(f"-glibc{floor}.tar.gz")
    assert f"glibc {floor} or later" in (made["tarball"] / "README").read_text()


def test_a_tarball_that_breaks_its_promise_is_refused(work):
    (work.path / "tree" / "bin").mkdir(parents=True)
    (work.path / "new.c").write_text("int gettid(void); int main(void) { return gettid(); }\n")
    work.build(work.path / "new.c", output="tree/bin/new")
    result = work.native("/usr/bin/python3", ROOT / "packaging" / "tarball.py", "tree", ".",
                         "--glibc", "2.28")
    assert result.returncode == 1 and re.search(r"bin/new needs glibc 2\.3\d, not 2\.28",
                                                result.stderr)
    assert not list(work.path.glob("*.gz"))


# Runs a command in the current folder as if that were the root, with the kernel's folders.
ALONE = ("unshare", "--map-root-user", "--mount", "sh", "-c", """
    for folder in dev proc sys; do mkdir -p $folder && mount --rbind /$folder $folder || exit; done
    exec /usr/sbin/chroot . "$@" """, "sh")


@pytest.mark.long
def test_the_portable_tarball_runs_with_only_glibc_2_28(work, tmp_path_factory):
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    if work.native(*ALONE[:3], "true").returncode:
        pytest.skip("this user may not make namespaces")
    clone = clone_into(tmp_path_factory.mktemp("portable") / "clone")
    output_of(clone / "scripts" / "package", "tarball")
    (tarball,) = (clone / "build" / "packages").glob("*-glibc2.28.tar.gz")
    tree = unpack(tarball, work.path / "opt")
    conda = clone / "build" / "portable" / "conda"
    shutil.copytree(conda / "x86_64-conda-linux-gnu" / "sysroot" / "lib64", work.path / "lib64",
                    ignore=shutil.ignore_patterns("*.a"), symlinks=True)
    work.build(WORKLOADS / "spmv.c", "-O2", "-g",
               compiler=conda / "bin" / "x86_64-conda-linux-gnu-gcc")
    shutil.rmtree(clone)
    (work.path / "tmp").mkdir()

    assert newest_glibc_symbol(tree) <= 28
    check_carried_libraries(tree)
    assert "version 2.28" in output_of(*ALONE, "/lib64/libc.so.6", cwd=work.path)
    check_main_job(work, "env", "-u", "TMPDIR", *ALONE,
                   f"/{tree.relative_to(work.path)}/bin/sonde")
    if (SONDE.parent / "sonde-ir").exists():
        check_compiling(work, tree)


@pytest.mark.long
def test_without_llvm(work):
    clone = clone_into(work.path / "clone")
    output_of(clone / "scripts" / "build", "--without-llvm", QUICK)
    output_of(clone / "scripts" / "package", "deb")
    (deb,) = (clone / "build" / "packages").glob("*.deb")
    assert packages_in(deb, "Recommends") == {"binutils"}
    sonde = install_deb(deb, work.path / "root") / "bin" / "sonde"
    shutil.rmtree(clone)
    work.build(WORKLOADS / "spmv.c", "-O2", "-g")
    check_main_job(work, sonde)
    refusal = work.native(sonde, "cc", WORKLOADS / "spmv.c")
    assert refusal.returncode == 1 and "LLVM" in refusal.stderr
