/* Checks the name that was given with -o. A function that returns false has printed why. */
#ifndef CORSCOPE_CLI_COMMANDS_OUTPUT_NAME_H
#define CORSCOPE_CLI_COMMANDS_OUTPUT_NAME_H

#include "cli/export/exporter.h"

/* Accepts the name of a recording or a report, or one whose extension suggests no format at all. */
bool output_name_suits_recording(const char *path);

bool output_name_suits_report(const char *path, const struct exporter *exporter);
bool output_name_suits_folder(const char *path);

/*
 * These check that the output would not overwrite an input. `inputs` is an stb_ds array of paths,
 * and `command` has a NUL after each word.
 */
bool output_name_spares_inputs(const char *path, const char *const *inputs);
bool output_name_spares_command(const char *path, struct span command);

#endif
