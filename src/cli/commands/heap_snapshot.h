#ifndef CORSCOPE_CLI_COMMANDS_HEAP_SNAPSHOT_H
#define CORSCOPE_CLI_COMMANDS_HEAP_SNAPSHOT_H

#include "cli/recording/snapshot.h"
#include "cli/target/target.h"

/*
 * Records a snapshot of a running process's heap, of at most `most_bytes`, or prints why it cannot.
 * `ending` receives the figures of the snapshot's last record, and holds nothing that needs
 * freeing.
 */
bool heap_snapshot_record(const struct target_choice *choice, struct writer *writer,
                          uint64_t most_bytes, bool with_texts, struct recorded_snapshot *ending);

#endif
