#ifndef CORSCOPE_CLI_COMMANDS_HEAP_SNAPSHOT_H
#define CORSCOPE_CLI_COMMANDS_HEAP_SNAPSHOT_H

#include "cli/recording/snapshot.h"
#include "cli/target/target.h"

/*
 * Records a snapshot of a running process's heap, of at most so many bytes, or says why it cannot.
 * `ending` gets the figures of its last record, and nothing that has to be freed.
 */
bool heap_snapshot_record(const struct target_choice *choice, struct writer *writer,
                          uint64_t most_bytes, struct recorded_snapshot *ending);

#endif
