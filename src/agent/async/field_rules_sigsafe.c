#include "agent/async/field_rules.h"

#include "shared/image/async_fields.h"
#include "shared/image/async_methods.h"

#define SERVER "Microsoft.AspNetCore.Server.Kestrel"
#define KESTREL SERVER ".Core.Internal.Http"
#define ROUTING "Microsoft.AspNetCore.Routing"
#define HOST_CONTEXT                                                                    \
    "<Microsoft.AspNetCore.Hosting.Server.Abstractions.IHostContextContainer<TContext>" \
    ".HostContext>k__BackingField"

#define RULE(fact, ...)           \
    {                             \
        FIELD_##fact, __VA_ARGS__ \
    }

enum { WORD = sizeof(uintptr_t) };

static const struct field_rule rules[] = {
    ASYNC_FIELDS(RULE),
    {FIELD_NEXT_CONTINUATION, COMPILER, "Continuation", "Next", 0},
    {FIELD_RESUME_INFO, COMPILER, "Continuation", "ResumeInfo", 0},

    {FIELD_ENDPOINT, KESTREL, "HttpProtocol", "_endpoint", 0},
    {FIELD_HTTP_METHOD, KESTREL, "HttpProtocol", "<Method>k__BackingField", 0},
    {FIELD_HOST_CONTEXT, KESTREL, "Http1Connection`1", HOST_CONTEXT, 0},
    {FIELD_HOST_CONTEXT, KESTREL "2", "Http2Stream`1", HOST_CONTEXT, 0},
    {FIELD_HOST_CONTEXT, KESTREL "3", "Http3Stream`1", HOST_CONTEXT, 0},
    {FIELD_ACTIVITY_FEATURE, NESTED, "Context", "HttpActivityFeature", 0},
    {FIELD_ACTIVITY, "Microsoft.AspNetCore.Hosting", "HttpActivityFeature",
     "<Activity>k__BackingField", 0},
    {FIELD_REQUEST_HEADERS, KESTREL, "HttpProtocol", "<HttpRequestHeaders>k__BackingField", 0},
    {FIELD_TRACE_PARENT, KESTREL, "HttpRequestHeaders", "_headers", 0},
    {FIELD_CONNECTION, KESTREL, "HttpProtocol", "_context", 0},
    {FIELD_CONNECTION_ID, SERVER ".Core.Internal", "BaseHttpConnectionContext",
     "<ConnectionId>k__BackingField", 0},
    {FIELD_QUIC_STREAM, KESTREL "3", "Http3Stream", "_streamIdFeature", 0},
    {FIELD_REQUEST_NUMBER, KESTREL, "Http1Connection", "_requestCount", 0},
    {FIELD_REQUEST_NUMBER, KESTREL "2", "Http2StreamContext", "<StreamId>k__BackingField", 0},
    {FIELD_REQUEST_NUMBER, SERVER ".Transport.Quic.Internal", "QuicStreamContext",
     "<StreamId>k__BackingField", 0},
    {FIELD_STATUS, KESTREL, "HttpProtocol", "_statusCode", 0},
    {FIELD_EXCEPTION, KESTREL, "HttpProtocol", "_applicationException", 0},
    {FIELD_HTTP_CONTEXT, NESTED, "Context", "<HttpContext>k__BackingField", 0},
    {FIELD_START_TIME, NESTED, "Context", "<StartTimestamp>k__BackingField", 0},
    {FIELD_ITEMS, KESTREL, "HttpProtocol", "_currentIItemsFeature", 0},
    {FIELD_ITEMS, "Microsoft.AspNetCore.Http.Features", "ItemsFeature", "<Items>k__BackingField",
     0},
    {FIELD_ITEMS, "Microsoft.AspNetCore.Http", "ItemsDictionary", "_items", 0},
    {FIELD_ROUTE_PATTERN, ROUTING, "RouteEndpoint", "<RoutePattern>k__BackingField", 0},
    {FIELD_DISPLAY_NAME, "Microsoft.AspNetCore.Http", "Endpoint", "<DisplayName>k__BackingField",
     0},
    {FIELD_TEMPLATE, ROUTING ".Patterns", "RoutePattern", "<RawText>k__BackingField", 0},
    {FIELD_REQUIRED_VALUES, ROUTING ".Patterns", "RoutePattern", "<RequiredValues>k__BackingField",
     0},
    {FIELD_ROUTE_VALUES, ROUTING, "RouteValueDictionary", "_arrayStorage", 0},
    {FIELD_HELD_CONTEXT, NESTED, "HttpContextHolder", "Context", 0},
    {FIELD_FEATURES, "Microsoft.AspNetCore.Http", "DefaultHttpContext", "_features", 0},

    {FIELD_NATIVE_THREAD, "System.Threading", "Thread", "_DONT_USE_InternalThread", 0},
    {FIELD_EXECUTION_CONTEXT, "System.Threading", "Thread", "_executionContext", 0},
    {FIELD_LOCAL_VALUES, "System.Threading", "ExecutionContext", "m_localValues", 0},
    {FIELD_FIRST_PAIR, NESTED, NULL, "_item0", 0},
    {FIELD_PAIRS, NESTED, "MultiElementAsyncLocalValueMap", "_keyValues", 0},
    {FIELD_ENTRIES, "System.Collections.Generic", "Dictionary`2", "_entries", 0},
    {FIELD_TRACE_ID, "System.Diagnostics", "Activity", "_traceId", 0},
    {FIELD_SPAN_ID, "System.Diagnostics", "Activity", "_spanId", 0},
    {FIELD_PARENT, "System.Diagnostics", "Activity", "<Parent>k__BackingField", 0},
    {FIELD_OPERATION_NAME, "System.Diagnostics", "Activity", "<OperationName>k__BackingField", 0},
    {FIELD_START_TIME, "System.Diagnostics", "Activity", "<StartTimeUtc>k__BackingField", 0},
    {FIELD_DURATION, "System.Diagnostics", "Activity", "<Duration>k__BackingField", 0},
    {FIELD_STATUS, "System.Diagnostics", "Activity", "_statusCode", 0},
};

