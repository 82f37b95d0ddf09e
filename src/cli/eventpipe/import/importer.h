/*
 * Converts a trace's events to what the agent would have recorded, so that every view and exporter
 * works for both. It sums equal events as they arrive, so its memory use depends on the number of
 * distinct stacks, and not on the trace's length.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_IMPORT_IMPORTER_H
#define CORSCOPE_CLI_EVENTPIPE_IMPORT_IMPORTER_H

#include "cli/eventpipe/trace_merger.h"
#include "cli/recording/recording.h"

#define NO_DURATION UINT64_MAX

struct importer;

/*
 * Summing loses the events' times, so the importer needs the report's time filter in advance.
 * `views` has the bits of enum trace_view to import from a trace that is not part of the recording.
 */
struct importer *importer_new(struct recording *recording, const struct time_filter *times,
                              unsigned views);

/*
 * Call it with every event, in time order. Returns the duration of the activity that the event
 * stops, or NO_DURATION.
 */
uint64_t importer_take(struct importer *importer, const struct trace_event *event);

/* Call it instead for an event that must not be counted. */
void importer_pass_over(struct importer *importer, const struct trace_event *event);

/* Adds the results and the streams' losses and endings to the recording. Frees the importer. */
void importer_finish(struct importer *importer, const struct trace_merger *merger);

#endif
