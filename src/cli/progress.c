#include "cli/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

#define FIRST_DELAY 1.0
#define PERIOD 0.25
#define ERASE_REST "\033[K"

struct progress progress_start(void)
{
    const char *terminal = getenv("TERM");
    return (struct progress){.started = seconds_now(),
                             .is_terminal = isatty(STDERR_FILENO) &&
                                            !(terminal && strcmp(terminal, "dumb") == 0)};
}

double progress_seconds(const struct progress *progress)
{
    return seconds_now() - progress->started;
}

/* A terminal that controls no job of ours has no foreground to speak of. */
static bool is_in_foreground(void)
{
    pid_t group = tcgetpgrp(STDERR_FILENO);
    return group <= 0 || group == getpgrp();
}

void progress_show(struct progress *progress, const char *format, ...)
{
    if (!progress->is_terminal)
        return;
    double seconds = progress_seconds(progress);
    if (seconds < FIRST_DELAY || seconds - progress->shown < PERIOD || !is_in_foreground())
        return;
    char text[160] = "sonde: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, arguments);
    va_end(arguments);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s" ERASE_REST, size.ws_col ? size.ws_col - 1 : (int)sizeof text, text);
    progress->shown = seconds;
    progress->is_on_screen = true;
}

void progress_erase(struct progress *progress)
{
    if (progress->is_on_screen && is_in_foreground())
        fputs("\r" ERASE_REST, stderr);
    progress->is_on_screen = false;
}
