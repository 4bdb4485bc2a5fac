"""The instrumenter against naive twins: random programs that count their own blocks and edges, and
random loops whose addresses Python works out."""
import collections
import random

import pytest

from ir_witness import needs_llvm, observe

pytestmark = needs_llvm
FUNCTIONS, BLOCKS = 8, 12
SUPPORT = """
@state = global i64 1
@fuel = global i64 3000
@landing = global [64 x i64] zeroinitializer
@_ZTIi = external constant ptr
@format = constant [9 x i8] c"%ld %ld\\0A\\00"
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare void @exit(i32)
declare i32 @printf(ptr, ...)

define i32 @roll(i32 %sides) {
  %old = load i64, ptr @state
  %product = mul i64 %old, 6364136223846793005
  %new = add i64 %product, 1442695040888963407
  store i64 %new, ptr @state
  %high = lshr i64 %new, 33
  %narrow = trunc i64 %high to i32
  %face = urem i32 %narrow, %sides
  ret i32 %face
}

; Mostly returns. Otherwise it throws, jumps back to main, or ends the program.
define void @hazard() {
  %fuel = atomicrmw sub ptr @fuel, i64 1 monotonic
  %is_over = icmp sle i64 %fuel, 0
  br i1 %is_over, label %end, label %choose
choose:
  %face = call i32 @roll(i32 40)
  switch i32 %face, label %back [i32 0, label %throw  i32 1, label %throw  i32 2, label %jump]
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
jump:
  call void @longjmp(ptr @landing, i32 1)
  unreachable
end:
  call void @report()
  call void @exit(i32 0)
  unreachable
back:
  ret void
}

define void @report() {
entry:
  br label %loop
loop:
  %at = phi i64 [0, %entry], [%next, %loop]
  %place = getelementptr i64, ptr @tallies, i64 %at
  %tally = load i64, ptr %place
  call i32 (ptr, ...) @printf(ptr @format, i64 %at, i64 %tally)
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, TALLIES
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  call i32 @_setjmp(ptr @landing)
  br label %again
again:
  %which = call i32 @roll(i32 FUNCTIONS)
  %slot = getelementptr ptr, ptr @functions, i32 %which
  %function = load ptr, ptr %slot
  invoke void %function() to label %again unwind label %caught
caught:
  %pad = landingpad {ptr, i32} catch ptr null
  %exception = extractvalue {ptr, i32} %pad, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  br label %again
}
"""


