/* Names the native frames that had no symbols when the recording was made. */
#ifndef CORSCOPE_CLI_INPUT_LATE_SYMBOLS_H
#define CORSCOPE_CLI_INPUT_LATE_SYMBOLS_H

#include "cli/recording/recording.h"

/*
 * Looks on this machine first, and then asks the servers of symbol_servers.h. It says on standard
 * error which libraries stay without names.
 */
void late_symbols_add(struct recording *recording, const char *ssqp_url);

#endif
