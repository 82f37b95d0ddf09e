/* The output of `stack`. The JSON's members are a contract: see docs/attach.md. */
#ifndef CORSCOPE_CLI_EXPORT_THREAD_DUMP_H
#define CORSCOPE_CLI_EXPORT_THREAD_DUMP_H

#include "cli/analysis/thread_groups.h"

#include <stdio.h>

void thread_dump_text(FILE *out, const struct thread_groups *groups, bool colour);
void thread_dump_json(FILE *out, const struct thread_groups *groups);

#endif
