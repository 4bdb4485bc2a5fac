/* System calls without libc, whose errno all of the engine's threads would share. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/newer_linux.h"

#define PAGE UINT64_C(4096)
#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static inline long sys6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* sys(SYS_name, arguments...) returns what the kernel does: a result, or minus an errno value. */
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                  \
    sys6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool sys_failed(long result)
{
    return result < 0 && result >= -4095;
}

/* strerror() goes through the locale and its locks, so it serves only where glibc has no other. */
static inline const char *sys_error_text(int cause)
{
#if __GLIBC_PREREQ(2, 32)
    return strerrordesc_np(cause);
#else
    return strerror(cause);
#endif
}

static inline uint64_t round_down(uint64_t value, uint64_t power_of_two)
{
    return value & -power_of_two;
}

static inline uint64_t round_up(uint64_t value, uint64_t power_of_two)
{
    return round_down(value + power_of_two - 1, power_of_two);
}

static inline bool fits_int32(int64_t value)
{
    return value == (int32_t)value;
}
