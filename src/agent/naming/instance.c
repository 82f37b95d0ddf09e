#include "agent/naming/instance.h"

#include "shared/image/members.h"

static bool finish_instance(struct instance *instance, HRESULT status, ModuleID module)
{
    instance->module = SUCCEEDED(status) ? modules_find(module) : NULL;
    if (instance->argument_count > MAX_ARGUMENTS)
        instance->argument_count = MAX_ARGUMENTS;
    return instance->module;
}

bool instance_of_type(ClassID type, struct instance *instance)
{
    ModuleID module = 0;
    instance->argument_count = 0;
    HRESULT status = CLR(GetClassIDInfo2, type, &module, &instance->token, NULL, MAX_ARGUMENTS,
                         &instance->argument_count, instance->arguments);
    return finish_instance(instance, status, module);
}

bool instance_of_method(FunctionID function, struct instance *instance, ClassID *type)
{
    ModuleID module = 0;
    instance->argument_count = 0;
    HRESULT status = CLR(GetFunctionInfo2, function, 0, type, &module, &instance->token,
                         MAX_ARGUMENTS, &instance->argument_count, instance->arguments);
    return finish_instance(instance, status, module);
}

ClassID type_parent(ClassID id)
{
    ClassID parent = 0;
    return SUCCEEDED(CLR(GetClassIDInfo2, id, NULL, NULL, &parent, 0, NULL, NULL)) ? parent : 0;
}

bool type_is_core(const struct instance *type, const char *namespace, const char *name)
{
    return type->module == modules_core_library() &&
           metadata_type_is(metadata_type(&type->module->metadata, type->token), namespace, name);
}

bool type_is_struct(ClassID id)
{
    struct instance type;
    struct instance parent;
    return instance_of_type(id, &type) && !type_is_core(&type, "System", "Enum") &&
           instance_of_type(type_parent(id), &parent) &&
           (type_is_core(&parent, "System", "ValueType") ||
            type_is_core(&parent, "System", "Enum"));
}

ClassID class_if_loaded(const struct module *module, mdTypeDef owner)
{
    struct token_range methods = metadata_methods(&module->metadata, owner);
    for (mdMethodDef method = methods.first; method < methods.end; method++) {
        FunctionID function;
        ClassID type = 0;
        HRESULT status = CLR(GetFunctionFromToken, module->id, method, &function);
        if (SUCCEEDED(status))
            CLR(GetFunctionInfo, function, &type, NULL, NULL);
        if (status != CORPROF_E_FUNCTION_IS_PARAMETERIZED)
            return type;
    }
    return 0;
}

static const struct metadata *metadata_of(FunctionID function, mdMethodDef *token)
{
    ModuleID id;
    const struct module *module =
        SUCCEEDED(CLR(GetFunctionInfo, function, NULL, &id, token)) ? modules_find(id) : NULL;
    return module ? &module->metadata : NULL;
}

bool method_owner(FunctionID function, struct metadata_type *owner)
{
    mdMethodDef token;
    const struct metadata *metadata = metadata_of(function, &token);
    if (metadata)
        *owner = metadata_type(metadata, metadata_method_owner(metadata, token));
    return metadata;
}

bool method_is(FunctionID function, const char *namespace, const char *type, const char *name)
{
    mdMethodDef token;
    struct metadata_type owner;
    const struct metadata *metadata = metadata_of(function, &token);
    return metadata && span_is(metadata_method_name(metadata, token), name) &&
           method_owner(function, &owner) && metadata_type_is(owner, namespace, type);
}

uint32_t field_offset(ClassID type, const char *name)
{
    COR_FIELD_OFFSET fields[64];
    uint32_t count = 0;
    struct instance instance;
    if (!instance_of_type(type, &instance) ||
        FAILED(CLR(GetClassLayout, type, fields, COUNT_OF(fields), &count, NULL)))
        return 0;
    for (uint32_t i = 0; i < count && i < COUNT_OF(fields); i++) {
        if (span_is(metadata_field_name(&instance.module->metadata, fields[i].field), name))
            return fields[i].offset;
    }
    return 0;
}
