"""Each kind of bad input gets one line and its exit status, and harms no profile."""
import os
import random
import resource
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest

from harness import ROOT, SONDE

SAMPLE = ROOT / "tests" / "samples" / "tiny-format-1.sonde"
TRUE = Path("/bin/true").read_bytes()
LOADER = b"/lib64/ld-linux-x86-64.so.2"


def assert_refused(result, status, *phrases):
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    (line,) = result.stderr.splitlines()
    assert line.startswith("sonde: ") and all(phrase in line for phrase in phrases), line


def patched(data, offset, form, value):
    return data[:offset] + struct.pack(form, value) + data[offset + struct.calcsize(form):]


@pytest.fixture
def old_profile(work):
    """Afterwards it must be as it was, with nothing left beside it."""
    work.profile = work.path / "out" / "old.sonde"
    work.profile.parent.mkdir()
    shutil.copyfile(SAMPLE, work.profile)
    yield
    assert work.profile.read_bytes() == SAMPLE.read_bytes()
    assert list(work.profile.parent.iterdir()) == [work.profile]


@pytest.mark.parametrize("name, status, phrase", [
    ("./absent", 127, "No such file"), ("absent", 127, "not found"), ("", 127, "not found"),
    ("here", 127, "./"), ("./unexecutable", 126, "Permission denied"), ("/", 126, "directory"),
    ("./here/below", 126, "Not a directory"), ("./fifo", 126, "Permission denied"),
    ("./two\nlines", 127, "No such file")])
def test_program_that_cannot_be_opened(work, old_profile, name, status, phrase):
    shutil.copy("/bin/true", work.path / "here")
    shutil.copyfile("/bin/true", work.path / "unexecutable")
    os.mkfifo(work.path / "fifo", 0o755)
    assert_refused(work.run(name, env={"PATH": "/usr/bin"}), status, phrase)


