/*
 * Turns an agent's records into those of the file. It adds native symbols, source lines and each
 * assembly's origin now, while the files are at hand, so that the recording opens on any machine.
 */
#ifndef CORSCOPE_CLI_RECORDING_ANNOTATOR_H
#define CORSCOPE_CLI_RECORDING_ANNOTATOR_H

#include "cli/recording/dependencies.h"
#include "cli/recording/elf_symbols.h"
#include "cli/recording/source_lines.h"

#include <sys/types.h>

/* Symbol tables by path and build id, shared by all processes. NULL to begin with. */
struct symbol_cache {
    char *key;
    struct elf_symbols value;
};

/* Annotates the stream of one process. */
struct annotator {
    pid_t pid;
    bool is_late;                    /* it works on a finished file, and not on a live process */
    struct recorded_process process; /* only its modules, its code and how it ended */
    struct source_lines lines;
    struct dependencies dependencies;
};

/* The annotator opens files under the process's root folder, or under ours if it has exited. */
void annotator_init(struct annotator *annotator, pid_t pid);

/* Appends to `out` what belongs in the file. False if the record is malformed. */
bool annotator_pass(struct annotator *annotator, struct symbol_cache **cache, struct record record,
                    struct buffer *out);
void annotator_free(struct annotator *annotator);
void symbol_cache_free(struct symbol_cache *cache);

/*
 * Annotates a file that an agent wrote without a CLI, using the files of the same builds that this
 * machine has. Leaves any other recording as it is.
 */
void annotate_bare_file(struct buffer *file);

#endif
