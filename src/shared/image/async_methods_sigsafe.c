#include "shared/image/async_methods.h"

static const struct {
    const char *namespace; /* empty for a nested type */
    const char *type;
    const char *method;
    enum async_role role;
} framework_methods[] = {
    {"System.Threading", "ExecutionContext", "RunInternal", ASYNC_RESUMER},
    {"System.Threading", "ExecutionContext", "RunFromThreadPoolDispatchLoop", ASYNC_RESUMER},
    {"", "AsyncStateMachineBox`1", "MoveNext", ASYNC_RESUMER},
    {"", "AsyncStateMachineBox`1", "ExecutionContextCallback", ASYNC_RESUMER},
    {"", "StateMachineBox`1", "MoveNext", ASYNC_RESUMER},
    {"", "StateMachineBox`1", "ExecutionContextCallback", ASYNC_RESUMER},
    {"", "RuntimeAsyncTask`1", "DispatchContinuations", ASYNC_DISPATCHER},
    {"", "RuntimeAsyncTask`1", "InstrumentedDispatchContinuations", ASYNC_DISPATCHER},
    {"System.Threading.Tasks", "Task", "ExecuteWithThreadLocal", ASYNC_TASK_RUNNER},
};

static uint32_t find_field(const struct metadata *metadata, uint32_t type, enum generated_role role)
{
    /* F# gives a machine's fields ordinary names, which mean something only beside this one. */
    bool is_fsharp = metadata_find_field(metadata, type, "ResumptionPoint");
    struct token_range fields = metadata_fields(metadata, type);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        struct span name = metadata_field_name(metadata, field);
        if ((is_fsharp ? generated_machine_field(name) : generated_field(name)).role == role)
            return field;
    }
    return 0;
}

uint32_t async_machine_field(const struct metadata *metadata, uint32_t type,
                             enum generated_role role)
{
    return find_field(metadata, type, GENERATED_BUILDER) ? find_field(metadata, type, role) : 0;
}

bool metadata_type_is_struct(const struct metadata *metadata, uint32_t type)
{
    enum { COLUMN_EXTENDS = 3 };
    uint32_t parent = metadata_cell(metadata, TABLE_TYPE_DEF, token_row(type), COLUMN_EXTENDS);
    struct metadata_type base = metadata_any_type(metadata, metadata_type_token(parent));
    return metadata_type_is(base, "System", "ValueType") ||
           metadata_type_is(base, "System", "Enum");
}

enum async_role async_role_of(const struct metadata *metadata, uint32_t method)
{
    struct span name = metadata_method_name(metadata, method);
    for (size_t i = 0; i < COUNT_OF(framework_methods); i++) {
        if (span_is(name, framework_methods[i].method) &&
            metadata_type_is(metadata_type(metadata, metadata_method_owner(metadata, method)),
                             framework_methods[i].namespace, framework_methods[i].type))
            return framework_methods[i].role;
    }
    if (metadata_method(metadata, method).is_runtime_async)
        return ASYNC_RUNTIME_METHOD;
    /* FSharp.Core implements the method explicitly, so its name starts with the interface's. */
    uint32_t owner = span_ends_with(name, "MoveNext") ? metadata_method_owner(metadata, method) : 0;
    if (!owner || !async_machine_field(metadata, owner, GENERATED_STATE))
        return ASYNC_PLAIN;
    return metadata_type_is_struct(metadata, owner) ? ASYNC_STRUCT_MACHINE : ASYNC_CLASS_MACHINE;
}

/* The last name is what remains of SetResult once the JIT has inlined it. */
bool async_method_ends_step(const struct metadata *metadata, uint32_t method)
{
    static const char *const names[] = {"AwaitUnsafeOnCompleted", "AwaitOnCompleted", "SetResult",
                                        "SetException", "SignalCompletion"};
    struct span name = metadata_method_name(metadata, method);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (span_is(name, names[i]))
            return true;
    }
    return false;
}

static bool is_http_protocol(const struct metadata *metadata, uint32_t type)
{
    return metadata_type_is(metadata_type(metadata, type),
                            "Microsoft.AspNetCore.Server.Kestrel.Core.Internal.Http",
                            "HttpProtocol");
}

bool async_machine_serves_requests(const struct metadata *metadata, uint32_t type)
{
    struct metadata_type machine = metadata_type(metadata, type);
    return span_starts_with(machine.name, "<ProcessRequests>d") &&
           is_http_protocol(metadata, machine.enclosing);
}

bool async_method_serves_requests(const struct metadata *metadata, uint32_t method)
{
    struct span name = metadata_method_name(metadata, method);
    if (span_is(name, "MoveNext"))
        return async_machine_serves_requests(metadata, metadata_method_owner(metadata, method));
    return span_is(name, "ProcessRequests") && metadata_method(metadata, method).is_runtime_async &&
           is_http_protocol(metadata, metadata_method_owner(metadata, method));
}
