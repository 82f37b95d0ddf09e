/* Each lock is an flock() on one of the process's entries in /proc. */
#include "cli/target/process_lock.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sysmacros.h>

static char *path_of(pid_t pid, enum process_lock lock)
{
    static const char *const entries[] = {
        [LOCK_OF_TRACERS] = "status", [LOCK_OF_DEBUGGER] = "", [LOCK_OF_DETACH] = "task"};
    return xformat("/proc/%d/%s", pid, entries[lock]);
}

int process_lock_open(pid_t pid, enum process_lock lock)
{
    char *path = path_of(pid, lock);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return fd;
}

static int operation_for(enum lock_access access)
{
    return access == ACCESS_SHARED ? LOCK_SH : LOCK_EX;
}

void process_lock_wait(int fd, enum lock_access access)
{
    flock(fd, operation_for(access));
}

bool process_lock_try(int fd, enum lock_access access)
{
    return flock(fd, operation_for(access) | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* A line of /proc/locks reads "1: FLOCK  ADVISORY  READ 1234 00:17:5678 0 EOF". */
pid_t *process_lock_holders(pid_t pid, enum process_lock lock)
{
    char *path = path_of(pid, lock);
    struct stat status;
    struct buffer locks = {0};
    if (stat(path, &status) == 0)
        file_read("/proc/locks", &locks);
    free(path);
    pid_t *holders = NULL;
    if (locks.size) {
        char *inode = xformat(" %02x:%02x:%ju ", major(status.st_dev), minor(status.st_dev),
                              (uintmax_t)status.st_ino);
        const char *all = buffer_text(&locks);
        for (const char *found = all; (found = strstr(found + 1, inode));) {
            const char *before = memrchr(all, ' ', (size_t)(found - all));
            pid_t holder = before ? (pid_t)strtol(before, NULL, 10) : 0;
            if (holder > 0)
                arrput(holders, holder);
        }
        free(inode);
    }
    buffer_free(&locks);
    return holders;
}
