/*
 * Lists the calls that may have been inlined into a body of which the JIT kept no such record. That
 * is any precompiled body, and any body of a process that started without DOTNET_RichDebugInfo.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_INLINABLE_CALLS_H
#define CORSCOPE_AGENT_SYMBOLS_INLINABLE_CALLS_H

#include "agent/core/modules.h"

/* Appends the entries of a RECORD_INLINABLE_CALLS. The module must stay loaded during the call. */
void inlinable_calls_list(const struct module *module, mdMethodDef method, bool is_precompiled,
                          struct buffer *out);

#endif
