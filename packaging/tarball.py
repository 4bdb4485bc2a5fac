"""Makes a tarball that carries its libraries, of an installed tree.

Every library but glibc and LLVM is copied to lib/sonde, with its licence. Each file finds them by
a path relative to itself that is written into it, so no variable has to be set, and a profiled
program inherits none.
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Dict, Iterable, List, NamedTuple, Optional, Tuple

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|pthread|rt|util|resolv))\.so\.\d+")
# `sonde cc` needs the system's clang in any case, and that brings this library.
LLVM = re.compile(r"libLLVM.*")
COMMON_LICENCES = Path("/usr/share/common-licenses")

Version = Tuple[int, ...]


class Origin(NamedTuple):
    """Where a library comes from."""
    file: Path
    package: str
    version: str
    distribution: str
    licences: List[Path]


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], encoding="utf-8",
                                   env={**os.environ, "LC_ALL": "C"})


def elf_files(tree: Path) -> List[Path]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [path for path in sorted(tree.rglob("*"))
            if path.is_file() and not path.is_symlink() and is_elf(path)]


def needed_by(file: Path) -> List[str]:
    return re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", file))


def to_carry(file: Path) -> List[str]:
    return [name for name in needed_by(file) if not (GLIBC.fullmatch(name) or LLVM.fullmatch(name))]


def find_libraries(file: Path, found: Dict[str, Path]) -> None:
    """Adds what `file` needs, and what those need, as the loader finds them."""
    names = to_carry(file)
    places = dict(re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", file))) if names else {}
    for name in names:
        if name not in places:
            sys.exit(f"{file} needs {name}, which was not found")
        if name not in found:
            found[name] = Path(places[name]).resolve()
            find_libraries(found[name], found)


def conda_licences(package: Path, terms: str) -> List[Path]:
    files = [file for place in ("info", "share") for file in package.glob(f"{place}/licenses/**/*")
             if file.is_file()]
    # SQLite has a blessing in place of a licence, since it is in the public domain.
    if not files and terms != "blessing":
        sys.exit(f"{package.name} has no licence file")
    # The LGPL 3 and GCC's exception only add to the GPL 3.
    return files + [COMMON_LICENCES / "GPL-3"] * ("GPL-3" in terms)


def conda_origin(library: Path, environment: Path) -> Optional[Origin]:
    """The package's own copy is taken, since the installed one has this machine's paths in it."""
    inside = os.path.relpath(library, environment)
    for path in (environment / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        if inside in record["files"]:
            folder = Path(record["extracted_package_dir"])
            return Origin(folder / inside, record["name"], record["version"], "conda-forge",
                          conda_licences(folder, record["license"]))
    return None


def debian_origin(library: Path) -> Origin:
    """dpkg may know /usr/lib/x as /lib/x."""
    owners = subprocess.run(["dpkg-query", "--search", library, re.sub("^/usr", "", str(library))],
                            capture_output=True, encoding="utf-8", check=False).stdout
    if not owners:
        sys.exit(f"{library} belongs to no package, so its licence is unknown")
    package, version, distribution = output_of(
        "dpkg-query", "--show", "--showformat", "${Package} ${Version} ${source:Package}",
        owners.partition(": ")[0]).split()
    terms = Path("/usr/share/doc", package, "copyright")
    cited = re.findall(r"common-licenses/([\w+-]+(?:\.\d+)?)", terms.read_text(errors="replace"))
    return Origin(library, package, version, f"Debian (source package {distribution})",
                  [terms, *(COMMON_LICENCES / name for name in sorted(set(cited))
                            if (COMMON_LICENCES / name).exists())])


def copy_licences(origin: Origin, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not origin.licences:
        (folder / "LICENSE").write_text(f"{origin.package} is in the public domain.\n")
    for licence in origin.licences:
        shutil.copyfile(licence, folder / licence.name)


def point_at(file: Path, libraries: Path) -> None:
    """DT_RPATH comes before LD_LIBRARY_PATH, which on a cluster leads to all sorts of versions.
    But it would also hold for what LLVM needs, so a user of LLVM gets DT_RUNPATH."""
    needed = needed_by(file)
    if needed:
        output_of("patchelf", "--remove-rpath", file)
    if to_carry(file):
        kind = [] if any(map(LLVM.fullmatch, needed)) else ["--force-rpath"]
        output_of("patchelf", *kind, "--set-rpath",
                  f"$ORIGIN/{os.path.relpath(libraries, file.parent)}", file)


def carry_libraries(tree: Path, environment: Optional[Path]) -> Dict[str, Origin]:
    found: Dict[str, Path] = {}
    for file in elf_files(tree):
        find_libraries(file, found)
    origins = {name: (environment and conda_origin(path, environment)) or debian_origin(path)
               for name, path in sorted(found.items())}
    for name, origin in origins.items():
        shutil.copyfile(origin.file, tree / "lib/sonde" / name)
        (tree / "lib/sonde" / name).chmod(0o755)
        copy_licences(origin, tree / "share/doc/sonde/licenses" / origin.package)
    for file in elf_files(tree):
        point_at(file, tree / "lib/sonde")
    return origins


def parse_version(text: str) -> Version:
    return tuple(int(part) for part in text.split("."))


def oldest_glibc(file: Path) -> Version:
    needs = output_of("readelf", "--version-info", file).partition("Version needs")[2]
    versions = re.findall(r"Name: GLIBC_(\S+)", needs.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36"))
    if not all(re.fullmatch(r"[\d.]+", version) for version in versions):
        sys.exit(f"cannot tell which glibc {file} needs: {' '.join(versions)}")
    return max(map(parse_version, versions), default=())


def glibc_floor(files: Iterable[Path], promised: Optional[str]) -> str:
    version, file = max((oldest_glibc(file), file) for file in files)
    floor = ".".join(map(str, version))
    if promised and version > parse_version(promised):
        sys.exit(f"{file} needs glibc {floor}, not {promised}")
    return promised or floor


def write_readme(tree: Path, floor: str, origins: Dict[str, Origin]) -> None:
    rows = "".join(f"  {name:<20} {origin.package} {origin.version}, from {origin.distribution}\n"
                   for name, origin in origins.items())
    (tree / "README").write_text(f"""\
Sonde for Linux with glibc {floor} or later. Keep this folder anywhere, and run bin/sonde;
`bin/sonde selftest` checks that it works. The manual starts at share/doc/sonde/README.md.

These libraries in lib/sonde are other people's work. Their licences are in
share/doc/sonde/licenses, and the distributions named here have their sources.

{rows}""")


def pack(tree: Path, path: Path) -> None:
    def for_anyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
        entry.mode = 0o755 if entry.mode & 0o100 else 0o644
        return entry

    aside = path.with_suffix(".part")
    with tarfile.open(aside, "w:gz", compresslevel=6) as archive:
        archive.add(tree, tree.name, filter=for_anyone)
    aside.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="the installation, which is changed")
    parser.add_argument("output", type=Path, help="the folder for the tarball")
    parser.add_argument("--conda", type=Path, help="the environment that the libraries are from")
    parser.add_argument("--glibc", help="fail if a file needs a later glibc than this")
    options = parser.parse_args()
    origins = carry_libraries(options.tree, options.conda and options.conda.resolve())
    floor = glibc_floor(elf_files(options.tree), options.glibc)
    write_readme(options.tree, floor, origins)
    path = options.output / f"{options.tree.name}-{os.uname().machine}-glibc{floor}.tar.gz"
    pack(options.tree, path)
    print(f"Made {path}, for glibc {floor} or later")


if __name__ == "__main__":
    main()
