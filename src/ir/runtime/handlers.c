/* Keeps signal handlers from spoiling the record that they interrupt (see ring.c), and says so
 * where a handler may have done harm. */
#include "ir/runtime/runtime.h"

static sonde_ir_handler *handlers[NSIG];

static void note_once(bool *is_noted, const char *note)
{
    struct visit visit;
    if (*is_noted || !visit_begin(&visit))
        return;
    *is_noted = true;
    segment_note("%s", note);
    visit_end(&visit);
}

/* A handler of either kind can be called with three arguments. */
static void run_handler(sonde_ir_handler *handler, int number, void *information, void *context)
{
    static bool is_noted;
    struct visit visit;
    struct interruption interruption;
    struct thread *thread = own.thread;
    if (!SONDE_IR_ADDS_AT_ONCE && thread)
        note_once(&is_noted,
                  "a signal handler ran. On this processor a function can lose counts "
                  "if a handler from another source file runs it while it is interrupted");
    bool is_shielded = thread && thread->head && visit_begin(&visit);
    if (is_shielded) {
        ring_interrupt(thread, &interruption);
        visit_end(&visit);
    }
    ((void (*)(int, void *, void *))(void (*)(void))handler)(number, information, context);
    if (is_shielded && visit_begin(&visit)) {
        ring_resume(thread, &interruption);
        visit_end(&visit);
    }
}

void handlers_shielded(int number, siginfo_t *information, void *context)
{
    run_handler(__atomic_load_n(&handlers[number], __ATOMIC_RELAXED), number, information, context);
}

sonde_ir_handler *handlers_shield(int number, sonde_ir_handler *handler, sonde_ir_handler **former)
{
    if ((SONDE_IR_ADDS_AT_ONCE && !runtime.welcome.is_analysed) || number <= 0 || number >= NSIG)
        return handler;
    *former = __atomic_load_n(&handlers[number], __ATOMIC_RELAXED);
    if (handler == SIG_DFL || handler == SIG_IGN || handler == SIG_ERR || handler == SHIELDED)
        return handler;
    __atomic_store_n(&handlers[number], handler, __ATOMIC_RELAXED);
    return SHIELDED;
}

/* A handler returns to the system call rt_sigreturn, always in the same two instructions. */
static bool ends_signal(const uint8_t *code)
{
#if defined __x86_64__
    static const uint8_t expected[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
#else
    static const uint8_t expected[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}; /* AArch64 */
#endif
    size_t same = 0;
    while (same < sizeof expected && code[same] == expected[same])
        same++;
    return same == sizeof expected;
}

bool handlers_divert(const void *return_address, sonde_ir_handler *traced, int number,
                     void *information, void *context)
{
    if (!ends_signal(return_address))
        return false;
    run_handler(traced, number, information, context);
    return true;
}

void handlers_note_spoilt_record(void)
{
    static bool is_noted;
    if (own.thread && own.thread->head && stream_is_read())
        note_once(&is_noted, "a signal handler that is not instrumented called instrumented code "
                             "in the middle of a record, so the analyses may be wrong");
}
