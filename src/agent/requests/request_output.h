/*
 * Writes the records about requests, the same for every client. Counts and calls are summed until
 * request_output_write_sums(). Routes are positions, as in request_fields.h. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_OUTPUT_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_OUTPUT_H

#include "agent/core/client.h"
#include "agent/requests/request_notes.h"

void request_output_join(const struct client *client);
void request_output_leave(const struct client *client);

/* Each adds to the sum that has the same route, bucket, flags and call. */
void request_output_count(uint32_t route, const struct recorded_request_count *count);
void request_output_calls(uint32_t route, uint32_t bucket, struct call_count made,
                          bool is_of_request);

/* Writes the notes' steps and calls, and empties them. `bucket` is that of the request. */
void request_output_notes(struct request_notes *notes, uint32_t bucket, uint32_t flags);

/* Gives the notes an id if they have none. It ignores the record's own id and labels. */
void request_output_kept(struct request_notes *notes, struct recorded_request request);

/* Writes the sums. */
void request_output_write_sums(uint64_t now);

/* Gives the clients what has been written. Call it at every flush, before a sweep can free its ids.
 */
void request_output_flush(void);

void request_output_hold(struct definition_table *definitions);
void request_output_clear(void);

#endif
