#include "supervise/relay.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

/* How far apart the signals of one broadcast may arrive. A scheduler sends them one by one. */
#define BROADCAST_SECONDS 0.05
enum { CATCH_UP_MILLISECONDS = 20, CATCH_UP_TRIES = 250 };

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
    if (!array_push(&relay->held, (struct held_signal){*info, seconds_now(), false}))
        kill(relay->program, (int)info->ssi_signo);
}

static void pass_on(const struct relay *relay, const struct held_signal *held)
{
    const struct signalfd_siginfo *info = &held->info;
    bool is_from_program = (pid_t)info->ssi_pid == relay->program;
    if (held->is_broadcast && (is_from_program || getpgid(relay->program) == getpgrp()))
        return;
    /* What the program sends to its parent is meant for ours. */
    pid_t receiver = is_from_program ? getppid() : relay->program;
    if (receiver <= 1 || (relay->has_ended && !is_from_program))
        return;
    if (info->ssi_code == SI_QUEUE)
        sigqueue(receiver, (int)info->ssi_signo,
                 (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    else
        kill(receiver, (int)info->ssi_signo);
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

/* True if the witness has no more to tell. */
static bool take_sightings(struct relay *relay)
{
    struct sighting seen;
    ssize_t size;
    bool has_caught_up = false;
    while ((size = recv(relay->witness_socket, &seen, sizeof seen, MSG_DONTWAIT)) == sizeof seen) {
        has_caught_up |= !seen.signal;
        if (seen.signal && (pid_t)seen.sender != getpid())
            relay->sightings[seen.signal] =
                (struct held_sighting){seen.sender, seconds_now(), true};
    }
    relay->witness_is_gone = size == 0;
    return has_caught_up || relay->witness_is_gone;
}

/* On a busy machine the witness may be far behind, and it may have been stopped. */
static void let_witness_catch_up(struct relay *relay)
{
    tell_witness(relay, WITNESS_CATCH_UP);
    for (int tries = 0; tries < CATCH_UP_TRIES && !take_sightings(relay); tries++) {
        siginfo_t state = {0};
        if (waitid(P_PID, relay->witness, &state, WSTOPPED | WNOHANG) == 0 && state.si_pid)
            kill(relay->witness, SIGCONT);
        poll(&(struct pollfd){relay->witness_socket, POLLIN, 0}, 1, CATCH_UP_MILLISECONDS);
    }
}

/* Decides on all that was held before `cutoff`. Both sources are read after that moment, so no
 * delay of this thread can part a signal from its sighting. */
static void settle(struct relay *relay, double cutoff)
{
    if (relay->held.count && relay->held.items[0].time <= cutoff)
        let_witness_catch_up(relay);
    take_sightings(relay);
    take_signals(relay);
    ARRAY_EACH (held, &relay->held) {
        const struct held_sighting *seen = &relay->sightings[held->info.ssi_signo];
        held->is_broadcast |= seen->is_held && seen->sender == held->info.ssi_pid;
    }
    size_t kept = 0;
    ARRAY_EACH (held, &relay->held) {
        if (held->time > cutoff) {
            relay->held.items[kept++] = *held;
            continue;
        }
        relay->sightings[held->info.ssi_signo].is_held &= !held->is_broadcast;
        pass_on(relay, held);
    }
    relay->held.count = kept;
    for (int number = 1; number < NSIG; number++)
        relay->sightings[number].is_held &= relay->sightings[number].time > cutoff;
}

static void wait_for_news(const struct relay *relay)
{
    double oldest = relay->held.count ? relay->held.items[0].time : INFINITY;
    for (int number = 1; number < NSIG; number++)
        if (relay->sightings[number].is_held && relay->sightings[number].time < oldest)
            oldest = relay->sightings[number].time;
    double left = oldest + BROADCAST_SECONDS - seconds_now();
    struct pollfd watched[] = {{relay->signal_fd, POLLIN, 0},
                               {relay->witness_is_gone ? -1 : relay->witness_socket, POLLIN, 0}};
    poll(watched, LENGTH_OF(watched), isinf(left) ? -1 : left < 0 ? 0 : (int)(left * 1000) + 1);
}

/* The program's pid is free for reuse now, but what it sent to its parent must still go there. */
static void settle_last(struct relay *relay)
{
    relay->has_ended = true;
    take_signals(relay);
    settle(relay, INFINITY);
    kill(relay->witness, SIGKILL);
}

static void *relay_until_end(void *argument)
{
    struct relay *relay = argument;
    for (;;) {
        int status;
        settle(relay, seconds_now() - BROADCAST_SECONDS);
        if (waitpid(relay->program, &status, WNOHANG | WUNTRACED) <= 0) {
            wait_for_news(relay);
        } else if (WIFSTOPPED(status)) {
            stop_too(relay, WSTOPSIG(status));
        } else {
            relay->wait_status = status;
            break;
        }
    }
    relay->end_time = seconds_now();
    settle_last(relay);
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
