/* The options that choose what to collect. Each function says what is wrong with bad input. */
#ifndef CORSCOPE_CLI_COMMANDS_COLLECTOR_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_COLLECTOR_OPTIONS_H

#include "cli/commands/options.h"
#include "shared/base/buffer.h"

/* In the order of the table in collector_options.c. */
enum {
    OPTION_CPU = 512,
    OPTION_WALL,
    OPTION_EXCEPTIONS,
    OPTION_GC,
    OPTION_JIT,
    OPTION_LOCKS,
    OPTION_CALLBACKS,
    OPTION_CALLS,
    OPTION_ALLOC,
    OPTION_LIVE,
    OPTION_AFTER_COLLECTORS,
};

#define COLLECTOR_OPTIONS                                                                          \
    {OPTION_CPU, "cpu", "[=HZ]", .help = "where threads spend CPU time (the default; 100 Hz)"},    \
        {OPTION_WALL, "wall", "[=HZ]",                                                             \
         .help = "where all threads are, running or waiting (50 Hz)"},                             \
        {OPTION_ALLOC, "alloc", "[=exact]",                                                        \
         .help = "who allocates what, by samples; at launch, `exact` counts all",                  \
         .choices = "exact"},                                                                      \
        {OPTION_LIVE, "live", "[=collect]",                                                        \
         .help = "which of those objects stay alive: the leak finder. `collect` ends with a full " \
                 "collection, and so counts no dead object",                                       \
         .choices = "collect"},                                                                    \
        {OPTION_EXCEPTIONS, "exceptions", NULL,                                                    \
         .help = "every throw: its type, stack and message, and who caught it"},                   \
        {OPTION_GC, "gc", NULL, .help = "every collection and pause"},                             \
        {OPTION_JIT, "jit", NULL,                                                                  \
         .help = "compiling, inlining and loading: why start-up is slow"},                         \
        {OPTION_LOCKS, "locks", NULL, .help = "waiting for locks, tasks, semaphores and events"},  \
        {OPTION_CALLS, "calls", "PATTERN",                                                         \
         .help = "exact counts and times of these methods' calls, such as 'Shop.*'; repeat it "    \
                 "for more, and '!Shop.Log.*' excludes"},                                          \
    {                                                                                              \
        OPTION_CALLBACKS, "callbacks", "[=LIST]",                                                  \
            .help = "a log and counts of the runtime's callbacks, of these families: appdomain "   \
                    "assembly module class jit thread suspend gc exception remoting com profiler " \
                    "eventpipe; and, only if named because they slow the program, transition "     \
                    "object heap-walk"                                                             \
    }

/* All zeros is the default. Free the patterns. */
struct collector_choice {
    uint64_t values[OPTION_AFTER_COLLECTORS - OPTION_CPU];
    struct buffer patterns;
};

static inline bool option_is_collector(int option)
{
    return option >= OPTION_CPU && option < OPTION_AFTER_COLLECTORS;
}

bool collectors_take_option(struct collector_choice *choice, int option);

/* Refuses what does not go together, and what only a launch allows. */
bool collectors_check(const struct collector_choice *choice, bool attaching);

/* For the agent. The caller frees it. */
char *collectors_settings(const struct collector_choice *choice);

#endif
