/* The output of `memory`. The JSON members are a contract: see docs/native-memory.md. */
#ifndef CORSCOPE_CLI_EXPORT_MEMORY_PAGE_H
#define CORSCOPE_CLI_EXPORT_MEMORY_PAGE_H

#include "cli/analysis/memory_breakdown.h"

#include <stdio.h>

void memory_page_text(FILE *out, const struct memory_breakdown *breakdown, bool colour);
void memory_page_json(FILE *out, const struct memory_breakdown *breakdown);

#endif
