#include "cli/support/poll_set.h"

#include <sys/epoll.h>

int poll_set_open(void)
{
    return epoll_create1(EPOLL_CLOEXEC);
}

void poll_set_add(int set, int fd, void *owner)
{
    epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.ptr = owner}});
}

void poll_set_remove(int set, int fd)
{
    epoll_ctl(set, EPOLL_CTL_DEL, fd, NULL);
}

size_t poll_set_ready(int set, void *owners[POLL_SET_MAX_READY])
{
    struct epoll_event ready[POLL_SET_MAX_READY];
    int count = epoll_wait(set, ready, POLL_SET_MAX_READY, 0);
    for (int i = 0; i < count; i++)
        owners[i] = ready[i].data.ptr;
    return count > 0 ? (size_t)count : 0;
}
