/*
 * The arrays of a process that hold its samples and events just as they were decoded. One table in
 * event_lists.c says which array each kind of record fills, and the record's schema says where its
 * ids and times are. So a row there is all that a new kind needs to be read, merged and freed.
 */
#ifndef CORSCOPE_CLI_RECORDING_EVENT_LISTS_H
#define CORSCOPE_CLI_RECORDING_EVENT_LISTS_H

#include "cli/recording/recording.h"

/* Takes a record whose head has been decoded and checked, and leaves other kinds alone. */
void event_lists_apply(struct recorded_process *process, uint64_t kind,
                       const union record_fields *head, struct record_decoder *decoder);

void event_lists_shift_times(struct recorded_process *process, uint64_t shift);
void event_lists_map_ids(struct recorded_process *process, id_mapper *map, void *context);

/* Copies each list of `from` to the end of the same list in `to`. */
void event_lists_append(struct recorded_process *to, const struct recorded_process *from);
void event_lists_free(struct recorded_process *process);

#endif
