/* Reads the records that give a process's threads, code, stacks, names and labels their ids. */
#ifndef CORSCOPE_CLI_RECORDING_DEFINITIONS_H
#define CORSCOPE_CLI_RECORDING_DEFINITIONS_H

#include "cli/recording/recording.h"

/* How many definitions of each kind the process has. That is also the highest id of each. */
void definitions_count(const struct recorded_process *process, size_t counts[DEFINITION_KINDS]);

/* Takes a record whose head has been decoded and checked, and leaves other kinds alone. */
void definitions_apply(struct recorded_process *process, uint64_t kind,
                       const union record_fields *head, struct record_decoder *decoder);

/* Takes ownership of the symbol's name. */
void code_add_symbol(struct recorded_code *code, struct recorded_symbol symbol);

void definitions_free(struct recorded_process *process);

#endif
