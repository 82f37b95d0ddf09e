/* Finds the fields in the text of /proc/PID/stat. */
#ifndef CORSCOPE_CLI_TARGET_LINUX_PROC_STAT_H
#define CORSCOPE_CLI_TARGET_LINUX_PROC_STAT_H

#include <string.h>

/* Fields count from 1. The second is the name, which may contain spaces and parentheses. */
static inline const char *proc_stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

#endif
