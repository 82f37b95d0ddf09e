/*
 * The source of samples: whatever interrupts running threads, in proportion to their CPU time, and
 * calls samples_capture() for them. Each system supplies one.
 *
 * The sampler checks the source, starts it, and adds every thread. To stop it, or to change the
 * period, the sampler first removes every thread. Adding and removing happen on any thread, one
 * call at a time. The rest is for the agent's thread.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_SAMPLE_SOURCE_H
#define CORSCOPE_AGENT_SAMPLING_SAMPLE_SOURCE_H

#include "agent/core/client.h"

#include <sys/types.h>

/* Returns NULL, or a sentence on why the source cannot work in this process at present. */
const char *sample_source_check(void);

/* Periods are in nanoseconds of CPU time. Both are known once a check has succeeded. */
uint64_t sample_source_shortest_period(void);
uint64_t sample_source_shortest_cheap_period(void);

/* Returns NULL, or a sentence on what keeps the shortest period from being shorter here. */
const char *sample_source_explain_period(void);

struct sampling_plan {
    uint64_t period_ns;
    bool tells_kernel_time; /* each sample is to say whether its thread was in the kernel */
};

/* Returns NULL, or a string constant that says why it did not start. */
const char *sample_source_start(struct sampling_plan plan);

/* It may be called when the source is not running. */
void sample_source_stop(void);

/* `slot` is the thread's number in threads.h, which its samples carry. */
void sample_source_add_thread(uint32_t slot, pid_t tid);
void sample_source_remove_thread(uint32_t slot);

/*
 * The agent's threads start with all signals blocked. One calls this so that it is sampled too,
 * since a profile should show what corscope costs.
 */
void sample_source_include_own_thread(void);

/* Whether the application has taken over something that the running source depends on. */
bool sample_source_needs_restart(void);

/*
 * The sampler calls it before each drain, even when the source is stopped. The source adapts to
 * what the threads have been doing, and warns these clients of anything that harms their samples.
 */
void sample_source_review(client_set to_warn);

/* Undoes what the source has changed in the process, as far as that is safe. Stop it first. */
void sample_source_release(void);

#endif
