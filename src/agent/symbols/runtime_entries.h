/* Tells from the function through which managed code entered the runtime what the call is for. */
#ifndef CORSCOPE_AGENT_SYMBOLS_RUNTIME_ENTRIES_H
#define CORSCOPE_AGENT_SYMBOLS_RUNTIME_ENTRIES_H

#include "shared/format/format.h"

#include <stdbool.h>
#include <stdint.h>

/* For the functions of other libraries that are linked into the runtime's file. */
#define RUNTIME_WORK_OF_A_LIBRARY RUNTIME_WORK_KINDS_END

/* These may be called on any thread. `address` lies anywhere within the function. */
enum runtime_work runtime_entries_work_at(uintptr_t address);

/* Whether a helper starts here with which instrumented code counts its branches and calls. */
bool runtime_entries_is_instrumentation(uintptr_t address);

/* The runtime runs a copy of its write barrier that lies outside its library. */
bool runtime_entries_is_write_barrier(uintptr_t address);

void runtime_entries_clear(void);

#endif
