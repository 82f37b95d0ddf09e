/* Processes that corscope forks to help it. */
#ifndef CORSCOPE_CLI_TARGET_HELPER_H
#define CORSCOPE_CLI_TARGET_HELPER_H

/* Call it first in the child. It takes another name, and closes all but these two descriptors. */
void helper_begin(const char *name, int kept, int also_kept);

#endif
