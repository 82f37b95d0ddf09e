/* The environment in which a .NET process loads the agent at start-up. */
#ifndef CORSCOPE_TARGET_AGENT_ENVIRONMENT_H
#define CORSCOPE_TARGET_AGENT_ENVIRONMENT_H

#include <stdbool.h>

/* Changes our own environment, for children to inherit. Says why if it fails. */
bool agent_environment_set(const char *settings);

/* The variable that stops the runtime from loading any profiler, or NULL. */
const char *agent_environment_obstacle(void);

#endif
