"""Each rule of the prediction, on a kernel whose figure is derived by hand."""
import json

import pytest

LOOP = "dec r15; jnz top"


def predict(work, arch, code, *options):
    lines = [".intel_syntax noprefix", "top:", *code.split("; ")]
    (work.path / "kernel.s").write_text("\n".join(lines) + "\n")
    done = work.sonde("loop", "--arch", arch, "--json", *options, "kernel.s")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def repeat(code, count):
    return "; ".join([code] * count)


# On Skylake imul takes 3 cycles, addsd and mulsd 4, a load 5, forwarding 4.5 and of vectors 5.
@pytest.mark.parametrize("arch, code, cycles", [
    ("skl", "imul rax, rax; add rax, 1", 4),
    ("skl", "imul rax, rax; xor eax, eax", 0),  # a zero idiom
    ("skl", "imul rbx, rax, 3; mov rax, rbx", 3),  # an eliminated move
    ("snb", "imul rbx, rax, 3; mov rax, rbx", 4),
    ("skl", "imul rax, rax; mov eax, eax", 4),  # a move to itself must clear the upper half
    ("skl", "imul rcx, rax, 3; mov rax, rbx; mov rbx, rcx", 1.5),  # round in two iterations
    ("skl", "imul eax, eax; mov eax, 1", 0),
    ("skl", "imul eax, eax; mov ax, 1", 4),  # a partial write merges
    ("skl", "imul eax, eax; mov ah, 1", 4),
    ("skl", "popcnt rax, rbx", 3),  # a false dependency, which Ice Lake lost
    ("icl", "popcnt rax, rbx", 0),
    ("skl", "adc rax, 1; adc rbx, 1; inc rcx", 2),  # through the carry, which inc leaves alone
    ("skl", "adc rax, 1; adc rbx, 1; add rcx, 1", 1),
    ("skl", "imul rax, rax; cmp rax, rbx; cmovl rax, rcx", 5),
    ("hsw", "test rax, rax; cmovnz rbx, rax", 1),  # only its second micro-op needs rbx
    ("skl", "mulsd xmm0, xmm0; movsd xmm0, [rsi]", 0),
    ("skl", "mulsd xmm0, xmm0; movsd xmm0, xmm1", 5),
    ("skx", "vaddpd zmm0{k1}, zmm1, zmm2", 4),
    ("skx", "vaddpd zmm0{k1}{z}, zmm1, zmm2", 0),
    ("skl", "fld qword ptr [rsi]; faddp st(1), st", 3),
    ("skl", "fld qword ptr [rsi]; fmul st, st(0); fstp qword ptr [rdi]", 0),
    ("skl", "addsd xmm0, [rsi]", 4),  # the load is not on the chain
    ("skl", "mov rax, [rax+8]", 4),  # pointer chasing
    ("skl", "mov rax, [rax+4096]", 5),
    ("skl", "push rax; pop rbx", 0),  # the stack engine
    ("skl", "push rax; pop rax", 4.5),
    ("skl", "add qword ptr [rdi], 1", 5.5),
    ("zen3", "add qword ptr [rdi], 1", 1),  # memory renaming
    ("skl", "add qword ptr [rdi], 1; add rdi, 8", 1),
    ("skl", "mov rax, [rsi]; imul rax, rax; mov [rdi], rax", 0),  # unrelated pointers
    ("skl", "mov rax, [rsi]; imul rax, rax; lea rdi, [rsi+8]; mov [rdi-8], rax", 7.5),
    ("skl", "mov rax, [rip+x]; imul rax, rax; mov [rip+x], rax", 7.5),
    ("skl", "mov rax, [rip+x]; imul rax, rax; mov [rip+y], rax", 0),
    ("skl", "mov rax, fs:[8]; imul rax, rax; mov ds:[8], rax", 0),
    ("skl", "movsd xmm0, [rsi+rax*8]; addsd xmm0, xmm1; movsd [rsi+rax*8+8], xmm0; inc rax", 9),
    ("skl", "movsd xmm0, [rsi+rax*8]; addsd xmm0, xmm1; movsd [rsi+rax*8+24], xmm0; inc rax", 3),
    ("skl", "movsd xmm0, [rsi+rax*8]; addsd xmm0, xmm1; movsd [rsi+rax*8+8], xmm0; dec rax", 1),
    # The index lives in memory, as without optimization. Its own chain takes only 5.5.
    ("skl", "mov eax, [rbp-4]; cdqe; movsd xmm0, [rsi+rax*8]; addsd xmm0, xmm1; "
            "movsd [rsi+rax*8+8], xmm0; add dword ptr [rbp-4], 1", 9),
    ("skl", "mov [rdi], eax; mov rax, [rdi]", 15),  # the store does not cover the load
])
def test_loop_carried(work, arch, code, cycles):
    assert predict(work, arch, code)["loop_carried"] == pytest.approx(cycles)


