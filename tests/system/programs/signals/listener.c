/* Prints its pid, and then the number of each signal that it gets, until its input ends. */
#include "../cases.h"

static void announce(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_QUEUE)
        dprintf(STDOUT_FILENO, "got %d with %d\n", number, info->si_value.sival_int);
    else
        dprintf(STDOUT_FILENO, "got %d\n", number);
}

CASE(listen)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGUSR1, SIGCONT, SIGRTMIN, SIGRTMAX};
    struct sigaction action = {.sa_sigaction = announce, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
    signal(SIGHUP, SIG_DFL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    wait_for_end_of_input();
}

CASE(listen_in_own_group)
{
    CHECK(setpgid(0, 0) == 0);
    case_listen();
}

CASE(queue)
{
    CHECK(sigqueue(number_argument(0), SIGRTMIN, (union sigval){.sival_int = 42}) == 0);
}
