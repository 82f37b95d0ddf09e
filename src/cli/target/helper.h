/* Processes that corscope forks to help it. */
#ifndef CORSCOPE_CLI_TARGET_HELPER_H
#define CORSCOPE_CLI_TARGET_HELPER_H

/* Call it first in the child. It renames the process, and closes all descriptors but these two. */
void helper_begin(const char *name, int kept, int also_kept);

#endif
