#include "agent/collectors/memory/heap_continuations.h"

#include "agent/collectors/memory/statics.h"
#include "agent/naming/instance.h"
#include "agent/naming/names.h"
#include "shared/image/members.h"

#define NAMESPACE "System.Runtime.CompilerServices"

/* The API tells no parent of a class without metadata. This is where a method table has it. */
enum { PARENT_OFFSET = 16 };

/* As CORINFO_AsyncResumeInfo. */
struct resume_info {
    uintptr_t resume;
    uintptr_t diagnostic_address;
};

static struct continuation layout;
static uint32_t resume_info_offset;

void continuations_start(void)
{
    const struct module *core = modules_core_library();
    struct metadata_type wanted = {span_of_string(NAMESPACE), span_of_string("Continuation"), 0};
    mdTypeDef token = core ? metadata_find_type(&core->metadata, wanted) : 0;
    ClassID base = token ? class_if_loaded(core, token) : 0;
    if (!base)
        return;
    resume_info_offset = field_offset(base, "ResumeInfo");
    layout.state_offset = field_offset(base, "State");
    layout.next_offset = field_offset(base, "Next");
    layout.base = resume_info_offset && layout.state_offset ? base : 0;
}

ClassID continuations_class_of(ClassID type)
{
    struct instance instance;
    bool is_one = layout.base && (type == layout.base ||
                                  (*(const ClassID *)(type + PARENT_OFFSET) == layout.base &&
                                   !instance_of_type(type, &instance)));
    return is_one ? layout.base : 0;
}

struct continuation continuation_read(ObjectID object)
{
    const struct resume_info *info = *(const struct resume_info **)(object + resume_info_offset);
    struct continuation continuation = layout;
    continuation.address = info ? info->diagnostic_address : 0;
    return continuation;
}

/* The later versions of GetFunctionFromIP take a lock that a paused thread may be waiting in. */
void continuation_name_method(const struct continuation *continuation, struct buffer *out)
{
    FunctionID function;
    struct instance method;
    struct metadata_type owner;
    if (FAILED(CLR(GetFunctionFromIP, (const uint8_t *)continuation->address, &function)) ||
        !instance_of_method(function, &method, &(ClassID){0}) || !method_owner(function, &owner))
        buffer_add_text(out, "[unknown]");
    else if (metadata_method(&method.module->metadata, method.token).is_runtime_async &&
             !metadata_type_is(owner, NAMESPACE, "AsyncHelpers"))
        name_definition(method.module, method.token, out);
}
