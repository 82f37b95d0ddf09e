#ifndef CORSCOPE_CLI_EXPORT_AWAIT_DUMP_H
#define CORSCOPE_CLI_EXPORT_AWAIT_DUMP_H

#include "cli/analysis/heap/awaits.h"
#include "cli/recording/recording.h"

#include <stdio.h>

void await_dump_text(FILE *out, const struct recorded_process *process, const struct awaits *awaits,
                     bool colour);
void await_dump_json(FILE *out, const struct recorded_process *process,
                     const struct awaits *awaits);

#endif
