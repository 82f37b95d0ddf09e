/*
 * Reads what the JIT leaves for debuggers about one compiled body. The profiling API gives only the
 * map from IL to machine code, so we read the rest ourselves. The layout is private (see the
 * runtime's debuginfostore.cpp), so we check that it is readable, and each user checks its part.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_JIT_DEBUG_INFO_H
#define CORSCOPE_AGENT_SYMBOLS_JIT_DEBUG_INFO_H

#include "shared/base/buffer.h"

struct jit_debug_info {
    bool is_present;
    bool has_patchpoints; /* the places at which a loop can move on to optimised code */
    struct buffer variables;
    struct buffer inlining; /* only with DOTNET_RichDebugInfo=1 */
};

/* The code must stay loaded during the call. */
struct jit_debug_info jit_debug_info_read(uintptr_t code_start);
void jit_debug_info_free(struct jit_debug_info *info);

#endif
