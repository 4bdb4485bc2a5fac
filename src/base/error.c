#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *error, int cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);

    size_t length = strlen(error->message);
    if (cause)
        snprintf(error->message + length, sizeof error->message - length, ": %s", strerror(cause));
    /* A path may hold a newline or an escape; the message stays one harmless line. */
    for (char *at = error->message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
}
