#include "supervise/root.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "supervise/kin.h"
#include "supervise/witness.h"

#define LOOK_SECONDS 0.05

/* Linux 5.3 has the call, and 6.15 the ioctl. */
enum { PIDFD_OPEN_CALL = 434, PIDFD_KNOWS_EXIT = 1 << 3 };
struct pidfd_facts {
    uint64_t mask, unused_group;
    uint32_t unused_ids[11];
    int32_t wait_status;
};
#define PIDFD_GET_FACTS _IOWR(0xff, 11, struct pidfd_facts)

void root_open(struct root *root, int32_t pid)
{
    struct kin_process process = {0};
    kin_describe(pid, &process);
    *root = (struct root){
        .pid = pid, .start = process.start, .ended_fd = (int)syscall(PIDFD_OPEN_CALL, pid, 0)};
}

void root_close(struct root *root)
{
    if (root->ended_fd >= 0)
        close(root->ended_fd);
    root->ended_fd = -1;
}

void root_drop_stream(int fd)
{
    int null = open("/dev/null", O_RDWR);
    if (null >= 0 && null != fd) {
        dup2(null, fd);
        close(null);
    }
}

static bool lacks_stream(const struct root *root, int fd)
{
    char path[64];
    struct stat own, theirs;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", root->pid, fd);
    if (fstat(fd, &own) || !(S_ISFIFO(own.st_mode) || S_ISSOCK(own.st_mode)))
        return false;
    return stat(path, &theirs) ? errno == ENOENT
                               : theirs.st_dev != own.st_dev || theirs.st_ino != own.st_ino;
}

/* A process that dies loses its descriptors first. Its pipes are then kept until the profile is
 * written, which gives their reader something to wait for. So it takes two looks. */
static void look_at_streams(struct root *root)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        bool lacks = lacks_stream(root, fd);
        if (lacks && root->has_lost_stream[fd])
            root_drop_stream(fd);
        root->has_lost_stream[fd] = lacks;
    }
}

bool root_look(struct root *root)
{
    struct kin_process process;
    if (seconds_now() < root->next_look)
        return false;
    root->next_look = seconds_now() + LOOK_SECONDS;
    if (!kin_describe(root->pid, &process))
        return kill(root->pid, 0) && errno == ESRCH;
    if (process.start != root->start || process.has_ended)
        return true;
    if (!process.is_ending)
        look_at_streams(root);
    return false;
}

/* Until the process has been waited for /proc knows, and afterwards its descriptor may. */
bool root_wait_status(const struct root *root, int *wait_status)
{
    struct kin_process process;
    struct pidfd_facts facts = {.mask = PIDFD_KNOWS_EXIT};
    if (kin_describe(root->pid, &process) && process.start == root->start && process.has_ended) {
        *wait_status = process.wait_status;
        return true;
    }
    if (ioctl(root->ended_fd, PIDFD_GET_FACTS, &facts) || !(facts.mask & PIDFD_KNOWS_EXIT))
        return false;
    *wait_status = facts.wait_status;
    return true;
}
