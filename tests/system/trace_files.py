"""Writes small traces in each format that `sonde analyze` reads, for tests and as fuzzing seeds."""
import bz2
import gzip
import io
import lzma
import struct
import subprocess
import zipfile
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[1] / "samples" / "drmemtrace"

LOAD, STORE, PREFETCH, PLAIN, JUMP, INDIRECT_JUMP, BRANCH, CALL = 0, 1, 2, 10, 11, 12, 13, 14
RETURN, BUNDLE, FLUSH, THREAD, THREAD_EXIT, PROCESS, HEADER, FOOTER = 16, 17, 20, 22, 23, 24, 25, 26
MARKER, REPEAT, MAYBE_REPEAT, ENCODING, TAKEN, NOT_TAKEN = 28, 29, 30, 47, 48, 49
SIGNAL, SIGNAL_RETURN, TIMESTAMP, FILE_FLAGS, VERSION = 0, 1, 2, 9, 12
X86_64 = 0x40


def records(entries, layout="<HHQ"):
    pack = struct.Struct(layout).pack
    return b"".join(pack(*entry) for entry in entries)


def drmemtrace(body, tid=7, pid=7, flags=X86_64, time=1, version=7, layout="<HHQ"):
    return records([(HEADER, 0, version), (MARKER, VERSION, version), (MARKER, FILE_FLAGS, flags),
                    (THREAD, 4, tid), (PROCESS, 4, pid), (MARKER, TIMESTAMP, time), *body,
                    (THREAD_EXIT, 4, tid), (FOOTER, 0, 0)], layout)


def encoded(address, code, kind=PLAIN):
    pieces = [code[at:at + 8] for at in range(0, len(code), 8)]
    return [*((ENCODING, len(piece), int.from_bytes(piece, "little")) for piece in pieces),
            (kind, len(code), address)]


def loads(address, elements):
    """One instruction that loads each of these 8-byte elements in turn."""
    return [entry for element in elements
            for entry in ((PLAIN, 4, address), (LOAD, 8, 0x10000000 + 8 * element))]


# Every kind of record. It has 13 instructions, 5 loads of 18 bytes and 2 stores of 8.
EVERY_RECORD = [
    (PLAIN, 3, 0x1000), (BUNDLE, 2, 0x0402), (LOAD, 8, 0x5000),
    (MAYBE_REPEAT, 2, 0x1009), (LOAD, 1, 0x6000), (MAYBE_REPEAT, 2, 0x1009), (LOAD, 1, 0x6001),
    (REPEAT, 2, 0x1009), (LOAD, 0, 0x6002),
    (PLAIN, 4, 0x100b), (PREFETCH, 64, 0x7000), (FLUSH, 64, 0x7000), (MARKER, 99, 0),
    (PLAIN, 0, 0x2000), (STORE, 0, 0x6000),
    (BRANCH, 2, 0x100f), (MARKER, SIGNAL, 0x1011), (PLAIN, 1, 0x3000), (MARKER, SIGNAL_RETURN, 0),
    (BRANCH, 2, 0x1011), (TAKEN, 2, 0x1020), (FOOTER, 0, 0), (HEADER, 0, 7), (NOT_TAKEN, 2, 0x1030),
    (CALL, 5, 0x1032), (STORE, 8, 0x8ff8), (RETURN, 1, 0x4000), (LOAD, 8, 0x8ff8),
    (JUMP, 2, 0x1037),
]


def warp(address, lanes, is_store=False, line=0, opcode=0, cta=0, size=8):
    return struct.pack("<Q10iQ32Q", 0, cta, 0, 0, 0, opcode, opcode, not is_store, is_store, size,
                       line, address, *lanes)


def nvbit(warps, lines=("/src/kernel.cu:17", "/src/kernel.cu:23")):
    entries = [*((b"ID_TO_OPCODE", *entry) for entry in enumerate([b"LDG.E.64", b"STG.E", b"LDL"])),
               *((b"ID_TO_OPCODE_SHORT", *entry) for entry in enumerate([b"LDG", b"STG", b"LDL"])),
               *((b"ID_TO_LINE", number, text.encode()) for number, text in enumerate(lines))]
    return (struct.pack("<3Q", 3, len(entries), len(warps)) + records(entries, "<24sH94s") +
            b"".join(warps))


LACKEY = """==42== Lackey, an example Valgrind tool
==42==
SB 00401000
I  00401000,3
 L 1ffefffd58,8
I  00401003,4
 M 00602040,4
--42-- a warning
I  00401007,5
 S 1ffefffd50,16
==42==
"""


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def through(program):
    return lambda data: subprocess.run([program, "-c"], input=data, capture_output=True,
                                       check=True).stdout


PACKERS = {
    "plain": bytes,
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "joined gzip": lambda data: gzip.compress(data[:101], mtime=0) +
    gzip.compress(data[101:], mtime=0) + bytes(9),
    "zip": lambda data: zipped({"chunk.00000000": data[:101], "chunk.00000001": data[101:]}),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "lz4": through("lz4"),
    "zstd": through("zstd"),
}


def tiny():
    return gzip.decompress((SAMPLES / "tiny.trace.gz").read_bytes())
