/*
 * Turns a trace's events into what the agent would have recorded, so that every view and exporter
 * serves both. Equal events are summed as they come: memory follows distinct stacks, not length.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_IMPORT_IMPORTER_H
#define CORSCOPE_CLI_EVENTPIPE_IMPORT_IMPORTER_H

#include "cli/eventpipe/feed.h"
#include "cli/recording/recording.h"

#define NO_DURATION UINT64_MAX

struct importer;

/*
 * Sums lose the events' times, so the importer must know which times a report will ask for. `views`
 * has the bits of enum trace_view that are wanted of a trace that is not in the recording.
 */
struct importer *importer_new(struct recording *recording, const struct time_filter *times,
                              unsigned views);

/* Give it every event, in order of time. Returns the duration of the activity that this one stops.
 */
uint64_t importer_take(struct importer *importer, const struct trace_event *event);

/* For an event that is not to be counted. */
void importer_pass_over(struct importer *importer, const struct trace_event *event);

/* Adds all to the recording, with what the feed knows of losses and endings, and frees itself. */
void importer_finish(struct importer *importer, const struct feed *feed);

#endif
