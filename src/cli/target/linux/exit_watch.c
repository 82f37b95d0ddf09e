#include "cli/target/exit_watch.h"

#include "cli/support/memory.h"
#include "cli/target/linux/proc_stat.h"
#include "cli/target/process.h"
#include "shared/base/clock.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * These stand for PIDFD_INFO_EXIT, struct pidfd_info and PIDFD_GET_INFO, which the oldest headers
 * that corscope is built with lack.
 */
enum { PIDFD_EXIT_STATUS = 1 << 3 };

struct pidfd_report {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t wait_status;
};

#define PIDFD_GET_REPORT _IOWR(0xFF, 11, struct pidfd_report)

bool exit_watch_open(struct exit_watch *watch, pid_t pid)
{
    char *path = xformat("/proc/%d/stat", pid);
    *watch = (struct exit_watch){.stat = open(path, O_RDONLY | O_CLOEXEC), .pidfd = -1};
    /* A seccomp filter that was written before pidfd_open() existed may kill us for calling it. */
    if (!process_has_seccomp_filter(getpid()))
        watch->pidfd = process_open_exit_event(pid);
    free(path);
    return watch->stat >= 0;
}

void exit_watch_close(struct exit_watch *watch)
{
    if (watch->stat >= 0)
        close(watch->stat);
    if (watch->pidfd >= 0)
        close(watch->pidfd);
    watch->stat = watch->pidfd = -1;
}

/*
 * /proc shows the status from when the process starts to exit until its parent waits for it. Since
 * Linux 6.15, a pidfd keeps the status after that.
 */
static void read_status(struct exit_watch *watch)
{
    enum { FLAGS = 9, THREADS = 20, EXIT_CODE = 52, PF_EXITING = 4 };
    char stat[2048] = "";
    if (pread(watch->stat, stat, sizeof(stat) - 1, 0) <= 0) {
        struct pidfd_report report = {.mask = PIDFD_EXIT_STATUS};
        watch->has_ended = true;
        watch->has_status =
            ioctl(watch->pidfd, PIDFD_GET_REPORT, &report) == 0 && report.mask & PIDFD_EXIT_STATUS;
        watch->wait_status = report.wait_status;
    } else if (strtoul(proc_stat_field(stat, FLAGS), NULL, 10) & PF_EXITING) {
        watch->wait_status = (int)strtol(proc_stat_field(stat, EXIT_CODE), NULL, 10);
        /* The main thread may exit alone, with a status of zero, while the other threads run on. */
        watch->has_ended = watch->has_status =
            watch->wait_status || strtol(proc_stat_field(stat, THREADS), NULL, 10) <= 1;
    }
}

bool exit_watch_ended(struct exit_watch *watch, uint64_t timeout_ns)
{
    enum { PAUSE_US = 500 };
    for (uint64_t deadline = now_ns() + timeout_ns; watch->stat >= 0 && !watch->has_ended;) {
        read_status(watch);
        if (watch->has_ended || now_ns() >= deadline)
            break;
        usleep(PAUSE_US);
    }
    return watch->has_ended;
}

int exit_watch_signal(const struct exit_watch *watch)
{
    return watch->has_status && WIFSIGNALED(watch->wait_status) ? WTERMSIG(watch->wait_status) : 0;
}

char *exit_watch_text(const struct exit_watch *watch)
{
    return watch->has_status ? wait_status_text(watch->wait_status)
                             : xstrdup("only its parent was told how");
}

char *wait_status_text(int wait_status)
{
#define NAMED(signal) [signal] = #signal
    static const char *const names[NSIG] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),    NAMED(SIGTRAP),
        NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL),   NAMED(SIGUSR1),
        NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM),   NAMED(SIGTERM),
        NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGPROF), NAMED(SIGVTALRM), NAMED(SIGSYS)};
    static const char *const causes[NSIG] = {
        [SIGABRT] = "as after an unhandled exception or a stack overflow",
        [SIGKILL] = "as by kill -9 or a memory limit",
        [SIGSYS] = "as for a system call that its seccomp filter forbids"};
    int signal = WTERMSIG(wait_status);
    if (!WIFSIGNALED(wait_status))
        return xformat("its status was %d", WEXITSTATUS(wait_status));
    if (signal >= NSIG || !names[signal])
        return xformat("it was killed by signal %d", signal);
    const char *cause = causes[signal] ? causes[signal] : strsignal(signal);
    return xformat("it was killed by %s (signal %d, %c%s)", names[signal], signal, tolower(*cause),
                   cause + 1);
}
