"""Runs `sonde-ir` on one module, links that with programs/ir_pass/witness.c in place of the run
time, and reads back the description, the counters and the records."""
import collections
import functools
import os
import shutil
import struct
import subprocess
from types import SimpleNamespace

import pytest

from harness import PROGRAMS, ROOT, SONDE

PLACES = [SONDE.parent / "sonde-ir", SONDE.parent / "../lib/sonde/sonde-ir"]
SONDE_IR = next((path for path in PLACES if path.is_file()), None)
VERSION = SONDE_IR and subprocess.check_output([SONDE_IR, "--llvm-version"], text=True).strip()
CLANG = f"clang-{VERSION}"
needs_llvm = pytest.mark.skipif(not SONDE_IR or not shutil.which(CLANG),
                                reason="built without LLVM, or its clang is missing")
SOURCES = PROGRAMS / "ir_pass"
NONE = 0xffffffff
LOOP = 1 << 31
FIRST_BLOCK = 1000
PLAIN, SIZED, RANGE, MASKED, GATHER, ALLOCA, UNITS = range(7)
TABLES = {
    "text": ("c", "byte"), "code": ("c", "byte"), "options": ("I", "text"),
    "functions": ("6I", "name file line flags first_block block_count"),
    "locations": ("4I", "file line function caller"),
    "instruction_locations": ("I", "location"),
    "blocks": ("13I2H2B2x", "function counter first_byte code_bytes first_instruction "
               "instruction_count first_edge edge_count first_sum sum_count first_site site_count "
               "callee word_count frame_word end flags"),
    "edges": ("2I", "target counter"), "sums": ("Q2I", "factor instruction counter"),
    "sites": ("qQ4I2H2B2x", "displacement bytes instruction object text symbol word detail form "
              "flags"),
    "objects": ("Q7I4x", "bytes kind name origin file line block instruction"),
    "aliases": ("2I", "name function"),
}
ROWS = {name: collections.namedtuple(name, fields) for name, (_, fields) in TABLES.items()}


def words(data):
    return [word for (word,) in struct.iter_unpack("<Q", data)]


class Testimony:
    """What one run has left."""

    def __init__(self, data, output):
        parts = []
        while data:
            (size,) = struct.unpack_from("<Q", data)
            parts.append(data[8:8 + size])
            data = data[8 + size:]
        self.description, counters, addresses, self.records = parts
        self.output, self.counters = output, words(counters)
        for number, (name, (layout, _)) in enumerate(TABLES.items()):
            offset, count = struct.unpack_from("<2I", self.description, 40 + 8 * number)
            table = self.description[offset:offset + count * struct.calcsize("<" + layout)]
            setattr(self, name, table if layout == "c" else
                    [ROWS[name](*row) for row in struct.iter_unpack("<" + layout, table)])
        self.addresses = {self.say(row.name): address
                          for row, address in zip(self.objects, words(addresses))}

    def say(self, offset):
        return self.text[offset:self.text.index(0, offset)].decode()

    def blocks_of(self, name):
        (row,) = (row for row in self.functions if self.say(row.name) == name)
        return self.blocks[row.first_block:row.first_block + row.block_count]

    def runs(self, name):
        return [self.counters[block.counter] for block in self.blocks_of(name)]

    def calls(self):
        return {self.say(row.name): self.counters[self.blocks[row.first_block].counter]
                for row in self.functions}

    def taken(self, block):
        """(target, count) for each edge."""
        edges = self.edges[block.first_edge:block.first_edge + block.edge_count]
        rest = self.counters[block.counter] - sum(self.counters[edge.counter] for edge in edges
                                                  if edge.counter != NONE)
        return [(edge.target, rest if edge.counter == NONE else self.counters[edge.counter])
                for edge in edges]

    def units(self, name):
        return [row.factor * self.counters[row.counter] for block in self.blocks_of(name)
                for row in self.sums[block.first_sum:block.first_sum + block.sum_count]]

    @functools.cached_property
    def stream(self):
        """Each run of a block, with its words from 1; the notices; the blocks of loop records."""
        steps, notices, loops, at = [], [], set(), 0
        while at < len(self.records):
            (header,) = struct.unpack_from("<I", self.records, at)
            block = None if header == NONE else self.blocks[(header & ~LOOP) - FIRST_BLOCK]
            count = 5 if not block else block.word_count * (1 + (header >> 31)) + (header >> 31)
            body = words(self.records[at + 4:at + 4 + 8 * count])
            at += 4 + 8 * count
            if not block:
                notices.append((self.objects[body[0]], *body[1:]))
            elif header & LOOP:
                loops.add(block)
                pairs = list(zip(body[1:], body[1 + block.word_count:]))
                steps += [(block, [0] + [(first + i * step) % 2**64 for first, step in pairs])
                          for i in range(body[0])]
            else:
                steps.append((block, [0, *body]))
        return SimpleNamespace(steps=steps, notices=notices, loops=loops)

    def extents(self, name):
        """(site, (address, bytes)) in order, with each active lane apart."""
        blocks = set(self.blocks_of(name))
        return [(site, extent) for block, record in self.stream.steps if block in blocks
                for site in self.sites[block.first_site:block.first_site + block.site_count]
                if site.form != UNITS for extent in extents(site, record)]

    def accesses(self, name):
        return [("store" if site.flags & 1 else "load", *extent)
                for site, extent in self.extents(name) if site.form != ALLOCA]

    def recorded_units(self, name):
        """As units(), but from the records."""
        sums = {(block, site.instruction): 0 for block in self.blocks_of(name)
                for site in self.sums[block.first_sum:block.first_sum + block.sum_count]}
        for block, record in self.stream.steps:
            for site in self.sites[block.first_site:block.first_site + block.site_count]:
                if site.form == UNITS and (block, site.instruction) in sums:
                    sums[block, site.instruction] += record[site.detail] * site.bytes
        return list(sums.values())


