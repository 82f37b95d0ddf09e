/* Facts about our own process and the system that it runs on, and changes to that process. */
#ifndef CORSCOPE_CLI_SUPPORT_SELF_H
#define CORSCOPE_CLI_SUPPORT_SELF_H

#include "shared/base/cursor.h"

#include <sys/types.h>

/* Returns the path of our executable, or NULL. Free it. */
char *self_executable(void);

/*
 * Returns a text such as "Linux 6.1.0 on x86_64, glibc 2.36", or NULL if the system does not show
 * us its processes. Free it.
 */
char *self_describe_system(void);

/* The period of the kernel's clock tick, at which it checks CPU timers. Zero if it is unknown. */
uint64_t self_clock_tick_ns(void);

/* The ELF image that the kernel maps into every process. It is empty if there is none. */
struct span self_vdso(void);

/* Sets the short name that `top` and `pkill` use. The command line stays as it is. */
void self_set_name(const char *name);

void self_forbid_core_dump(void);

/* Sets the ids with which we access and create files. Only root may take ids other than its own. */
void self_set_file_ids(uid_t uid, gid_t gid);

#endif
