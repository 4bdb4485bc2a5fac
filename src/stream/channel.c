#include "stream/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

union descriptor_message {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

socklen_t channel_address(const struct channel_key *key, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length =
        snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "sonde-%" PRIx64, key->name);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

bool channel_send(int socket, const void *message, size_t size, int fd)
{
    struct iovec data = {(void *)message, size};
    struct msghdr envelope = {.msg_iov = &data, .msg_iovlen = 1};
    union descriptor_message control = {.room = {0}};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        envelope.msg_control = &control;
        envelope.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope, MSG_NOSIGNAL)) == (ssize_t)size;
}

ssize_t channel_receive(int socket, void *message, size_t capacity, int *fd)
{
    struct iovec data = {message, capacity};
    union descriptor_message control = {.room = {0}};
    struct msghdr envelope = {.msg_iov = &data,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = CMSG_LEN(sizeof *fd)};
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC));
    *fd = -1;
    if (size >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len == CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return size;
}