class Program:
    """Each block adds to a tally for the edge that it was entered by, and to one after each call.
    Block 0 is the entry, and the last two are landing pads."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tallies = {}
        bodies = [self.function(number) for number in range(FUNCTIONS)]
        table = ", ".join(f"ptr @f{number}" for number in range(FUNCTIONS))
        self.text = "\n".join([
            SUPPORT.replace("TALLIES", str(len(self.tallies))).replace("FUNCTIONS", str(FUNCTIONS)),
            f"@tallies = global [{len(self.tallies)} x i64] zeroinitializer",
            f"@functions = global [{FUNCTIONS} x ptr] [{table}]", *bodies])

    def tally(self, *key):
        return self.tallies.setdefault(key, len(self.tallies))

    @staticmethod
    def add(name, index):
        return [f"%at{name} = getelementptr i64, ptr @tallies, i64 {index}",
                f"%old{name} = load i64, ptr %at{name}", f"%new{name} = add i64 %old{name}, 1",
                f"store i64 %new{name}, ptr %at{name}"]

    def callee(self, function):
        return self.random.choice(["@hazard", *(f"@f{n}" for n in range(function + 1, FUNCTIONS))])

    def terminator(self, function, block):
        """Returns its lines and its successors. %faceN is a number below 4."""
        targets = [self.random.randrange(1, BLOCKS - 2) for _ in range(4)]
        a, b, c, d = (f"label %b{target}" for target in targets)
        face, pad = f"%face{block}", self.random.choice([BLOCKS - 2, BLOCKS - 1])
        test = f"%c{block} = icmp eq i32 {face}, 0"
        labels = [f"ptr blockaddress(@f{function}, %b{target})" for target in targets]
        return self.random.choice([
            (["ret void"], []), ([f"br {a}"], targets[:1]),
            *[([test, f"br i1 %c{block}, {a}, {b}"], targets[:2])] * 3,
            ([f"switch i32 {face}, {a} [i32 0, {b} i32 1, {c} i32 2, {d}]"], targets),
            ([test, f"%to{block} = select i1 %c{block}, {labels[0]}, {labels[1]}",
              f"indirectbr ptr %to{block}, [{a}, {b}, {c}]"], targets[:3]),
            *[([f"invoke void {self.callee(function)}() to {a} unwind label %b{pad}"],
               [targets[0], pad])] * 2,
            ([f'callbr void asm sideeffect "test $0, $0; jz ${{1:l}}", "r,!i,~{{flags}}"'
              f"(i32 {face}) to {a} [{b}]"], targets[:2]),
            ([f"musttail call void {self.callee(function)}()", "ret void"], [])])

    def block(self, function, block, sources, ending):
        lines = [f"b{block}:"]
        if sources:
            pairs = (f"[{self.tally(function, 'edge', source, block)}, %b{source}]"
                     for source in sources)
            lines.append(f"%edge{block} = phi i64 " + ", ".join(pairs))
        if block >= BLOCKS - 2:
            lines.append(f"%pad{block} = landingpad {{ptr, i32}} catch ptr null")
        if sources:
            lines += self.add(f"e{block}", f"%edge{block}")
        calls = [f"call void {self.callee(function)}()"][:self.random.randrange(4) == 0]
        calls += ["call void @hazard()", f"%face{block} = call i32 @roll(i32 4)"]
        for piece, call in enumerate([*calls, None]):
            lines += self.add(f"{block}.{piece}", self.tally(function, "piece", block, piece))
            lines += [call] if call else ending
        return lines

    def function(self, number):
        endings = [self.terminator(number, block) for block in range(BLOCKS)]
        lines = [f"define void @f{number}() personality ptr @__gxx_personality_v0 {{"]
        for block, (ending, _) in enumerate(endings):
            sources = [source for source, (_, targets) in enumerate(endings)
                       for target in targets if target == block]
            lines += self.block(number, block, sources, ending)
        return "\n".join([*lines, "}"])


def edges_between_basic_blocks(seen, name):
    """By the numbers of LLVM's blocks."""
    first = seen.blocks.index(seen.blocks_of(name)[0])
    owners, edges = [], collections.Counter()
    for block in seen.blocks_of(name):
        owners.append((owners[-1] if owners else -1) + (not block.flags & 1))
    for owner, block in zip(owners, seen.blocks_of(name)):
        for target, count in seen.taken(block):
            if not seen.blocks[target].flags & 1:
                edges[owner, owners[target - first]] += count
    return edges


@pytest.mark.parametrize("seed, level, options", [
    (1, "-O0", []), (2, "-O2", []), (3, "-O2", []), (4, "-O1", ["--option=-bf-every-bb"]),
    *(pytest.param(seed, "-O2", [], marks=pytest.mark.long) for seed in range(5, 25))])
def test_blocks_and_edges_are_as_the_program_counts_them(work, seed, level, options):
    program = Program(seed)
    (work.path / "random.ll").write_text(program.text)
    seen = observe(work, work.path / "random.ll", level, options=options, libraries=["-lstdc++"])
    lines = [line.split() for line in seen.output.splitlines() if line != "poll"]
    tallies = dict(zip(program.tallies, (int(count) for _, count in lines), strict=True))
    assert sum(map(bool, tallies.values())) > 100
    for function in range(FUNCTIONS):
        own = {key[1:]: count for key, count in tallies.items() if key[0] == function}
        assert seen.runs(f"f{function}") == [own[key] for key in own if key[0] == "piece"]
        assert dict(edges_between_basic_blocks(seen, f"f{function}")) == {
            key[1:]: own[key] for key in own if key[0] == "edge"}


ITERATIONS, MIDDLE = 40, 1 << 20


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


