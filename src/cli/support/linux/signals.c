#include "cli/support/signals.h"

#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

int signals_block_and_watch(const sigset_t *signals, sigset_t *old_mask)
{
    sigprocmask(SIG_BLOCK, signals, old_mask);
    return signalfd(-1, signals, SFD_CLOEXEC);
}

int signals_take(int fd)
{
    struct signalfd_siginfo event;
    return read(fd, &event, sizeof(event)) == sizeof(event) ? (int)event.ssi_signo : 0;
}

bool signals_is_main_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

void signals_send_to_main_thread(int signal)
{
    syscall(SYS_tgkill, getpid(), getpid(), signal);
}
