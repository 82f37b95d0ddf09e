/* What the JIT's own rules say of whether a method can have been inlined. */
#ifndef CORSCOPE_AGENT_PROBES_INLINABLE_H
#define CORSCOPE_AGENT_PROBES_INLINABLE_H

#include "agent/core/modules.h"
#include "shared/image/il.h"

/* A caller that was compiled with a profile of its earlier runs inlines far larger methods. */
bool inlinable(const struct module *module, mdMethodDef method, bool has_profile);

/* Whether its code can inline and be inlined, unlike that of a Debug build. */
bool inlinable_module(const struct module *module);

/* Whether a virtual call of it can end in another method. */
bool inlinable_is_overridable(const struct metadata *metadata, mdMethodDef method);

bool inlinable_is_virtual(const struct metadata *metadata, mdMethodDef method);

#endif
