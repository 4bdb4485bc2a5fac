/*
 * The trial runs the kernel with the trap flag set. Before each instruction, it works out the
 * addresses from the real registers, and stops if one lies outside the buffer or would overfill a
 * set of the L1 cache. That gives the number of trips that may be timed.
 */
#include "throughput/measure/child.h"

#include <unistd.h>

#ifdef __x86_64__
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <ucontext.h>

enum {
    LINE = 64,
    SETS = 64,
    WAYS = 6, /* of the 8 that the smallest cache has */
    GUARD_BYTES = 16 << 20,
    CODE_BYTES = 1 << 20,
    CONTROL_BYTES = 4096,
};

/* As a double it is near 1, and so is each half as a float. */
static const uint64_t real_one = 0x3ff000003f800001;

struct child {
    uint8_t stack[1 << 18]; /* for signals, and first, so that their handler finds the rest */
    struct child_job *job;
    struct rig_layout layout;
    struct rig_code code;
    struct rig_control *control;
    void (*function)(void);
    size_t steps;
    uint64_t lines[SETS][WAYS];
};

__attribute__((noreturn)) static void finish(struct child_job *job, enum child_end end)
{
    job->end = end;
    _exit(0);
}

static void touch_line(struct child *child, uint64_t line)
{
    uint64_t *set = child->lines[line % SETS];
    for (unsigned way = 0; way < WAYS; way++)
        if (!set[way] || set[way] == line) {
            set[way] = line;
            return;
        }
    finish(child->job, END_CACHE_FULL);
}

static uint64_t value_of(const greg_t *registers, ZydisRegister reg)
{
    static const int places[RIG_REGISTERS] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                              REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15};
    int number = rig_register_number(reg);
    return number < 0 ? 0 : (uint64_t)registers[places[number]];
}