@pytest.mark.parametrize("arch, code, slots", [
    ("skl", "cmp rax, rbx; jne top", 1),
    ("skl", "cmp rax, rbx; js top", 2),
    ("skl", "test rax, rbx; js top", 1),
    ("skl", "cmp qword ptr [rax], 1; jne top", 2),
    ("skl", "inc rax; jb top", 2),
    ("zen3", "dec rax; jnz top", 2),
    ("zen4", "dec rax; jnz top", 1),
    ("skl", "add rax, [rsi+rbx]", 1),
    ("ivb", "add rax, [rsi+rbx]", 2),
    ("skl", "vaddpd ymm0, ymm1, [rsi]", 1),
    ("skl", "vaddpd ymm0, ymm1, [rsi+rbx]", 2),
    ("skl", "mov [rsi+rbx], rax", 1),
    ("ivb", "mov [rsi+rbx], rax", 2),
    ("ivb", "mov rax, [rsi+rbx]", 1),
    ("skl", "push rax; pop rbx", 2),
    ("skl", "push rax; mov rbx, [rsp]; mov rcx, [rsp+8]", 4),  # one micro-op of the stack engine
])
def test_issue_slots(work, arch, code, slots):
    assert predict(work, arch, code)["slots"] == slots


@pytest.mark.parametrize("arch, code, options, cycles, bottleneck, bound", [
    ("skl", f"imul rax, rax; {LOOP}", [], 3, "dependencies", "latency"),
    ("skl", f"imul rax, rax; imul rbx, rbx; {LOOP}", ["--ignore-dependencies"], 2, "ports",
     "ports"),
    # Port 1 multiplies twice. With fixed shares it also gets a quarter of the addition.
    ("skl", f"imul rax, rbx, 3; imul rcx, rbx, 3; add rdx, 1; {LOOP}", [], 2, "ports", "ports"),
    ("skl", f"imul rax, rbx, 3; imul rcx, rbx, 3; add rdx, 1; {LOOP}", ["--fixed"], 2.25, "ports",
     "ports"),
    ("skl", f"{repeat('nop', 9)}; {LOOP}", [], 10 / 4, "issue", "front-end"),
    # Ivy Bridge's loop buffer issues 4, 4 and 2. Haswell's holds two copies.
    ("ivb", f"{repeat('nop', 9)}; {LOOP}", [], 3, "uop_cache", "front-end"),
    ("hsw", f"{repeat('nop', 9)}; {LOOP}", [], 20 / 4 / 2, "issue", "front-end"),
    ("zen3", f"{repeat('nop', 7)}; {LOOP}", [], 2, "uop_cache", "front-end"),  # 8 and 1
    ("zen1", LOOP, [], 2, "taken_branches", "front-end"),
    ("skl", "movabs rax, 0x1122334455667788", ["--unrolled"], 10 / 16, "predecoder", "front-end"),
    # A jump ends a block, and the 20 bytes after it take two with the next copy's jump.
    ("skl", f"jmp next; next:; {repeat('movabs rax, 0x1122334455667788', 2)}", ["--unrolled"], 2,
     "predecoder", "front-end"),
    # Four in a block: one cycle, and three for each prefix.
    ("skl", "add ax, 0x1234", ["--unrolled"], 13 / 4, "predecoder", "front-end"),
    ("skl", "setz al; setz bl; setz cl", ["--unrolled"], 3, "decoders", "front-end"),
    # Haswell's last decoder does not take what might fuse.
    ("hsw", "cmp eax, ebx", ["--unrolled"], 1 / 3, "decoders", "front-end"),
    # Of these three loads two cross a line: five accesses on two ports.
    ("skx", "vmovupd zmm0, [rsi-8]; vmovupd zmm1, [rsi]; vmovupd zmm2, [rsi+8]; add rsi, 64; "
            + LOOP, [], 2.5, "ports", "ports"),
    ("icl", f"mov [rsi], rax; mov [rdi], rax; mov [rdx], rax; {LOOP}", [], 3, "store_commit",
     "ports"),
    ("skl", f"mov [rdi], eax; mov rbx, [rdi]; {LOOP}", [], 15, "failed_forwarding", "latency"),
    # A path of 448 * 4 cycles in 450 slots, with a reorder buffer of 224.
    ("skl", f"xorps xmm0, xmm0; {repeat('addsd xmm0, xmm1', 448)}; {LOOP}", [],
     448 * 4 * 450 / (224 + 450), "window", "latency"),
], ids=lambda value: str(value)[:40])
def test_bottleneck(work, arch, code, options, cycles, bottleneck, bound):
    result = predict(work, arch, code, *options)
    assert result["cycles"] == pytest.approx(cycles, abs=0.006)
    assert (result["bottleneck"], result["bound"]) == (bottleneck, bound)


def test_microcode_issues_alone(work):
    """Four slots a cycle, three cycles to switch, and one for the four other instructions."""
    result = predict(work, "skl", f"bts [rdi], rax; {repeat('nop', 4)}")
    slots = result["instructions"][0]["slots"]
    assert slots > 4
    assert result["limits"]["issue"] == -(-slots // 4) + 3 + 1


def test_shares_of_the_paths(work):
    result = predict(work, "skl", "mov rax, [rsi]; imul rax, rax; add rbx, rax; imul rbx, rbx")
    rows = result["instructions"]
    assert (result["critical_path"], result["loop_carried"]) == (12, 4)
    assert [row["critical_path"] for row in rows] == [5, 3, 1, 3]
    assert [row["loop_carried"] for row in rows] == [0, 0, 1, 3]


def test_an_instruction_that_the_core_lacks(work):
    result = predict(work, "ivb", "vfmadd231pd ymm0, ymm1, ymm2; nop; nop; nop")
    assert result["unknown_ratio"] == 0.25
    assert [row["unknown"] for row in result["instructions"]] == [True, False, False, False]
