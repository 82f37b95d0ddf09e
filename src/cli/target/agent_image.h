/* The agent library, which is embedded in our executable. */
#ifndef CORSCOPE_CLI_TARGET_AGENT_IMAGE_H
#define CORSCOPE_CLI_TARGET_AGENT_IMAGE_H

#include "shared/base/cursor.h"

struct span agent_image(void);

/* Whether the file is identical to the embedded library. */
bool agent_image_is_at(const char *path);

/*
 * Returns the path of the copy that the packages install beside our executable, or NULL. Free it.
 */
char *agent_image_installed(void);

/*
 * Writes the library to `path` by a rename, since a process may have the old file loaded. Returns
 * zero or a negative errno.
 */
int agent_image_save(const char *path);

#endif