def extents(site, record):
    address = (record[site.word] + site.displacement) % 2**64
    detail, lanes = record[site.detail], record[site.detail + 1:]
    if site.form == GATHER:
        return [(lane, site.bytes) for lane in lanes[:detail] if lane]
    if site.form == MASKED:
        mask = struct.pack(f"<{len(lanes)}Q", *lanes)[:detail]
        return [(address + lane * site.bytes, site.bytes) for lane, on in enumerate(mask) if on]
    return [(address, site.bytes * (detail if site.detail else 1))]


def succeed(work, *command, **settings):
    result = work.native(*command, **settings)
    assert result.returncode == 0, result.stderr
    return result.stdout


def instrument(work, source, *flags, options=()):
    """Leaves instrumented.ll, after LLVM's verifier has seen it."""
    source = SOURCES / source
    if source.suffix != ".ll":
        succeed(work, CLANG, "-I", ROOT / "include", *flags, "-c", "-emit-llvm", source, "-o",
                "plain.bc")
        source = "plain.bc"
    succeed(work, SONDE_IR, source, "-S", "-o", "instrumented.ll", *options)
    succeed(work, SONDE_IR, "instrumented.ll", "-o", "instrumented.bc")  # it verifies text


def witness_object(work, compiler):
    """Compiled once for all tests."""
    path = work.path.parent / f"witness-{compiler}-{os.getpid()}.o"
    if not path.exists():
        succeed(work, compiler, "-I", ROOT / "src", "-c", SOURCES / "witness.c", "-o", path)
    return path


def link(work, *flags, libraries=(), is_cross=False, optimizes_again=False):
    succeed(work, CLANG, *flags, *([] if optimizes_again else ["-Xclang", "-disable-llvm-passes"]),
            "-w", "-c", "instrumented.bc")
    compiler = "aarch64-linux-gnu-gcc" if is_cross else "gcc"
    succeed(work, compiler, "instrumented.o", witness_object(work, compiler), *libraries,
            *(["-static"] if is_cross else []), "-o", "program")


def observe(work, source, *flags, options=(), emulator=(), **linking):
    """Returns the testimony of a traced run, having compared it with one that only counts."""
    instrument(work, source, *flags, options=options)
    link(work, *flags, is_cross=bool(emulator), **linking)
    counted, traced = (run(work, emulator, trace) for trace in ({}, {"TRACE": "1"}))
    assert (counted.output, counted.counters) == (traced.output, traced.counters)
    assert not counted.records
    steps = collections.Counter(block for block, _ in traced.stream.steps)
    assert [steps[block] for block in traced.blocks] == [traced.counters[block.counter]
                                                         for block in traced.blocks]
    return traced


def run(work, emulator=(), variables=None):
    output = succeed(work, *emulator, "./program", env={**os.environ, **(variables or {})})
    return Testimony((work.path / "witness").read_bytes(), output)
