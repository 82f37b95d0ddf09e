/* Layouts: the runtime's vm/typedesc.h. */
#include "agent/naming/pointer_types.h"

#include "agent/core/process.h"

enum { TYPE_DESC_TAG = 2, NEWEST_KNOWN = 11 };

bool pointer_type_read(ClassID type, struct pointer_type *pointer)
{
    if (!(type & TYPE_DESC_TAG))
        return false;
    const ClassID *words = (const ClassID *)(type - TYPE_DESC_TAG);
    *pointer = (struct pointer_type){.element = words[0] & 0xff};
    bool is_function = pointer->element == ELEMENT_TYPE_FNPTR;
    if (!is_function && pointer->element != ELEMENT_TYPE_PTR &&
        pointer->element != ELEMENT_TYPE_BYREF)
        return false;
    unsigned major = process_runtime_major();
    if (major < 8 || major > NEWEST_KNOWN)
        return true;
    /* .NET 9 added one word before a pointer's target, and before a function's parameter count. */
    words += major == 8 ? 1 : 2;
    pointer->target = words[is_function ? 2 : 0];
    if (is_function) {
        pointer->parameter_count = (uint32_t)words[1];
        pointer->parameters = words + 3;
    }
    return true;
}
