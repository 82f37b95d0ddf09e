/* Whether the name after -o may be used. Each function with a bool says why not. */
#ifndef CORSCOPE_CLI_COMMANDS_OUTPUT_NAME_H
#define CORSCOPE_CLI_COMMANDS_OUTPUT_NAME_H

#include "cli/export/exporter.h"

/* The name of a recording or a report, or one that promises no format at all. */
bool output_name_suits_recording(const char *path);

bool output_name_suits_report(const char *path, const struct exporter *exporter);
bool output_name_suits_folder(const char *path);

/* `inputs` is an stb_ds array of paths, and `command` has a terminator after each of its words. */
bool output_name_spares_inputs(const char *path, const char *const *inputs);
bool output_name_spares_command(const char *path, struct span command);

#endif
