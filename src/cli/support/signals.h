/* Receives signals through a descriptor, and directs a signal to the main thread. */
#ifndef CORSCOPE_CLI_SUPPORT_SIGNALS_H
#define CORSCOPE_CLI_SUPPORT_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/*
 * Blocks the signals, and returns a descriptor that is readable while one of them is pending, or -1
 * with errno set. `old_mask` may be NULL.
 */
int signals_block_and_watch(const sigset_t *signals, sigset_t *old_mask);

/* Waits for a signal on such a descriptor and returns its number, or zero on failure. */
int signals_take(int fd);

/* A signal handler may call these two. */
bool signals_is_main_thread(void);
void signals_send_to_main_thread(int signal);

#endif
