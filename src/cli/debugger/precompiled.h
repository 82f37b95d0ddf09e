/* A debugger can turn the JIT's optimisations off, but not the use of ReadyToRun code. */
#ifndef CORSCOPE_CLI_DEBUGGER_PRECOMPILED_H
#define CORSCOPE_CLI_DEBUGGER_PRECOMPILED_H

#include "shared/base/cursor.h"

/*
 * Sets the variable that can, if an assembly beside the command's program or assembly has such code
 * and is not the framework's.
 */
void precompiled_avoid(char *const *command);

bool precompiled_is_avoided(void);

/* By its name alone. */
bool name_is_frameworks(struct span assembly_name);

#endif
