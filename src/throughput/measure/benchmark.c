/* Writes and runs microbenchmarks. */
#include "throughput/measure/benchmark.h"

#include "throughput/measure/timing.h"

const char *benchmark_make(enum uarch_isa isa, const struct kernel_instruction *instruction,
                           enum overlay_field field, struct benchmark *benchmark)
{
    *benchmark = (struct benchmark){.isa = isa};
    if (instruction->flow != FLOW_NEXT)
        return "is a branch or a system call";
    return (isa == UARCH_X86 ? benchmark_make_x86 : benchmark_make_a64)(instruction, field,
                                                                        benchmark);
}

static void write_x86_start(const struct benchmark *benchmark, FILE *out)
{
    fputs("    .irp r, rbx, rbp, r12, r13, r14, r15\n    push %\\r\n    .endr\n"
          "    mov %edi, %r15d\n    test %edi, %edi\n    jle 2f\n"
          "    lea buffer(%rip), %r14\n    xor %edx, %edx\n"
          "    .irp r, rax, rcx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13\n"
          "    mov $64, %\\r\n    .endr\n"
          "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n",
          out);
    fprintf(out, "    %smovups (%%r14), %%%cmm\\n\n    .endr\n", benchmark->uses_vex ? "v" : "",
            benchmark->uses_evex  ? 'z'
            : benchmark->uses_vex ? 'y'
                                  : 'x');
    if (benchmark->uses_evex)
        fputs("    kxnorq %k1, %k1, %k1\n", out);
}

/* As bytes, since assemblers differ in their spelling and may not know a new instruction. */
static void write_x86(const struct benchmark *benchmark, FILE *out)
{
    write_x86_start(benchmark, out);
    fputs("    .p2align 6\n1:\n", out);
    for (const struct benchmark_line *line = benchmark->lines;
         line < benchmark->lines + BENCHMARK_COPIES; line++) {
        fprintf(out, "    /* %-40s */ .byte ", line->text);
        for (unsigned at = 0; at < line->length; at++)
            fprintf(out, "0x%02x%s", line->bytes[at], at + 1 < line->length ? ", " : "\n");
    }
    fprintf(out,
            "    dec %%r15d\n    jnz 1b\n2:  emms\n%s"
            "    .irp r, r15, r14, r13, r12, rbp, rbx\n    pop %%\\r\n    .endr\n    ret\n",
            benchmark->uses_vex ? "    vzeroupper\n" : "");
}

static void write_a64(const struct benchmark *benchmark, FILE *out)
{
    fputs("    .arch armv9.3-a+crypto+sha3+sm4+fp16+sve2-aes+sve2-sha3+sve2-sm4+sve2-bitperm\n"
          "    cmp w0, 0\n    b.le 2f\n"
          "    adrp x16, buffer+32768\n    add x16, x16, :lo12:buffer+32768\n    mov x17, 0\n"
          "    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
          "    mov x\\n, 64\n    .endr\n"
          "    .irp n, 0, 1, 2, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n",
          out);
    fputs(benchmark->uses_sve ? "    ldr z\\n, [x16]\n    .endr\n"
                                "    ptrue p0.b\n    ptrue p1.b\n    ptrue p2.b\n"
                              : "    ldr q\\n, [x16]\n    .endr\n",
          out);
    fputs("    .p2align 6\n1:\n", out);
    for (unsigned copy = 0; copy < BENCHMARK_COPIES; copy++)
        fprintf(out, "    %s\n", benchmark->lines[copy].text);
    fputs("    sub w0, w0, 1\n    cbnz w0, 1b\n2:  ret\n", out);
}

void benchmark_write(const struct benchmark *benchmark, FILE *out)
{
    fprintf(out,
            "/* For ibench: latency(n) runs ninst instructions n times. */\n"
            "    .data\n    .globl ninst\nninst:\n    .long %d\n    .p2align 6\n"
            "buffer: /* near 1, as doubles and as floats */\n"
            "    .rept %d\n    .quad 0x3ff000003f800001\n    .endr\n\n"
            "    .text\n    .globl latency\n    .type latency, %%function\nlatency:\n",
            BENCHMARK_COPIES, benchmark->isa == UARCH_X86 ? 512 : 16384);
    (benchmark->isa == UARCH_X86 ? write_x86 : write_a64)(benchmark, out);
    fputs("    .size latency, .-latency\n    .section .note.GNU-stack, \"\", %progbits\n", out);
}

int benchmark_run(const struct benchmark *benchmark, const struct uarch *uarch, double *cycles,
                  struct error *error)
{
    struct kernel kernel = {0};
    enum { ATTEMPTS = 3 };
    struct timing timing = {.spread = 1};
    int status = 0;
    for (unsigned copy = 0; copy < BENCHMARK_COPIES && !status; copy++)
        status = kernel_append(&kernel, uarch, benchmark->lines[copy].bytes,
                               benchmark->lines[copy].length, 0, error);
    for (unsigned attempt = 0; !status && attempt < ATTEMPTS && timing.spread > TIMING_NOISY;
         attempt++)
        status = timing_measure(&kernel, true, &timing, error);
    kernel_free(&kernel);
    *cycles = timing.cycles / BENCHMARK_COPIES;
    return !status && timing.spread > TIMING_NOISY
               ? error_set(error, "its timings varied by more than 5%%")
               : status;
}
