/* Names a dynamic method, in the same way for every view. It neither blocks nor allocates. */
#ifndef CORSCOPE_AGENT_NAMING_DYNAMIC_H
#define CORSCOPE_AGENT_NAMING_DYNAMIC_H

#include "agent/core/clr.h"
#include "shared/naming/spelling.h"

#include <string.h>

enum { MAX_DYNAMIC_NAME = 1024 };

/* As spell_dynamic_method(), for UTF-16. */
static inline void remove_expression_number(WCHAR name[MAX_DYNAMIC_NAME])
{
    static const WCHAR start[] = u"" COMPILED_EXPRESSION;
    size_t length = 0;
    while (start[length] && name[length] == start[length])
        length++;
    size_t end = length;
    while (end < MAX_DYNAMIC_NAME - 1 && name[end] >= '0' && name[end] <= '9')
        end++;
    if (!start[length] && !name[end])
        name[length] = 0;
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
    remove_expression_number(name);
    return module;
}

#endif
