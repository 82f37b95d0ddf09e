/* Tells, by the JIT's rules, whether a method can have been inlined. */
#ifndef CORSCOPE_AGENT_NAMING_INLINABLE_H
#define CORSCOPE_AGENT_NAMING_INLINABLE_H

#include "agent/core/modules.h"
#include "shared/image/il.h"

/* A caller that was compiled with a profile of its earlier runs inlines far larger methods. */
bool inlinable(const struct module *module, mdMethodDef method, bool has_profile);

/* Whether the caller's precompiled code has the callee inlined, by its image's own list. */
bool inlinable_is_in_image(const struct module *caller_module, mdMethodDef caller,
                           const struct module *callee_module, mdMethodDef callee);

/* Whether a virtual call of this method can go to an override. */
bool inlinable_is_overridable(const struct metadata *metadata, mdMethodDef method);

bool inlinable_is_virtual(const struct metadata *metadata, mdMethodDef method);

#endif