static void check_access(struct child *child, const struct rig_instruction *instruction,
                         const ZydisDecodedOperand *operand, const greg_t *registers)
{
    uint64_t address = (uint64_t)operand->mem.disp.value, size = operand->size / 8 ?: 1;
    if (instruction->region >= 0 && operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        address = rig_region_pointer(&child->layout, instruction->region) + instruction->offset;
    address += value_of(registers, operand->mem.base) +
               value_of(registers, operand->mem.index) * operand->mem.scale;
    if (instruction->info.address_width == 32)
        address = (uint32_t)address;
    if (address - child->layout.buffer >
        (uint64_t)child->job->rig->region_count * RIG_REGION_BYTES - size)
        finish(child->job, END_STRAYED);
    for (uint64_t line = address / LINE; line <= (address + size - 1) / LINE; line++)
        touch_line(child, line);
}

static void check_step(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    struct child *child = ((ucontext_t *)context)->uc_stack.ss_sp;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    struct child_job *job = child->job;
    const struct rig *rig = job->rig;
    if ((uint64_t)registers[REG_RIP] - child->layout.code - child->code.body_start >=
        child->code.body_size)
        return;
    size_t at = job->last_instruction = (uint32_t)(child->steps % rig->body.count);
    const struct rig_instruction *instruction = &rig->body.items[at];
    job->whole_trips = (uint32_t)(child->steps++ / rig->body.count / rig->copies);
    if (instruction->info.meta.category == ZYDIS_CATEGORY_COND_BR) {
        job->runs[at]++;
        job->taken[at] += rig_is_taken(instruction->info.opcode ^ instruction->is_reversed,
                                       (uint64_t)registers[REG_EFL]);
    }
    for (unsigned i = 0; i < instruction->info.operand_count; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            instruction->operands[i].mem.type == ZYDIS_MEMOP_TYPE_MEM &&
            instruction->info.mnemonic != ZYDIS_MNEMONIC_NOP)
            check_access(child, instruction, &instruction->operands[i], registers);
}

static void run(const struct child *child, uint32_t trips, uint32_t repeats)
{
    child->control->trips = trips;
    child->control->repeats = repeats;
    child->function();
}

__attribute__((noreturn)) static void try_out(struct child *child)
{
    struct child_job *job = child->job;
    sigaltstack(&(stack_t){.ss_sp = child, .ss_size = sizeof child->stack}, NULL);
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = check_step, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    /* Sets the trap flag, below the red zone. */
    __asm__ volatile("sub $128, %%rsp; pushf; orl $0x100, (%%rsp); popf; add $128, %%rsp" ::
                         : "memory", "cc");
    run(child, job->trips, 1);
    job->whole_trips = job->trips;
    /* An emulator may ignore the trap flag, and then nothing was checked. */
    finish(job, child->steps || !job->rig->body.count ? END_FINISHED : END_NONE);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* An addition of two registers takes one cycle on every core. A constant might take none. */
static double time_chain(void)
{
    uint64_t sum = 1, step = 1, count = CHILD_CHAIN_CYCLES / 100;
    double start = now();
    __asm__ volatile("1: .rept 100; add %2, %0; .endr; dec %1; jnz 1b"
                     : "+&r"(sum), "+&r"(count)
                     : "r"(step)
                     : "cc");
    return now() - start;
}

static double time_run(const struct child *child, uint32_t trips, uint32_t repeats)
{
    double start = now();
    run(child, trips, repeats);
    return now() - start;
}

/* Samples are short, so that in each round some escape interrupts and other processes. */
static void time_rounds(const struct child *child)
{
    enum { SAMPLES = 20, SAMPLE_NANOSECONDS = 60000, MAX_REPEATS = 1 << 16 };
    struct child_job *job = child->job;
    double once = INFINITY;
    for (unsigned sample = 0; sample < SAMPLES; sample++)
        once = fmin(once, time_run(child, job->trips, 1));
    job->repeats = 1 + (uint32_t)fmin(SAMPLE_NANOSECONDS / once, MAX_REPEATS);
    for (struct timing_round *round = job->rounds; round < job->rounds + TIMING_ROUNDS; round++) {
        *round = (struct timing_round){INFINITY, INFINITY, INFINITY};
        for (unsigned sample = 0; sample < SAMPLES; sample++) {
            round->chain = fmin(round->chain, time_chain());
            round->shorter = fmin(round->shorter, time_run(child, job->trips / 2, job->repeats));
            round->longer = fmin(round->longer, time_run(child, job->trips, job->repeats));
        }
    }
}

static void fill(const struct child *child, uint64_t *words, size_t count)
{
    const uint64_t values[CHILD_FILLS] = {[FILL_REALS] = real_one,
                                          [FILL_ONES] = 1,
                                          [FILL_POINTERS] = rig_region_pointer(&child->layout, 0)};
    for (size_t at = 0; at < count; at++)
        words[at] = values[child->job->fill];
    for (size_t at = 0; at < LENGTH_OF(child->control->vector); at++)
        child->control->vector[at] = real_one;
}

/* Code, control, a guard, the buffer, and another guard. */
static bool lay_out(struct child *child)
{
    size_t size = (size_t)child->job->rig->region_count * RIG_REGION_BYTES;
    uint8_t *code = mmap(NULL, CODE_BYTES + size + (size_t)2 * GUARD_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (code == MAP_FAILED)
        return false;
    uint8_t *control = code + CODE_BYTES, *buffer = control + GUARD_BYTES;
    child->layout = (struct rig_layout){(uint32_t)(uintptr_t)code, (uint32_t)(uintptr_t)control,
                                        (uint32_t)(uintptr_t)buffer};
    child->control = (struct rig_control *)control;
    child->function = (void (*)(void))code;
    rig_generate(child->job->rig, &child->layout, &child->code);
    if (child->code.failed || mprotect(code, CODE_BYTES + CONTROL_BYTES, PROT_READ | PROT_WRITE) ||
        mprotect(buffer, size, PROT_READ | PROT_WRITE))
        return false;
    __builtin_memcpy(code, child->code.bytes.items, child->code.bytes.count);
    fill(child, (uint64_t *)buffer, size / sizeof(uint64_t));
    return mprotect(code, CODE_BYTES, PROT_READ | PROT_EXEC) == 0;
}

/* A fault or the time limit ends the child, with no core file and none of the parent's handlers. */
static void isolate(void)
{
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGALRM, SIGTRAP};
    sigset_t none;
    for (size_t at = 0; at < LENGTH_OF(signals); at++)
        signal(signals[at], SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_DUMPABLE, 0);
    alarm(TIMING_SECONDS);
}

void child_run(struct child_job *job)
{
    enum { MASKED_WITHOUT_DENORMALS = 0x9fc0 };
    isolate();
    struct child *child = calloc(1, sizeof *child);
    if (!child)
        finish(job, END_NO_MEMORY);
    child->job = job;
    if (!lay_out(child))
        finish(job, END_NO_MEMORY);
    __builtin_ia32_ldmxcsr(MASKED_WITHOUT_DENORMALS);
    if (job->is_timed)
        time_rounds(child);
    try_out(child);
}
#else
void child_run(struct child_job *job)
{
    job->end = END_NONE;
    _exit(0);
}
#endif
