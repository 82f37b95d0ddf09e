/* Names a dynamic method, in the same way for every view. It neither blocks nor allocates. */
#ifndef CORSCOPE_AGENT_NAMING_DYNAMIC_H
#define CORSCOPE_AGENT_NAMING_DYNAMIC_H

#include "agent/core/clr.h"
#include "shared/naming/spelling.h"

#include <string.h>

enum { MAX_DYNAMIC_NAME = 1024 };

/* As spell_dynamic_method(), for UTF-16. */
static inline void remove_dynamic_number(WCHAR name[MAX_DYNAMIC_NAME])
{
    uint8_t start[64];
    size_t size = 0;
    for (; size < sizeof(start) && name[size]; size++)
        start[size] = name[size] < 0x80 ? (uint8_t)name[size] : '?';
    struct span number = spelling_dynamic_number((struct span){start, size});
    if (!number.size)
        return;
    WCHAR *to = name + (number.data - start);
    for (; to + number.size < name + MAX_DYNAMIC_NAME - 1 && to[number.size]; to++)
        *to = to[number.size];
    *to = 0;
}

/* Returns the method's module, or zero. */
static inline ModuleID name_dynamic_method(FunctionID function, WCHAR name[MAX_DYNAMIC_NAME])
{
    static const WCHAR nameless[] = u"" DYNAMIC_METHOD;
    ModuleID module = 0;
    name[0] = 0;
    CLR(GetDynamicFunctionInfo, function, &module, NULL, NULL, MAX_DYNAMIC_NAME, NULL, name);
    if (!name[0])
        memcpy(name, nameless, sizeof(nameless));
    remove_dynamic_number(name);
    return module;
}

#endif
