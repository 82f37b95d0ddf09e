/* The environment in which a .NET process loads the agent at start-up. */
#ifndef CORSCOPE_CLI_TARGET_AGENT_ENVIRONMENT_H
#define CORSCOPE_CLI_TARGET_AGENT_ENVIRONMENT_H

#include "cli/target/process.h"

struct variable {
    const char *name;
    char *value; /* NULL if it is to be unset */
};

/*
 * Returns the variables for a process that has no other profiler, as an stb_ds array. `library`
 * must contain no `=` or `;`.
 */
struct variable *agent_environment(const char *library, const char *settings);

/* Returns the changes that add the agent to our own environment and keep its other profilers on. */
struct variable *agent_environment_here(const char *library, const char *settings);
void agent_environment_free(struct variable *variables);

/* Changes our own environment, for children to inherit. Returns NULL, or a message to free. */
char *agent_environment_set(const char *settings);

/*
 * Returns a message if our own environment gives the slot that the agent needs to another profiler,
 * or else NULL. Free it.
 */
char *agent_environment_error(const char *settings);

/* Another product's profiler, and the variable that turns it on. */
struct slot_holder {
    const char *class; /* NULL if the main profiler slot is free */
    const char *switch_name;
};

/* Since .NET 11, the runtime knows DOTNET_ names as well as CORECLR_ ones. */
struct slot_holder main_slot_holder(const struct process *process, bool knows_new_prefix);

/* Finds the holder for a command that we launch, whichever version of .NET it uses. */
struct slot_holder main_slot_holder_here(void);

/* Returns what to put before the settings, so that --requests can run beside another profiler. */
const char *agent_environment_restriction(const char *settings);

#endif
