/*
 * Lists the native functions through which managed code enters the runtime. The runtime has no
 * symbols, but it keeps tables of these functions with their names, in order to bind calls to them.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_RUNTIME_TABLES_H
#define CORSCOPE_AGENT_SYMBOLS_RUNTIME_TABLES_H

#include "agent/unwind/libraries.h"

/*
 * The name is a JIT helper's, such as CORINFO_HELP_NEWFAST, or else a QCall's or an FCall's, such
 * as Monitor_Wait. A function may be visited under several names.
 */
typedef void runtime_table_visitor(struct span name, uintptr_t address);

/* Returns NULL until the runtime has first compiled a method, and always in a single-file app. */
const struct library *runtime_tables_find_jit(void);

/* `jit` may be NULL. */
void runtime_tables_each(const struct library *runtime, const struct library *jit,
                         runtime_table_visitor *visit);

#endif
