/*
 * Keeps a launched program from using its ReadyToRun code, which is optimised. The debugging API
 * can turn off the JIT's optimisations, but not the use of precompiled code.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_PRECOMPILED_H
#define CORSCOPE_CLI_DEBUGGER_PRECOMPILED_H

#include "shared/base/cursor.h"

/*
 * Sets DOTNET_ReadyToRun=0 if the program's folder has a precompiled assembly that is not part of
 * the framework.
 */
void precompiled_avoid(char *const *command);

bool precompiled_is_avoided(void);

/* Whether an assembly belongs to the framework, judged by its name alone. */
bool assembly_name_is_framework(struct span assembly_name);

#endif
