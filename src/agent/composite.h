#ifndef CORSCOPE_AGENT_COMPOSITE_H
#define CORSCOPE_AGENT_COMPOSITE_H

#include "image/pe.h"

/*
 * A composite ReadyToRun image holds the code of many assemblies, and the runtime does not report
 * it as a module. This looks through the process's mappings for an image with ReadyToRun code and
 * no metadata of its own, and hands each one to `found`.
 */
void composite_find_images(void (*found)(const struct pe *image));

#endif
