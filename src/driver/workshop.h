/* Runs commands, with a private folder for the files between them.
 *
 * While a workshop is open, the signals that end a build are held back. One that comes is passed to
 * the running command, and takes effect in workshop_close(), after the folder is gone. */
#pragma once

#include <limits.h>
#include <signal.h>

#include "driver/words.h"

struct workshop {
    char folder[PATH_MAX];
    FILE *echo; /* gets each command; or NULL */
    sigset_t held, previous_mask;
    int signal; /* that came, or 0 */
};

int workshop_open(struct workshop *workshop, struct error *error);
void workshop_close(struct workshop *workshop);

/* Adds the path of a file in the folder to a command. */
void workshop_add_path(const struct workshop *workshop, const char *name, struct words *command);

/* Gives the command's status as waitpid() does. Fails if it cannot be started, or if a signal came.
 * With `said`, its standard error becomes a string to be freed, and its standard output is dropped.
 */
int workshop_run(struct workshop *workshop, const struct words *command, char **said, int *status,
                 struct error *error);

/* A command that reads bitcode from its standard input. It can load while that is being made. */
struct early_step {
    pid_t child;
    int input;
};

int workshop_start_early(struct workshop *workshop, const struct words *command,
                         struct early_step *step, struct error *error);
/* One of these must follow. The first gives it the file, and is then as workshop_run(). */
int workshop_feed(struct workshop *workshop, const struct early_step *step, const char *path,
                  int *status, struct error *error);
void workshop_cancel(const struct early_step *step);
