/*
 * Tells how a method's body was compiled. The runtime reports that only in an event at the time,
 * which is of no use after attaching. So we go by the body itself.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_TIERS_H
#define CORSCOPE_AGENT_SYMBOLS_TIERS_H

#include "agent/naming/method.h"
#include "agent/symbols/jit_debug_info.h"
#include "agent/unwind/code_map.h"

/* The code must be JIT-compiled, and stay loaded during the call. The method must have a module. */
enum code_tier tier_of(const struct managed_code *body, const struct method_description *method,
                       const struct jit_debug_info *info);

#endif
