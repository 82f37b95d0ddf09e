/*
 * Advisory locks that belong to another process, by which corscope commands find each other. They
 * leave nothing on disk, and last exactly as long as that process.
 */
#ifndef CORSCOPE_CLI_TARGET_PROCESS_LOCK_H
#define CORSCOPE_CLI_TARGET_PROCESS_LOCK_H

#include <stdbool.h>
#include <sys/types.h>

enum process_lock { LOCK_OF_TRACERS, LOCK_OF_DEBUGGER, LOCK_OF_DETACH };
enum lock_access { ACCESS_SHARED, ACCESS_EXCLUSIVE };

/* Returns a descriptor for the calls below, or -1. Closing it releases the lock. */
int process_lock_open(pid_t pid, enum process_lock lock);

void process_lock_wait(int fd, enum lock_access access);

/* Never waits. Returns false only if another process holds the lock, and true on other failures. */
bool process_lock_try(int fd, enum lock_access access);

/* Returns an stb_ds array. It leaves out holders that we cannot see, as in another container. */
pid_t *process_lock_holders(pid_t pid, enum process_lock lock);

#endif
