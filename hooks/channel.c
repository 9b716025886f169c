#include "channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

int channel_open(const char* name, int timeout_seconds, int* listener_pid) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length = strlen(name);
    if (length + 1 >= sizeof address.sun_path) return -1;
    memcpy(address.sun_path + 1, name, length + 1);

    const int channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (channel < 0) return -1;
    const struct timeval limit = {.tv_sec = timeout_seconds};
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);

    // Anyone can take over an abstract name once msdump has gone, so check who is listening.
    struct ucred peer;
    socklen_t peer_size = sizeof peer;
    const socklen_t address_size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    if (TEMP_FAILURE_RETRY(connect(channel, (const struct sockaddr*)&address, address_size)) != 0 ||
        getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0 ||
        (peer.uid != geteuid() && peer.uid != 0)) {
        close(channel);
        return -1;
    }
    if (listener_pid) *listener_pid = peer.pid;
    return channel;
}

bool channel_send(int channel, const void* message, size_t size) {
    return TEMP_FAILURE_RETRY(send(channel, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

// Each signal starts the socket's time limit anew, so under a fast timer it would never pass.
static ssize_t receive_in_time(int channel, struct msghdr* header) {
    for (int64_t deadline_us = 0;;) {
        const ssize_t size = recvmsg(channel, header, MSG_CMSG_CLOEXEC);
        if (size >= 0 || errno != EINTR) return size;
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        const int64_t now_us = now.tv_sec * 1000000 + now.tv_nsec / 1000;
        if (!deadline_us) {
            struct timeval limit = {0, 0};
            getsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &limit, &(socklen_t){sizeof limit});
            deadline_us = now_us + limit.tv_sec * 1000000 + limit.tv_usec;
        } else if (now_us >= deadline_us) {
            errno = EAGAIN;
            return -1;
        }
    }
}

bool channel_receive(int channel, void* message, size_t size, int* passed) {
    return channel_receive_up_to(channel, message, size, passed) == size;
}

size_t channel_receive_up_to(int channel, void* message, size_t capacity, int* passed) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec body = {message, capacity};
    struct msghdr header = {.msg_iov = &body, .msg_iovlen = 1};
    if (passed) {
        header.msg_control = control;
        header.msg_controllen = sizeof control;
    }
    const ssize_t size = receive_in_time(channel, &header);
    if (size <= 0) return 0;
    const struct cmsghdr* rights = CMSG_FIRSTHDR(&header);
    if (passed && rights && rights->cmsg_type == SCM_RIGHTS) memcpy(passed, CMSG_DATA(rights), sizeof(int));
    return (size_t)size;
}
