/* Learns how a process ended that is not our child, and so cannot be waited for. */
#ifndef CORSCOPE_CLI_TARGET_EXIT_WATCH_H
#define CORSCOPE_CLI_TARGET_EXIT_WATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct exit_watch {
    int stat;  /* its /proc/PID/stat, which never comes to mean another process */
    int pidfd; /* -1 before Linux 5.3 */
    bool has_ended;
    bool has_status; /* false if its parent took that first, and the kernel keeps no copy */
    int wait_status;
};

/* Call it while the process lives. */
bool exit_watch_open(struct exit_watch *watch, pid_t pid);
void exit_watch_close(struct exit_watch *watch);

/* Whether it has ended or is ending. Waits at most this long for that. */
bool exit_watch_ended(struct exit_watch *watch, uint64_t patience_ns);

/* The signal that ended it. Zero if none did, or if that is not known. */
int exit_watch_signal(const struct exit_watch *watch);

/* Such as "it was killed by SIGSEGV (segmentation fault)". Free these. */
char *exit_watch_text(const struct exit_watch *watch);
char *wait_status_text(int wait_status);

#endif
