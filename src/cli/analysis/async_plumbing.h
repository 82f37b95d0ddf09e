/* Recognises, by name, the framework's methods that only start, resume or complete other code. */
#ifndef CORSCOPE_CLI_ANALYSIS_ASYNC_PLUMBING_H
#define CORSCOPE_CLI_ANALYSIS_ASYNC_PLUMBING_H

#include "cli/recording/recording.h"

enum async_part {
    PART_WORK,
    PART_PLUMBING,      /* a logical stack leaves it out, and counts its time as its caller's */
    PART_POOL_DISPATCH, /* the thread pool's loop that runs work items */
    PART_SUPPORT,       /* it is no work item, though the pool's loop may call it */
};

enum async_part async_part_of(const struct recorded_code *code);
enum async_part async_part_of_method(const char *name);

/* Nothing awaits an async Main, but nothing is missing from its stack either. */
bool async_method_is_main(const char *name);

#endif
