/* The environment in which a .NET process loads the agent at start-up. */
#ifndef CORSCOPE_TARGET_AGENT_ENVIRONMENT_H
#define CORSCOPE_TARGET_AGENT_ENVIRONMENT_H

struct variable {
    const char *name;
    char *value;
};

/* An stb_ds array, for a process that has no other profiler. The path must have no `=` or `;`. */
struct variable *agent_environment(const char *library, const char *settings);
void agent_environment_free(struct variable *variables);

/* Changes our own environment, for children to inherit. Returns NULL, or why not. Free that. */
char *agent_environment_set(const char *settings);

/* The class of another product's profiler, if these values give it the main slot. Else NULL. */
const char *main_slot_holder(const char *main_switch, const char *main_class);

#define MAIN_SWITCH "CORECLR_ENABLE_PROFILING"
#define MAIN_CLASS "CORECLR_PROFILER"

#endif
