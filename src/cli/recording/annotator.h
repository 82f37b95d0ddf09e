/*
 * Turns an agent's records into the file's. It adds native symbols and source lines while the files
 * that hold them are at hand, so that the recording opens on any machine.
 */
#ifndef CORSCOPE_CLI_RECORDING_ANNOTATOR_H
#define CORSCOPE_CLI_RECORDING_ANNOTATOR_H

#include "cli/recording/elf_symbols.h"
#include "cli/recording/source_lines.h"

#include <sys/types.h>

/* Symbol tables by path and build id, shared by all processes. NULL to begin with. */
struct symbol_cache {
    char *key;
    struct elf_symbols value;
};

/* For one process. */
struct annotator {
    pid_t pid;
    bool is_late;
    struct recorded_process process; /* its definitions, without stacks or samples */
    struct source_lines lines;
};

/* Files are read through the process's root, or through ours if it has already gone. */
void annotator_init(struct annotator *annotator, pid_t pid);

/* Appends to `out` what belongs in the file. False if the record is malformed. */
bool annotator_pass(struct annotator *annotator, struct symbol_cache **cache, struct record record,
                    struct buffer *out);
void annotator_free(struct annotator *annotator);
void symbol_cache_free(struct symbol_cache *cache);

/*
 * Does the same afterwards for a file that an agent wrote by itself, with whatever this machine has
 * of the same builds. Leaves any other file as it is.
 */
void annotate_bare_file(struct buffer *file);

#endif
