/*
 * Copies the agent to a place where a process can open it, for as long as the process takes to load
 * it. The loader treats each copy as a separate library, so agents of different versions never
 * share state.
 *
 * We run nothing inside the process's namespaces, because the process could use a helper there to
 * escape its container.
 */
#ifndef CORSCOPE_CLI_TARGET_AGENT_COPY_H
#define CORSCOPE_CLI_TARGET_AGENT_COPY_H

#include "cli/target/diagnostics.h"

enum { AGENT_COPY_PLACES = 6 };

struct agent_copy {
    char *path; /* as the process sees it */
    int fd;     /* the memory that holds the copy, or the folder that holds `folder_name` */
    char *folder_name;
};

/*
 * Tries one place; lower numbers are better. Returns false if we cannot write there, if the place
 * forbids execution, or if another user could change the copy. Call agent_copy_remove() either way.
 */
bool agent_copy_make(struct agent_copy *copy, unsigned place, const struct diagnostics *diagnostics,
                     struct span agent);
void agent_copy_remove(struct agent_copy *copy);

/*
 * Returns the path of the installed library, or else of a copy in a folder that our user owns, or
 * NULL if there is no place for one. Free it. We never delete that copy: a command's descendants
 * may outlive us, and would load whatever another user put in its place.
 */
char *agent_copy_for_children(void);

#define NO_PLACE_FOR_AGENT                                                                     \
    "there is no place to unpack the agent in. Set TMPDIR to a folder that you can write to, " \
    "that allows execution, and that is sticky or private."

#endif
