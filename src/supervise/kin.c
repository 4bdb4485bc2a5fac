#include "supervise/kin.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "profile/reader.h"

/* Of /proc/PID/stat, from 1. */
enum { STATE_FIELD = 3, PARENT_FIELD, FLAGS_FIELD = 9, THREADS_FIELD = 20, START_FIELD = 22 };
enum { STATUS_FIELD = 52, IS_EXITING = 4 };
enum { SECOND_TERM = PATH_MAX / 2 };
/* The supervisor of a program that has just crashed may not have noticed yet. */
enum { CLAIM_ATTEMPTS = 6, CLAIM_PAUSE_MICROSECONDS = 30000 };

bool kin_describe(int32_t pid, struct kin_process *process)
{
    char text[2048];
    snprintf(text, sizeof text, "/proc/%" PRId32 "/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    char *at = strrchr(text, ')');
    if (!at || strlen(at) < sizeof ") Z")
        return false;
    bool is_zombie = at[2] == 'Z' || at[2] == 'X';
    uint64_t fields[STATUS_FIELD + 1];
    at += sizeof ") Z" - 1;
    for (int field = STATE_FIELD + 1; field <= STATUS_FIELD; field++)
        fields[field] = strtoull(at, &at, 10);
    *process = (struct kin_process){
        (int32_t)fields[PARENT_FIELD], fields[START_FIELD], fields[FLAGS_FIELD] & IS_EXITING,
        is_zombie && fields[THREADS_FIELD] <= 1, (int)fields[STATUS_FIELD]};
    return true;
}

static uint64_t mixed(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* Containers may share their sockets, but not their process ids. */
static uint64_t name_for(int32_t pid, uint64_t start)
{
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    return mixed(mixed(mixed(mixed(0, IR_LINK_VERSION), space.st_ino), pid), start);
}

uint64_t kin_run_name(int32_t pid)
{
    struct kin_process process;
    return kin_describe(pid, &process) ? name_for(pid, process.start) : 0;
}

void kin_read_terms(char terms[PATH_MAX])
{
    const char *output = getenv("SONDE_OUTPUT"), *options = getenv("SONDE_OPTIONS");
    memset(terms, 0, PATH_MAX);
    snprintf(terms, SECOND_TERM, "%s", output ? output : "");
    snprintf(terms + SECOND_TERM, SECOND_TERM, "%s", options ? options : "");
}

bool kin_terms_agree(const char offered[PATH_MAX], const char own[PATH_MAX])
{
    for (size_t at = 0; at < PATH_MAX; at += SECOND_TERM)
        if (offered[at] && strncmp(offered + at, own + at, SECOND_TERM) != 0)
            return false;
    return true;
}

static bool ask_to_join(uint64_t name, const struct request *request, struct ir_welcome *welcome)
{
    struct sockaddr_un address;
    struct ucred peer;
    socklen_t size = channel_address(&(struct channel_key){.name = name}, &address);
    socklen_t peer_size = sizeof peer;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return false;
    bool is_welcome = connect(connection, (struct sockaddr *)&address, size) == 0 &&
                      getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 &&
                      peer.uid == geteuid() &&
                      channel_send(connection, request, sizeof *request, -1) &&
                      recv(connection, welcome, sizeof *welcome, 0) == sizeof *welcome;
    close(connection);
    return is_welcome;
}

bool kin_join(int32_t pid, int32_t rank, struct ir_welcome *welcome)
{
    struct request request = {.type = REQUEST_JOIN, .pid = pid, .value = rank};
    kin_read_terms(request.program);
    for (struct kin_process process; pid > 0 && kin_describe(pid, &process); pid = process.parent)
        if (ask_to_join(name_for(pid, process.start), &request, welcome))
            return true;
    return false;
}

/* A file is known by its folder and its name there, since it is replaced when it is written. */
static bool name_claim(const char *path, struct sockaddr_un *address, socklen_t *size)
{
    char folder[PATH_MAX];
    struct stat status;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(folder, sizeof folder, "%s", path);
    if ((stat(path, &status) == 0 && !S_ISREG(status.st_mode)) || stat(dirname(folder), &status))
        return false;
    struct channel_key key = {.name =
                                  mixed(mixed(mixed(0, geteuid()), status.st_dev), status.st_ino)};
    for (; *name; name++)
        key.name = mixed(key.name, (uint8_t)*name);
    *size = channel_address(&key, address);
    return true;
}

/* Whether the process, or an ancestor, was there when the profile was written, and is in it. */
static bool has_outlived(const struct profile *profile, double age, int32_t pid)
{
    double ticks = (seconds_on(CLOCK_BOOTTIME) - age) * (double)sysconf(_SC_CLK_TCK);
    for (struct kin_process process; pid > 0 && kin_describe(pid, &process); pid = process.parent)
        ARRAY_EACH (row, &profile->processes)
            if (row->pid == pid && (double)process.start <= ticks + 1 &&
                (row->ending == PROFILE_RUNNING || row->ending == PROFILE_EXEC))
                return true;
    return false;
}

static bool is_profile_of_kin(const char *path, int32_t pid)
{
    struct stat status;
    struct profile_reader *reader = NULL;
    struct error none_there;
    bool is_kin = stat(path, &status) == 0 &&
                  profile_reader_open(path, &reader, &none_there) == 0 &&
                  has_outlived(profile_reader_profile(reader),
                               seconds_on(CLOCK_REALTIME) - (double)status.st_mtim.tv_sec -
                                   (double)status.st_mtim.tv_nsec * 1e-9,
                               pid);
    profile_reader_close(reader);
    return is_kin;
}

static bool take_claim(int claim, const struct sockaddr_un *address, socklen_t size)
{
    for (int attempt = 0; attempt < CLAIM_ATTEMPTS; attempt++) {
        if (bind(claim, (const struct sockaddr *)address, size) == 0 || errno != EADDRINUSE)
            return true;
        usleep(CLAIM_PAUSE_MICROSECONDS);
    }
    return false;
}

int kin_claim(char path[PATH_MAX], int32_t pid, bool *was_taken)
{
    struct sockaddr_un address;
    socklen_t size;
    int claim =
        name_claim(path, &address, &size) ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    *was_taken = claim >= 0 && (!take_claim(claim, &address, size) || is_profile_of_kin(path, pid));
    if (!*was_taken)
        return claim;
    close(claim);
    snprintf(path + strlen(path), PATH_MAX - strlen(path), ".%" PRId32, pid);
    return -1;
}
