/*
 * Finds the source line of each address, from an agent's IL-to-native maps and the modules' PDBs.
 */
#ifndef CORSCOPE_CLI_RECORDING_SOURCE_LINES_H
#define CORSCOPE_CLI_RECORDING_SOURCE_LINES_H

#include "cli/recording/recording.h"

/* For one process. Set `root`, and leave the rest zero. */
struct source_lines {
    int root; /* as file_open_in() takes it */
    struct idmap pdb_by_module;
    struct idmap document_ids; /* keyed by the module's id and the PDB's number for the document */
};

/* Takes a RECORD_EMBEDDED_PDB. */
void source_lines_add_embedded_pdb(struct source_lines *lines,
                                   const struct recorded_process *process, struct record record);

/* Takes a RECORD_IL_MAP, and writes a RECORD_LINES after any RECORD_DOCUMENT that it needs. */
void source_lines_add_il_map(struct source_lines *lines, const struct recorded_process *process,
                             struct record record, struct buffer *out);

/* The same for the code of an inlined method, whose offsets are in its IL. */
void source_lines_add_inlined(struct source_lines *lines, const struct recorded_process *process,
                              uint32_t id, struct buffer *out);

/* Takes a RECORD_INLINABLE_CALLS, and writes a RECORD_INLINABLE_LINES. */
void source_lines_add_inlinable_calls(struct source_lines *lines,
                                      const struct recorded_process *process, struct record record,
                                      struct buffer *out);

void source_lines_free(struct source_lines *lines);

#endif