static const struct field_rule *find_rule(struct class *class, enum type_fact fact)
{
    return field_rule_find(rules, COUNT_OF(rules), class, fact);
}

static uint32_t offset_by_rule(ClassID type, enum type_fact fact)
{
    return field_rule_offset(rules, COUNT_OF(rules), type, fact);
}

ClassID box_machine_type(ClassID box)
{
    struct class class = class_of(box);
    bool is_box = find_rule(&class, FIELD_MACHINE) && class.argument_count == 2;
    return is_box ? class.arguments[1] : 0;
}

static uint32_t machine_field_offset(const struct class *machine, enum generated_role role)
{
    if (!machine->module)
        return 0;
    return class_field_offset(
        machine, async_machine_field(&machine->module->metadata, machine->token, role));
}

struct class machine_class_of(ClassID type)
{
    ClassID held = box_machine_type(type);
    return class_of(held ? held : type);
}

uint32_t machine_offset_in(ClassID type, const struct class *machine, uint32_t offset)
{
    if (machine->id == type || !offset)
        return offset;
    return metadata_type_is_struct(&machine->module->metadata, machine->token)
               ? offset_by_rule(type, FIELD_MACHINE) + offset - WORD
               : 0;
}

static uint32_t state_offset(ClassID type)
{
    struct class machine = machine_class_of(type);
    return machine_offset_in(type, &machine, machine_field_offset(&machine, GENERATED_STATE));
}

/* Counts the instance fields before this one. Returns -1 if there is no such field. */
static int field_position(const struct metadata *metadata, uint32_t type, const char *name)
{
    enum { STATIC = 0x10 };
    uint32_t field = metadata_find_field(metadata, type, name);
    int position = field ? 0 : -1;
    for (uint32_t other = metadata_fields(metadata, type).first; other < field; other++)
        position += !(metadata_cell(metadata, TABLE_FIELD, token_row(other), 0) & STATIC);
    return position;
}

/* Kestrel keeps the headers that it knows in a struct that has one reference for each. */
static uint32_t trace_parent_offset(ClassID type)
{
    struct class class = class_of(type);
    uint32_t headers = offset_by_rule(type, FIELD_TRACE_PARENT);
    if (!headers)
        return 0;
    const struct metadata *metadata = &class.module->metadata;
    struct metadata_type inner = {.name = span_of_string("HeaderReferences"),
                                  .enclosing = class.token};
    int position = field_position(metadata, metadata_find_type(metadata, inner), "_TraceParent");
    return position < 0 ? 0 : headers + (uint32_t)position * WORD;
}

/* If we cannot tell, we say that it is, which is the safe answer. */
static bool is_collectible(ClassID type, unsigned *budget)
{
    if (!*budget)
        return true;
    --*budget;
    struct class class = class_of(type);
    if (!class.module || class.module->collectible || class.argument_count >= MAX_TYPE_ARGUMENTS)
        return true;
    for (uint32_t i = 0; i < class.argument_count; i++) {
        if (is_collectible(class.arguments[i], budget))
            return true;
    }
    return false;
}

uint32_t field_rules_apply(ClassID type, enum type_fact fact)
{
    enum { MAX_TYPES_VISITED = 24 };
    struct class class = class_of(fact == FACT_SERVES_REQUESTS ? box_machine_type(type) : type);
    switch (fact) {
    case FIELD_STATE:
        return state_offset(type);
    case FIELD_BUILDER:
        return machine_field_offset(&class, GENERATED_BUILDER);
    case FIELD_TRACE_PARENT:
        return trace_parent_offset(type);
    case FACT_IS_STRING:
        return class.module && metadata_type_is(metadata_type(&class.module->metadata, class.token),
                                                "System", "String");
    case FACT_SERVES_REQUESTS:
        return class.module && async_machine_serves_requests(&class.module->metadata, class.token);
    case FACT_IS_COLLECTIBLE:
        return is_collectible(type, &(unsigned){MAX_TYPES_VISITED});
    default:
        return offset_by_rule(type, fact);
    }
}

static uint32_t find_type(const struct metadata *metadata, const char *namespace, const char *name)
{
    return metadata_find_type(
        metadata, (struct metadata_type){span_of_string(namespace), span_of_string(name), 0});
}

/* A trimmed application may lack either class, and then has no use for it. */
bool field_rules_fit(const struct metadata *core_library)
{
    uint32_t task = find_type(core_library, TASKS, "Task");
    uint32_t source = find_type(core_library, TASKS ".Sources", "ManualResetValueTaskSourceCore`1");
    return (!task || metadata_find_field(core_library, task, "m_continuationObject")) &&
           (!source || (field_position(core_library, source, "_continuation") == 0 &&
                        field_position(core_library, source, "_continuationState") == 1));
}
