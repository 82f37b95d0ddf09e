/* Readings for scripts. The columns and members are a contract: see docs/counters.md. */
#ifndef CORSCOPE_CLI_EXPORT_COUNTER_LINES_H
#define CORSCOPE_CLI_EXPORT_COUNTER_LINES_H

#include "cli/eventpipe/counter_readings.h"

void counter_add_csv_heading(struct buffer *out);
void counter_add_csv(const struct counter_reading *reading, uint64_t unix_time, struct buffer *out);
void counter_add_json(const struct counter_reading *reading, uint64_t unix_time,
                      struct buffer *out);

#endif
