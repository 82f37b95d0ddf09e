/* Reads the heap snapshots that dotnet-gcdump and PerfView write. */
#ifndef CORSCOPE_CLI_RECORDING_GCDUMP_H
#define CORSCOPE_CLI_RECORDING_GCDUMP_H

#include "cli/recording/recording.h"

/* Tells from the first bytes of a file. */
bool gcdump_is(struct span start);

/*
 * Makes a recording of one process that has a snapshot. Returns NULL, or what is wrong with the
 * file. Call recording_free() either way.
 */
const char *gcdump_import(struct recording *recording, struct span bytes);

#endif