class Loop:
    """A function with a loop that loads from one random address. A value is its name and what it
    is in each iteration, as an unsigned number. An operation has each no-wrap flag that is true."""

    def __init__(self, generator):
        self.random = generator
        self.phis, self.lines, self.steps = [], [], []
        self.offsets = [MIDDLE]
        while max(map(abs, self.offsets)) >= MIDDLE:
            self.phis, self.lines, self.steps = [], [], []
            bits = generator.choice([8, 64, 64])
            self.index, values = self.value(bits, 3)
            self.bits, self.offsets = bits, [3 * signed(value, bits) for value in values]

    def name(self):
        return f"%v{self.random.getrandbits(48)}"

    def operate(self, lines, operation, bits, left, right):
        work = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "shl": int.__lshift__,
                "or": int.__or__, "xor": int.__xor__}[operation]
        pairs = list(zip(left[1], right[1]))
        values = [work(a, b) % (1 << bits) for a, b in pairs]
        flags = {"disjoint": not any(a & b for a, b in pairs)} if operation == "or" else {
            "nuw": all(work(a, b) == c for (a, b), c in zip(pairs, values)),
            "nsw": all(work(signed(a, bits), signed(b, bits)) == signed(c, bits)
                       for (a, b), c in zip(pairs, values))}
        true = " ".join(flag for flag in flags if flags[flag] and operation != "xor")
        name = self.name()
        lines.append(f"{name} = {operation} {true} i{bits} {left[0]}, {right[0]}")
        return name, values

    def constant(self, bits, low=-9, high=9):
        value = self.random.randint(low, high)
        return str(value), [value % (1 << bits)] * ITERATIONS

    def induction(self, bits):
        start, step, name = self.constant(bits, -99, 99), self.constant(bits), self.name()
        values = [(start[1][0] + i * step[1][0]) % (1 << bits) for i in range(ITERATIONS)]
        following, _ = self.operate(self.steps, "add", bits, (name, values), step)
        self.phis.append(f"{name} = phi i{bits} [{start[0]}, %entry], [{following}, %loop]")
        return name, values

    def value(self, bits, depth):
        choice = self.random.choice("add sub mul shl or xor sext zext phi".split())
        if depth == 0 or choice == "phi" or (bits == 8 and "ext" in choice):
            return self.induction(bits)
        if "ext" in choice:
            (narrow, values), name = self.value(8, depth - 1), self.name()
            self.lines.append(f"{name} = {choice} i8 {narrow} to i64")
            return name, [signed(v, 8) % 2**64 if choice == "sext" else v for v in values]
        right = (self.constant(bits, 0, 3) if choice == "shl" else
                 self.constant(bits) if self.random.random() < 0.6 else self.value(bits, depth - 1))
        return self.operate(self.lines, choice, bits, self.value(bits, depth - 1), right)

    def text(self, name):
        return "\n".join([
            f"define void @{name}(ptr %base) {{", "entry:", "br label %loop", "loop:",
            "%i = phi i32 [1, %entry], [%next, %loop]", *self.phis, *self.lines,
            f"%at = getelementptr [3 x i8], ptr %base, i{self.bits} {self.index}",
            "load volatile i8, ptr %at", *self.steps, "%next = add i32 %i, 1",
            f"%more = icmp ult i32 %i, {ITERATIONS}", "br i1 %more, label %loop, label %done",
            "done:", "ret void", "}"])


def test_loop_records_give_the_address_of_every_iteration(work):
    generator = random.Random(8)
    loops = {f"loop{number}": Loop(generator) for number in range(300)}
    base = f"ptr getelementptr (i8, ptr @data, i64 {MIDDLE})"
    calls = (f"call void @{name}({base})" for name in loops)
    (work.path / "loops.ll").write_text("\n".join([
        f"@data = global [{2 * MIDDLE} x i8] zeroinitializer",
        *(loop.text(name) for name, loop in loops.items()),
        "define i32 @main() {", *calls, "ret i32 0", "}"]))
    seen = observe(work, work.path / "loops.ll", "-O0")
    for name, loop in loops.items():
        assert seen.accesses(name) == [("load", seen.addresses["data"] + MIDDLE + offset, 1)
                                       for offset in loop.offsets], loop.text(name)
    assert 60 < len(seen.stream.loops) < 240
