#include "shared/platform/os_thread.h"

#include "machine.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

pid_t os_thread_id(void)
{
    return (pid_t)machine_syscall(SYS_gettid, 0, 0, 0, 0);
}

void os_thread_own_name(char name[THREAD_NAME_SIZE])
{
    name[0] = 0;
    machine_syscall(SYS_prctl, PR_GET_NAME, (uintptr_t)name, 0, 0);
}

/* For signal zero the kernel only looks the thread up. */
static long look_up(pid_t tid)
{
    long pid = machine_syscall(SYS_getpid, 0, 0, 0, 0);
    return machine_syscall(SYS_tgkill, (uintptr_t)pid, (uintptr_t)tid, 0, 0);
}

bool os_thread_exists(pid_t tid)
{
    return look_up(tid) == 0;
}

bool os_thread_has_ended(pid_t tid)
{
    return look_up(tid) == -ESRCH;
}
