#include "supervise/relay.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How far apart the signals of one broadcast may arrive. A scheduler sends them one by one. */
#define BROADCAST_SECONDS 0.05

static bool is_stop_signal(uint32_t number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* As in the kernel, a stop and a continuation cancel whichever of them still waits. */
static void hold(struct relay *relay, const struct signalfd_siginfo *info)
{
    size_t kept = 0;
    ARRAY_EACH (held, &relay->held) {
        uint32_t earlier = held->info.ssi_signo, later = info->ssi_signo;
        if (!(earlier == SIGCONT && is_stop_signal(later)) &&
            !(later == SIGCONT && is_stop_signal(earlier)))
            relay->held.items[kept++] = *held;
    }
    relay->held.count = kept;
    if (!array_push(&relay->held, (struct held_signal){*info, seconds_now()}))
        kill(relay->program, (int)info->ssi_signo);
}

static void pass_on(const struct relay *relay, const struct held_signal *held)
{
    const struct signalfd_siginfo *info = &held->info;
    const struct sighting *seen = &relay->sightings[info->ssi_signo];
    bool is_broadcast = seen->signal && seen->sender == info->ssi_pid &&
                        seen->time > held->time - BROADCAST_SECONDS;
    bool is_from_program = (pid_t)info->ssi_pid == relay->program;
    if (is_broadcast && (is_from_program || getpgid(relay->program) == getpgrp()))
        return;
    /* What the program sends to its parent is meant for ours. */
    pid_t receiver = is_from_program ? getppid() : relay->program;
    if (receiver <= 1)
        return;
    if (info->ssi_code == SI_QUEUE)
        sigqueue(receiver, (int)info->ssi_signo,
                 (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    else
        kill(receiver, (int)info->ssi_signo);
}

/* Returns the milliseconds until the next signal is due, or -1. */
static int pass_on_due(struct relay *relay, double now)
{
    struct sighting sighting;
    while (recv(relay->witness_socket, &sighting, sizeof sighting, MSG_DONTWAIT) == sizeof sighting)
        relay->sightings[sighting.signal] = sighting;
    size_t kept = 0;
    ARRAY_EACH (held, &relay->held) {
        if (now >= held->time + BROADCAST_SECONDS)
            pass_on(relay, held);
        else
            relay->held.items[kept++] = *held;
    }
    relay->held.count = kept;
    return kept ? (int)((relay->held.items[0].time + BROADCAST_SECONDS - now) * 1000) + 1 : -1;
}

static void tell_witness(const struct relay *relay, char request)
{
    send(relay->witness_socket, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Stops this process by the same signal, since a shell reports which it was. */
static void stop_too(const struct relay *relay, int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    tell_witness(relay, WITNESS_WATCH_PROGRAM);
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    tell_witness(relay, WITNESS_REST);
}

static void take_signals(struct relay *relay)
{
    struct signalfd_siginfo info;
    while (read(relay->signal_fd, &info, sizeof info) == sizeof info) {
        pid_t sender = (pid_t)info.ssi_pid;
        bool is_own = sender == getpid() || sender == relay->witness;
        if (!is_own && (info.ssi_signo != SIGCHLD || info.ssi_code <= 0))
            hold(relay, &info);
    }
}

static void *relay_until_end(void *argument)
{
    struct relay *relay = argument;
    for (;;) {
        int status;
        take_signals(relay);
        if (waitpid(relay->program, &status, WNOHANG | WUNTRACED) <= 0) {
            poll(&(struct pollfd){relay->signal_fd, POLLIN, 0}, 1,
                 pass_on_due(relay, seconds_now()));
        } else if (WIFSTOPPED(status)) {
            stop_too(relay, WSTOPSIG(status));
        } else {
            relay->wait_status = status;
            break;
        }
    }
    relay->end_time = seconds_now();
    eventfd_write(relay->ended_fd, 1);
    return NULL;
}

int relay_start(struct relay *relay, pid_t program, const struct supervise_options *options,
                struct error *error)
{
    *relay =
        (struct relay){.program = program, .witness_socket = -1, .signal_fd = -1, .ended_fd = -1};
    if ((relay->witness = witness_start(program, options, &relay->witness_socket, error)) < 0)
        return -1;
    sigset_t all;
    sigfillset(&all);
    if ((relay->signal_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 ||
        (relay->ended_fd = eventfd(0, EFD_CLOEXEC)) < 0 ||
        (errno = pthread_create(&relay->thread, NULL, relay_until_end, relay)))
        return error_system(error, errno, "cannot relay signals");
    relay->has_thread = true;
    return 0;
}

void relay_finish(struct relay *relay)
{
    if (relay->has_thread) {
        pthread_join(relay->thread, NULL);
    } else {
        kill(relay->program, SIGKILL);
        waitpid(relay->program, &relay->wait_status, 0);
    }
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, 0);
    }
    close(relay->witness_socket);
    close(relay->signal_fd);
    close(relay->ended_fd);
    array_free(&relay->held);
}
