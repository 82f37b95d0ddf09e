/*
 * Preloaded, it gives the runtime's debugger thread its first turn at the worst moment: after a
 * debugger has read the control block, and before it has written the block back.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { CONTROL_BLOCK_SIZE = 104, PATIENCE_MS = 300, TURN_US = 50000 };

static atomic_bool is_being_written;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool is_named(const char *name)
{
    char own[16] = "";
    prctl(PR_GET_NAME, own);
    return strcmp(own, name) == 0;
}

int pthread_setname_np(pthread_t thread, const char *name)
{
    int (*real)(pthread_t, const char *) = dlsym(RTLD_NEXT, "pthread_setname_np");
    int result = real(thread, name);
    if (is_named(".NET Debugger")) {
        /* It spins, since a thread that waits for a core is runnable too. */
        for (int64_t end = now_ms() + PATIENCE_MS; !is_being_written && now_ms() < end;)
            continue;
        (void)!write(STDOUT_FILENO, "late\n", strlen("late\n"));
    }
    return result;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    ssize_t done = syscall(SYS_read, fd, buf, nbytes);
    if (done == CONTROL_BLOCK_SIZE && is_named(".NET DebugPipe") &&
        !atomic_exchange(&is_being_written, true))
        usleep(TURN_US);
    return done;
}
