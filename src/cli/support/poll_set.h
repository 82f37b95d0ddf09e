/* A set of descriptors to read from. The set is itself a descriptor, readable when a member is. */
#ifndef CORSCOPE_CLI_SUPPORT_POLL_SET_H
#define CORSCOPE_CLI_SUPPORT_POLL_SET_H

#include <stddef.h>

enum { POLL_SET_MAX_READY = 64 };

/* Returns the set, or -1 with errno set. */
int poll_set_open(void);

void poll_set_add(int set, int fd, void *owner);
void poll_set_remove(int set, int fd);

/* Stores the owners of the members that are readable now, and returns their count. Never waits. */
size_t poll_set_ready(int set, void *owners[POLL_SET_MAX_READY]);

#endif
