#ifndef CORSCOPE_AGENT_SYMBOLS_COMPOSITE_H
#define CORSCOPE_AGENT_SYMBOLS_COMPOSITE_H

#include "shared/image/pe.h"

/*
 * A composite ReadyToRun image holds the code of many assemblies, as in a self-contained
 * single-file app, and the runtime does not report it as a module. This searches the process's
 * mappings and passes each such image to `found`. The runtime never unloads these images.
 */
void composite_find_images(void (*found)(const struct pe *image));

#endif
