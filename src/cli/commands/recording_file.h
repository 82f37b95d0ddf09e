/* The file that `record` or `heap` writes. Each function says what goes wrong. */
#ifndef CORSCOPE_CLI_COMMANDS_RECORDING_FILE_H
#define CORSCOPE_CLI_COMMANDS_RECORDING_FILE_H

#include "cli/export/exporter.h"
#include "cli/support/output.h"
#include "cli/target/writer.h"

/* All zeros before -o has been taken. */
struct recording_file {
    const char *option;
    const struct exporter *exporter; /* if that names a report */
    char *path;
    char reader[32]; /* a path that opens this very file, whichever gets its name meanwhile */
    struct output output;
    struct writer writer;
};

bool recording_file_take_option(struct recording_file *file, const char *option);

/* The program in `arguments`, and then `ending`. Free it. */
char *recording_file_name(struct span arguments, const char *ending);

/* Without -o it gets that name. Free its path. */
bool recording_file_open(struct recording_file *file, struct span arguments, const char *ending);

bool recording_file_commit(struct recording_file *file);

#endif
