/*
 * Brings the agent into a process's view for as long as it takes to load. Every copy is a library
 * of its own to the loader, so agents of different versions never share state.
 *
 * Nothing of ours enters the process's namespaces: a helper there would be a way out of a
 * container.
 */
#ifndef CORSCOPE_CLI_TARGET_AGENT_COPY_H
#define CORSCOPE_CLI_TARGET_AGENT_COPY_H

#include "cli/target/diagnostics.h"

enum { AGENT_COPY_PLACES = 6 };

struct agent_copy {
    char *path; /* in the process's view */
    int fd;     /* the memory that holds the copy, or the folder that holds `folder_name` */
    char *folder_name;
};

/*
 * Places are numbered from the best. False if this one cannot be written, does not allow execution,
 * or could be changed by another user. Call agent_copy_remove() either way.
 */
bool agent_copy_make(struct agent_copy *copy, unsigned place, const struct diagnostics *diagnostics,
                     struct span agent);
void agent_copy_remove(struct agent_copy *copy);

/*
 * The installed library, or else a copy in a folder of our user's. That copy stays: a command's
 * descendants may outlive us, and would load whatever another user put in its place. NULL if there
 * is no place for it. Free it.
 */
char *agent_copy_for_children(void);

#define NO_PLACE_FOR_AGENT                                                                     \
    "there is no place to unpack the agent in. Set TMPDIR to a folder that you can write to, " \
    "that allows execution, and that is sticky or private."

#endif
