/*
 * Implements `doctor`: checks what will work on this machine, and with one process. It loads
 * nothing into that process.
 */
#ifndef CORSCOPE_CLI_TARGET_CHECKUP_H
#define CORSCOPE_CLI_TARGET_CHECKUP_H

#include <stdbool.h>
#include <sys/types.h>

enum health { HEALTH_WORKS, HEALTH_LIMITED, HEALTH_FAILS };

struct check {
    const char *key;
    const char *subject;
    enum health health;
    char *detail;  /* includes the remedy, if there is a problem */
    bool is_vital; /* `record` depends on it */
};

/* Each returns an stb_ds array. */
struct check *checkup_of_machine(void);
struct check *checkup_of_process(pid_t pid);
void checkup_free(struct check *checks);

#endif