BAD_PROGRAMS = {
    "empty": (b"", 126, "neither an ELF"),
    "Windows": (b"MZ\x90\0" + bytes(500), 126, "neither an ELF"),
    "AArch64": (patched(TRUE, 18, "<H", 183), 126, "another processor"),
    "object": (patched(TRUE, 16, "<H", 1), 126, "not a program"),
    "cut in the header": (TRUE[:30], 126, "cut off"),
    "cut in the segment table": (TRUE[:200], 126, "cut off"),
    "cut in the code": (TRUE[:len(TRUE) // 2], 126, "cut off"),
    "damaged": (patched(TRUE, 54, "<H", 7), 126, "damaged"),
    "no loader": (TRUE.replace(LOADER, LOADER[:-1] + b"9"), 127, "ld-linux-x86-64.so.9"),
    "no interpreter": (b"#!/absent/shell\n", 127, "/absent/shell"),
    "Windows line ends": (b"#!/bin/sh\r\n", 127, "Windows line break"),
    "own interpreter": (b"#!./program\n", 126, "nested"),
}


@pytest.mark.parametrize("kind", BAD_PROGRAMS)
def test_file_that_is_no_usable_program(work, old_profile, kind):
    content, status, phrase = BAD_PROGRAMS[kind]
    (work.path / "program").write_bytes(content)
    (work.path / "program").chmod(0o755)
    assert_refused(work.run("./program"), status, "./program", phrase)


@pytest.mark.parametrize("flag", ["-m32", "-mx32"])
def test_32_bit_program(work, old_profile, flag):
    (work.path / "small.S").write_text(".globl _start\n_start: ud2\n")
    program = work.build(work.path / "small.S", flag, "-nostdlib", "-static")
    assert_refused(work.run(program), 126, "32-bit")


@pytest.mark.parametrize("path", ["absent/out", ".", "/proc/out", "/bin/true/out", "x" * 300])
def test_unwritable_output_is_found_before_the_run(work, path):
    assert_refused(work.sonde("run", "-o", path, "touch", "ran"), 125, path)
    assert not (work.path / "ran").exists()


def test_output_device_that_is_full(work):
    assert_refused(work.sonde("run", "-o", "/dev/full", "true"), 125, "No space left")
    assert_refused(work.sonde("merge", "-o", "/dev/full", SAMPLE), 1, "No space left")
    assert_refused(work.native("sh", "-c", '"$@" >/dev/full', "-", SONDE, "report", SAMPLE), 1,
                   "No space left")


@pytest.mark.parametrize("fills_up", ["before", "during"])
def test_full_disk(work, fills_up):
    (work.path / "disk").mkdir()
    private = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=256k none disk"
    if work.native(*private, mount).returncode:
        pytest.skip("cannot mount a tmpfs in a private namespace")
    fill = "cat /dev/zero >disk/filler 2>/dev/null"
    before, during = (fill, ":") if fills_up == "before" else (":", fill)
    script = f"""{mount}; cp "$1" disk/old; {before}
        "$0" run -o disk/old sh -c '{during}'; status=$?
        cp -r disk after; exit $status"""
    assert_refused(work.native(*private, script, SONDE, SAMPLE), 125, "disk/old", "No space left")
    assert (work.path / "after" / "old").read_bytes() == SAMPLE.read_bytes()
    assert sorted(os.listdir(work.path / "after")) == ["filler", "old"]


def test_file_size_limit(work, old_profile):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    assert_refused(work.run("true", preexec_fn=limit), 125)
    assert_refused(work.sonde("merge", "-o", work.profile, SAMPLE, preexec_fn=limit), 1, "large")


def edited(path, statement):
    shutil.copyfile(SAMPLE, path)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


BAD_PROFILES = {
    "missing": (lambda path: None, "No such file"),
    "folder": (Path.mkdir, "directory"),
    "empty": (Path.touch, "empty"),
    "program": (lambda path: path.write_bytes(TRUE), "not a Sonde profile"),
    "foreign": (lambda path: edited(path, "PRAGMA application_id = 7"), "not a Sonde profile"),
    "newer": (lambda path: edited(path, "PRAGMA user_version = 1000"), "newer"),
    "cut off": (lambda path: path.write_bytes(SAMPLE.read_bytes()[:20000]), "cut short"),
    "changed": (lambda path: edited(path, "UPDATE executions SET count = count + 1"), "damaged"),
    "lost table": (lambda path: edited(path, "DROP TABLE blocks"), "damaged"),
}


@pytest.mark.parametrize("kind", BAD_PROFILES)
def test_bad_profile(work, old_profile, kind):
    make, phrase = BAD_PROFILES[kind]
    make(work.path / "bad")
    assert_refused(work.sonde("report", "-o", work.profile, "bad"), 1, "bad", phrase)
    assert_refused(work.sonde("merge", "-o", work.profile, "bad"), 1, "bad", phrase)


def test_flipped_bits_never_change_a_report(work):
    whole = SAMPLE.read_bytes()
    expected = work.sonde("report", "--format", "json", SAMPLE).stdout
    generator, refusals = random.Random(1), 0
    for at in generator.sample([at for at, byte in enumerate(whole) if byte], 100):
        work.profile.write_bytes(patched(whole, at, "B", whole[at] ^ 1 << generator.randrange(8)))
        result = work.sonde("report", "--format", "json", work.profile)
        if (result.returncode, result.stdout) != (0, expected):
            assert_refused(result, 1)
            refusals += 1
    assert refusals


@pytest.mark.parametrize("content, phrase", [
    (None, "No such file"), (b"# nothing\n", "no name"), ("main".encode("utf-16"), "UTF-8")])
def test_bad_list(work, old_profile, content, phrase):
    if content:
        (work.path / "list").write_bytes(content)
    options = ["--include-function", "main", "--include-function", "@list"]
    assert_refused(work.run("true", options=options), 125, "list", phrase)


def test_output_that_is_the_program(work):
    program = work.path / "program"
    shutil.copy("/bin/true", program)
    result = work.sonde("run", "-o", "program", "--", "./program")
    assert result.returncode == 125 and "would overwrite the program" in result.stderr
    assert program.read_bytes() == Path("/bin/true").read_bytes()


@pytest.mark.parametrize("options, warns", [
    (["-o", "same.sonde"], True), (["-o", "app.%r.sonde"], False), (["-o", "app.3.sonde"], False),
    (["--ranks", "3", "-o", "same.sonde"], False)])
def test_ranks_that_share_an_output_are_warned(work, options, warns):
    result = work.sonde("run", "-q", *options, "/bin/true", env={"PMI_RANK": "3"})
    assert (result.returncode, "overwrite each other" in result.stderr) == (0, warns)
