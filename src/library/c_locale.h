/* Numbers in options and reports have a decimal point, whatever the caller's locale. */
#pragma once

#include <locale.h>

/* For this thread only. Returns what c_locale_leave() needs. */
static inline locale_t c_locale_enter(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static inline void c_locale_leave(locale_t callers)
{
    if (callers)
        freelocale(uselocale(callers));
}
