/* Enters and leaves the guest's signal handlers, with frames as Linux lays them out. */
#include <string.h>
#include <ucontext.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/rings.h"
#include "engine/signals.h"
#include "engine/slices.h"
#include "stream/trace.h"

enum { RED_ZONE = 128, USER_CODE_SEGMENT = 0x33, USER_STACK_SEGMENT = 0x2b };
enum { CONTEXT_HAS_XSTATE = 1, CONTEXT_HAS_STACK_SEGMENT = 6 };
enum { RESUME_FLAG = 0x10000, RESTORABLE_FLAGS = 0x40dd5 };

/* In words of the context that the kernel leaves unused. */
enum { SPARE_PC, SPARE_STAGE };

struct frame {
    uint64_t return_address;
    struct {
        uint64_t flags, link;
        stack_t stack;
        mcontext_t machine;
        uint64_t mask;
    } context;
    siginfo_t info;
};

static const int context_slot[REGISTER_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

static void save_machine(mcontext_t *machine, const struct thread *thread,
                         const struct pending_signal *signal)
{
    greg_t *registers = machine->gregs;
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers[context_slot[i]] = thread->registers[i];
    registers[REG_RIP] = thread->pc;
    registers[REG_EFL] = thread->flags;
    if (signal->is_forced && signal->info.si_signo != SIGTRAP)
        registers[REG_EFL] |= RESUME_FLAG;
    registers[REG_CSGSFS] = USER_CODE_SEGMENT | (greg_t)USER_STACK_SEGMENT << 48;
    registers[REG_ERR] = signal->error_code;
    registers[REG_TRAPNO] = signal->trap_number;
    registers[REG_OLDMASK] = thread->signals.guest_mask;
    registers[REG_CR2] = signal->fault_address;
    /* So that a hook which has acted does not act again after the handler. */
    machine->__reserved1[SPARE_PC] = thread->pc;
    machine->__reserved1[SPARE_STAGE] = thread->stage;
}

/* Finds room for the frame and the floating-point state above it. */
static struct frame *place_frame(const struct thread *thread, const struct signal_action *action,
                                 uint64_t *fp_frame)
{
    const stack_t *alternate = &thread->signals.alternate_stack;
    uint64_t top = thread->registers[RSP] - RED_ZONE;
    bool is_on_alternate = signals_on_alternate_stack(thread, thread->registers[RSP]);
    if (action->flags & SA_ONSTACK && alternate->ss_size &&
        !signals_on_alternate_stack(thread, top)) {
        top = (uint64_t)alternate->ss_sp + alternate->ss_size;
        is_on_alternate = true;
    }
    *fp_frame = round_down(top - fp_frame_bytes(), 64);
    uint64_t frame = round_down(*fp_frame - sizeof(struct frame), 16) - sizeof(uint64_t);
    if (frame > top || (is_on_alternate && frame <= (uint64_t)alternate->ss_sp) ||
        !guest_can_write(frame, top - frame))
        return NULL;
    return (struct frame *)frame;
}

static void tell_transfer(struct thread *thread, enum transfer_kind kind)
{
    struct message_transfer transfer = {thread->registers[RSP], kind, 0};
    if (slices_mode() == MODE_TRACES)
        rings_tell(MESSAGE_TRANSFER, thread, &transfer, sizeof transfer, NULL, 0);
}

static bool enter_handler(struct thread *thread, const struct pending_signal *signal,
                          const struct signal_action *action)
{
    uint64_t fp_frame;
    struct frame *frame =
        action->flags & ACTION_HAS_RESTORER ? place_frame(thread, action, &fp_frame) : NULL;
    if (!frame)
        return false;
    *frame = (struct frame){.return_address = action->restorer, .info = signal->info};
    frame->context.flags = CONTEXT_HAS_STACK_SEGMENT | (cpu.components ? CONTEXT_HAS_XSTATE : 0);
    frame->context.stack = thread->signals.alternate_stack;
    frame->context.mask = thread->signals.guest_mask;
    frame->context.machine.fpregs = (fpregset_t)fp_frame;
    save_machine(&frame->context.machine, thread, signal);
    fp_move_to_frame(&thread->fp, fp_frame);
    if (thread->signals.alternate_stack.ss_flags & STACK_AUTODISARM)
        thread->signals.alternate_stack = (stack_t){.ss_flags = SS_DISABLE};

    thread->registers[RSP] = (uint64_t)frame;
    thread->registers[RDI] = signal->info.si_signo;
    thread->registers[RSI] = (uint64_t)&frame->info;
    thread->registers[RDX] = (uint64_t)&frame->context;
    thread->registers[RAX] = 0;
    thread->flags &= ~(uint64_t)DIRECTION_FLAG;
    thread->pc = action->handler;
    thread->stage = STAGE_REGION;
    tell_transfer(thread, TRANSFER_SIGNAL);
    return true;
}

static void send_again(const struct thread *thread, const siginfo_t *info)
{
    /* Only a thread's own id lets it pass for the sender, even when the process is to get it. */
    if (info->si_code == SI_USER)
        sys(SYS_rt_sigqueueinfo, thread->tid, info->si_signo, info);
    else
        sys(SYS_rt_tgsigqueueinfo, thread->pid, thread->tid, info->si_signo, info);
}

/* What the kernel sends when a frame cannot be written or read. */
static const struct pending_signal bad_frame = {.info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL},
                                                .is_forced = true};

