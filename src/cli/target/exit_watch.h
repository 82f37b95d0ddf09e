/* Finds out how a process ended when it is not our child, so that waitpid() cannot tell us. */
#ifndef CORSCOPE_CLI_TARGET_EXIT_WATCH_H
#define CORSCOPE_CLI_TARGET_EXIT_WATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct exit_watch {
    int stat;  /* its status file, which never refers to a later process with the same pid */
    int pidfd; /* -1 if the system has none, as before Linux 5.3 */
    bool has_ended;
    bool has_status; /* false if its parent collected it, and the kernel kept no copy */
    int wait_status;
};

/* Call it while the process is alive. Returns false if the process cannot be watched. */
bool exit_watch_open(struct exit_watch *watch, pid_t pid);
void exit_watch_close(struct exit_watch *watch);

/* Whether the process has ended or is exiting. Waits at most `timeout_ns` for that. */
bool exit_watch_ended(struct exit_watch *watch, uint64_t timeout_ns);

/* Returns the signal that ended the process. Zero if none did, or if we do not know. */
int exit_watch_signal(const struct exit_watch *watch);

/* Each returns a text such as "it was killed by signal 40". Free it. */
char *exit_watch_text(const struct exit_watch *watch);
char *wait_status_text(int wait_status);

#endif
