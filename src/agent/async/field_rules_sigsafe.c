#include "agent/async/field_rules.h"

#include "agent/core/module_index.h"
#include "shared/image/async_fields.h"
#include "shared/image/async_methods.h"

#define KESTREL "Microsoft.AspNetCore.Server.Kestrel.Core.Internal.Http"
#define ROUTING "Microsoft.AspNetCore.Routing"
#define HOST_CONTEXT                                                                    \
    "<Microsoft.AspNetCore.Hosting.Server.Abstractions.IHostContextContainer<TContext>" \
    ".HostContext>k__BackingField"

#define RULE(fact, ...)           \
    {                             \
        FIELD_##fact, __VA_ARGS__ \
    }

enum { WORD = sizeof(uintptr_t) };

/* An object has the field if its class is the one named here, or derives from that. */
static const struct rule {
    enum type_fact fact;
    const char *namespace;
    const char *type; /* NULL for any class that declares the field */
    const char *field;
    size_t within; /* an offset within the field */
} rules[] = {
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
    {FIELD_ENTRIES, NESTED, "ManyElementAsyncLocalValueMap", "_entries", 0},
    {FIELD_TRACE_ID, "System.Diagnostics", "Activity", "_traceId", 0},
    {FIELD_SPAN_ID, "System.Diagnostics", "Activity", "_spanId", 0},
    {FIELD_PARENT, "System.Diagnostics", "Activity", "<Parent>k__BackingField", 0},
    {FIELD_OPERATION_NAME, "System.Diagnostics", "Activity", "<OperationName>k__BackingField", 0},
};

enum { MAX_ANCESTORS = 32, MAX_TYPE_ARGUMENTS = 8, MAX_FIELDS = 256 };

struct class
{
    ClassID id;
    const struct module *module; /* NULL if the runtime or we do not know the class */
    mdTypeDef token;
    ClassID parent;
    uint32_t argument_count;
    ClassID arguments[MAX_TYPE_ARGUMENTS];
};

static struct class class_of(ClassID id)
{
    struct class class = {.id = id};
    ModuleID module;
    if (id && SUCCEEDED(CLR(GetClassIDInfo2, id, &module, &class.token, &class.parent,
                            MAX_TYPE_ARGUMENTS, &class.argument_count, class.arguments)))
        class.module = module_index_find(module);
    return class;
}

static uint32_t offset_of_token(const struct class *class, mdFieldDef token)
{
    COR_FIELD_OFFSET fields[MAX_FIELDS];
    uint32_t count = 0;
    if (!token || FAILED(CLR(GetClassLayout, class->id, fields, MAX_FIELDS, &count, NULL)))
        return 0;
    /* For a struct, the runtime does not count the word that a boxed one starts with. */
    uint32_t header = metadata_type_is_struct(&class->module->metadata, class->token) ? WORD : 0;
    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        if (fields[i].field == token)
            return header + fields[i].offset;
    }
    return 0;
}

static uint32_t offset_in_hierarchy(struct class class, const char *name)
{
    for (int level = 0; class.module && level < MAX_ANCESTORS; level++) {
        mdFieldDef field = metadata_find_field(&class.module->metadata, class.token, name);
        if (field)
            return offset_of_token(&class, field);
        class = class_of(class.parent);
    }
    return 0;
}

static bool applies_to(const struct rule *rule, const struct class *class)
{
    const struct metadata *metadata = &class->module->metadata;
    struct metadata_type name = metadata_type(metadata, class->token);
    if (rule->type)
        return metadata_type_is(name, rule->namespace, rule->type);
    return span_is(name.namespace, rule->namespace) &&
           metadata_find_field(metadata, class->token, rule->field);
}

/*
 * Returns the first rule for the fact that applies to the class or an ancestor, and moves to that.
 */
static const struct rule *find_rule(struct class *class, enum type_fact fact)
{
    for (int level = 0; class->module && level < MAX_ANCESTORS; level++) {
        for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
            if (rule->fact == fact && applies_to(rule, class))
                return rule;
        }
        *class = class_of(class->parent);
    }
    return NULL;
}

static uint32_t offset_by_rule(ClassID type, enum type_fact fact)
{
    struct class class = class_of(type);
    const struct rule *rule = find_rule(&class, fact);
    uint32_t offset = rule ? offset_in_hierarchy(class, rule->field) : 0;
    return offset ? offset + (uint32_t)rule->within : 0;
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
    return offset_of_token(machine,
                           async_machine_field(&machine->module->metadata, machine->token, role));
}

static uint32_t state_offset(ClassID type)
{
    ClassID held = box_machine_type(type);
    struct class machine = class_of(held ? held : type);
    uint32_t offset = machine_field_offset(&machine, GENERATED_STATE);
    if (!held || !offset)
        return offset;
    return metadata_type_is_struct(&machine.module->metadata, machine.token)
               ? offset_by_rule(type, FIELD_MACHINE) + offset - WORD
               : 0;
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
