/* The agent library, which the program carries inside itself. */
#ifndef CORSCOPE_CLI_TARGET_AGENT_IMAGE_H
#define CORSCOPE_CLI_TARGET_AGENT_IMAGE_H

#include "shared/base/cursor.h"

struct span agent_image(void);

/* Whether the file has just these bytes. */
bool agent_image_is_at(const char *path);

/* The copy that the packages put beside our executable, or NULL. Free it. */
char *agent_image_installed(void);

/* Never changes a file in place, since a process may have it loaded. Zero or a negative errno. */
int agent_image_save(const char *path);

#endif
