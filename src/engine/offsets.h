/* Where switch.S finds the fields of `struct thread`. thread.c checks these. */
#pragma once

#define THREAD_REGISTERS 0
#define THREAD_FLAGS 128
#define THREAD_FS_BASE 136
#define THREAD_SELF 144
#define THREAD_STACK_TOP 152
#define THREAD_RESUME_AT 160
#define THREAD_AFTER_SYSCALL 168
#define THREAD_SYSCALL_NUMBER 176
#define THREAD_PENDING_COUNT 180
#define THREAD_FP_STATE 256
