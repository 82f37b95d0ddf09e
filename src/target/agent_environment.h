/* The environment in which a .NET process loads the agent at start-up. */
#ifndef CORSCOPE_TARGET_AGENT_ENVIRONMENT_H
#define CORSCOPE_TARGET_AGENT_ENVIRONMENT_H

#include <stdbool.h>

/* Changes our own environment, for children to inherit. Says why if it fails. */
bool agent_environment_set(const char *settings);

/* Beside our own executable. NULL, after saying why, if it is not there. Free it. */
char *agent_library_path(void);

#endif
