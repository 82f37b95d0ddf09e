/*
 * Turns what the application's threads have queued, and what we have sampled, into the recording.
 * Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_LOG_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_LOG_H

#include <stdbool.h>
#include <stdint.h>

void request_log_reset(void);

/* Reads the request queue. */
void request_log_drain(void);

/* Counts the requests whose ends we have read. */
uint64_t request_log_count_ended(void);

/*
 * Writes the sums, and what we have of the requests that have been open for long. For a checkpoint
 * it writes that of all open requests, so that nothing is left for later.
 */
void request_log_write(bool is_checkpoint);

#endif
