/* The file that `record` or `heap` writes. Each function prints an error if it fails. */
#ifndef CORSCOPE_CLI_COMMANDS_RECORDING_FILE_H
#define CORSCOPE_CLI_COMMANDS_RECORDING_FILE_H

#include "cli/export/exporter.h"
#include "cli/support/output.h"
#include "cli/target/writer.h"

/* It starts as all zeros. */
struct recording_file {
    const char *option;
    const struct exporter *exporter; /* set if -o names a report */
    char *path;
    char reader[32]; /* a path that opens this file even if another one takes its name */
    struct output output;
    struct writer writer;
};

bool recording_file_take_option(struct recording_file *file, const char *option);

/* Returns the name of the program in `arguments`, followed by `ending`. The caller frees it. */
char *recording_file_name(struct span arguments, const char *ending);

/* Without -o, the file gets its name from recording_file_name(). The caller frees `path`. */
bool recording_file_open(struct recording_file *file, struct span arguments, const char *ending);

bool recording_file_commit(struct recording_file *file);

#endif