/* Leaves the mask for what runs next in `guest_mask`. False if the frame did not fit. */
static bool act_on(struct thread *thread, const struct pending_signal *signal)
{
    struct thread_signals *signals = &thread->signals;
    int number = signal->info.si_signo;
    struct signal_action action = signals->actions[number - 1];
    uint64_t mask = signals->has_wait_mask ? signals->wait_mask : signals->guest_mask;
    if (signal->is_forced && (action.handler == HANDLER_IGNORE || mask & SIGNAL_BIT(number)))
        action.handler = HANDLER_DEFAULT;

    if (action.handler == HANDLER_DEFAULT && signals_default_is_fatal(number))
        signals_die(thread, number);
    else if (action.handler == HANDLER_DEFAULT)
        send_again(thread, &signal->info); /* the handler was removed a moment ago */
    if (action.handler <= HANDLER_IGNORE)
        return true;

    if (!enter_handler(thread, signal, &action))
        return false;
    signals->guest_mask = mask | action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    if (action.flags & SA_RESETHAND) {
        action.handler = HANDLER_DEFAULT;
        signals_set_action(thread, number, action);
    }
    return true;
}

void signals_deliver(struct thread *thread)
{
    signals_hold(thread);
    struct pending_signal *signal = &thread->signals.pending[0];
    int number = signal->info.si_signo;
    if (number == SIGTRAP && signal->info.si_code == TRAP_TRACE)
        engine_stop("the program single-steps itself, which Sonde does not support");
    if (signal->is_forced && (number == SIGILL || number == SIGFPE))
        signal->info.si_addr = (void *)thread->pc;
    /* The kernel is better placed to hold the others until the guest's mask admits them. */
    for (uint32_t i = 1; i < thread->pending_count; i++)
        send_again(thread, &thread->signals.pending[i].info);

    if (!act_on(thread, signal) && (number == SIGSEGV || !act_on(thread, &bad_frame)))
        signals_die(thread, SIGSEGV);
    thread->pending_count = 0;
    signals_release(thread);
}

static void restore_machine(struct thread *thread, const mcontext_t *machine)
{
    const greg_t *registers = machine->gregs;
    for (int i = 0; i < REGISTER_COUNT; i++)
        thread->registers[i] = registers[context_slot[i]];
    thread->flags &= ~(uint64_t)RESTORABLE_FLAGS;
    thread->flags |= registers[REG_EFL] & RESTORABLE_FLAGS;
    thread->pc = registers[REG_RIP];
    bool is_unmoved = machine->__reserved1[SPARE_PC] == thread->pc &&
                      machine->__reserved1[SPARE_STAGE] <= STAGE_CODE;
    thread->stage = is_unmoved ? machine->__reserved1[SPARE_STAGE] : STAGE_REGION;
}

enum syscall_outcome signals_return(struct thread *thread)
{
    if (!signals_hold(thread))
        return SYSCALL_INTERRUPTED;
    struct frame frame;
    bool is_sound = guest_read(&frame.context, thread->registers[RSP], sizeof frame.context);
    if (is_sound) {
        thread->signals.guest_mask = frame.context.mask;
        restore_machine(thread, &frame.context.machine);
        signals_set_alternate_stack(thread, frame.context.stack);
        is_sound = fp_load_from_frame(&thread->fp, (uint64_t)frame.context.machine.fpregs);
    }
    if (is_sound && slices_mode() == MODE_TRACES) {
        engine_lock();
        tell_transfer(thread, TRANSFER_SIGNAL_RETURN);
        engine_unlock();
    }
    signals_release(thread);
    if (!is_sound)
        signals_raise(thread, &bad_frame);
    return SYSCALL_JUMPED;
}
