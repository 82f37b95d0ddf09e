/*
 * Adds the kernel's frames to the samples of time in the kernel. Agent's thread only.
 *
 * A signal arrives only once its thread has left the kernel, and one that was sent sooner could
 * make a wait fail. So the kernel samples its own stacks, and notes from which instruction of the
 * program it was entered. A CPU sample gets a recent stack of its thread and its instruction.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_KERNEL_STACKS_H
#define CORSCOPE_AGENT_SAMPLING_KERNEL_STACKS_H

#include "agent/sampling/samples.h"

/* Returns NULL, or why there can be no such frames. Each start that succeeds needs a stop. */
const char *kernel_stacks_start(void);
void kernel_stacks_stop(void);

/* Call it after each drain of the samples. */
void kernel_stacks_review(void);

/* Returns the node that has the kernel's frames below `node`, or at least one for the kernel. */
uint32_t kernel_stacks_extend(uint32_t node, const struct sample *sample);

#endif
