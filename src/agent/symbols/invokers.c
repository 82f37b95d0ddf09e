#include "agent/symbols/invokers.h"

#include "agent/core/heap_gate.h"
#include "agent/core/sandbox.h"
#include "agent/naming/instance.h"
#include "agent/naming/names.h"
#include "agent/symbols/dynamic_scope.h"
#include "shared/base/clock.h"
#include "shared/image/members.h"
#include "shared/image/signature.h"
#include "shared/naming/spelling.h"
#include "shared/platform/os_thread.h"

/* A garbage collection waits while we read the tokens, so we leave a longer list alone. */
enum { MAX_TOKENS = 1024, MAX_METHODS = 128, MAX_SIGNATURE_DEPTH = 8 };

struct signature_type {
    CorElementType element;
    ClassID class;
};

/* A dynamic method's signature has the ids of classes where an ordinary one has their tokens. */
static struct signature_type take_type(struct cursor *c, unsigned depth)
{
    struct signature_type type = {.element = cursor_u8(c)};
    if (depth > MAX_SIGNATURE_DEPTH) {
        cursor_fail(c);
        return type;
    }
    if (type.element == ELEMENT_TYPE_INTERNAL) {
        type.class = cursor_uint(c, sizeof(ClassID));
    } else if (type.element == ELEMENT_TYPE_GENERICINST) {
        take_type(c, depth + 1);
        for (uint32_t count = metadata_read_unsigned(c); count > 0 && !c->failed; count--)
            take_type(c, depth + 1);
    } else if (type.element == ELEMENT_TYPE_SZARRAY) {
        if (take_type(c, depth + 1).element != ELEMENT_TYPE_OBJECT)
            cursor_fail(c);
    } else if (type.element != ELEMENT_TYPE_OBJECT && type.element != ELEMENT_TYPE_VOID) {
        cursor_fail(c);
    }
    return type;
}

static bool is_http_class(struct signature_type type, const char *name)
{
    struct instance class;
    return type.class && instance_of_type(type.class, &class) &&
           metadata_type_is(metadata_type(&class.module->metadata, class.token),
                            "Microsoft.AspNetCore.Http", name);
}

/*
 * Other compiled expressions, such as a mapper's, do much work of their own beside any call. After
 * the closure that every expression takes, an invoker has one of these lists of parameters:
 *
 *     (object controller, object[] arguments)
 *     (object target, HttpContext context), perhaps with a third for the request's body
 *     (EndpointFilterInvocationContext context)
 */
static bool has_invokers_signature(FunctionID function)
{
    const uint8_t *bytes = NULL;
    uint32_t size = 0;
    if (FAILED(CLR(GetDynamicFunctionInfo, function, NULL, &bytes, &size, 0, NULL, NULL)) || !bytes)
        return false;
    struct cursor c = cursor_at((struct span){bytes, size}, 1);
    uint32_t count = metadata_read_unsigned(&c);
    take_type(&c, 0);
    take_type(&c, 0);
    struct signature_type first = take_type(&c, 0);
    if (count == 2)
        return !c.failed && is_http_class(first, "EndpointFilterInvocationContext");
    struct signature_type second = take_type(&c, 0);
    return !c.failed && first.element == ELEMENT_TYPE_OBJECT &&
           ((count == 3 && second.element == ELEMENT_TYPE_SZARRAY) ||
            is_http_class(second, "HttpContext"));
}

struct callees {
    FunctionID ids[MAX_METHODS];
    size_t count;
};

static bool add_callee(struct callees *callees, FunctionID id)
{
    for (size_t i = 0; i < callees->count; i++) {
        if (callees->ids[i] == id)
            return true;
    }
    if (callees->count == MAX_METHODS)
        return false;
    callees->ids[callees->count++] = id;
    return true;
}

/* Finds all of them or none. Returns false if the garbage collector has the heap. */
static bool find_callees(FunctionID function, struct callees *callees)
{
    struct dynamic_scope_reader reader = {.read_word = sandbox_read_word};
    uintptr_t resolver = dynamic_scope_resolver(&reader, function);
    if (!resolver || !dynamic_scope_prepare(&reader))
        return true;
    uint64_t state;
    if (!heap_gate_enter(&state))
        return heap_gate_phase_of(state) != GATE_CLOSED;
    struct dynamic_tokens tokens = dynamic_scope_tokens(&reader, resolver);
    bool is_whole = tokens.count <= MAX_TOKENS;
    for (uint32_t i = 0; is_whole && i < tokens.count; i++) {
        FunctionID id = dynamic_scope_method(&reader, tokens, i);
        is_whole = !id || add_callee(callees, id);
    }
    heap_gate_leave();
    if (!is_whole)
        callees->count = 0;
    return true;
}

/* An invoker also calls the application to build the handler's arguments. */
static bool may_be_handler(const struct instance *method)
{
    static const char *const framework[] = {"System.", "Microsoft.AspNetCore.",
                                            "Microsoft.Extensions.", NULL};
    static const char *const binding[] = {".ctor", "get_", "set_", "op_", NULL};
    const struct metadata *metadata = &method->module->metadata;
    struct span name = metadata_method_name(metadata, method->token);
    const uint8_t *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
    struct span last_word = dot ? span_from(name, (size_t)(dot - name.data) + 1) : name;
    return name.size && !span_starts_with_any(metadata_assembly_name(metadata), framework) &&
           !span_starts_with_any(name, binding) && !span_is(last_word, "TryParse") &&
           !span_is(last_word, "BindAsync");
}

/* Returns zero unless exactly one of the callees can be the handler. */
static FunctionID find_handler(const struct callees *callees, struct module **module)
{
    FunctionID handler = 0;
    for (size_t i = 0; i < callees->count; i++) {
        struct instance method;
        ClassID type;
        BOOL is_dynamic = TRUE;
        CLR(IsFunctionDynamic, callees->ids[i], &is_dynamic);
        if (is_dynamic || !instance_of_method(callees->ids[i], &method, &type))
            return 0;
        if (!may_be_handler(&method))
            continue;
        if (handler)
            return 0;
        handler = callees->ids[i];
        *module = method.module;
    }
    return handler;
}

bool invoker_describe(FunctionID function, struct method_description *description)
{
    if (strcmp(buffer_text(&description->name), COMPILED_EXPRESSION) != 0 ||
        !has_invokers_signature(function))
        return true;
    struct callees callees = {0};
    if (!find_callees(function, &callees))
        return false;
    struct module *module = NULL;
    FunctionID handler = find_handler(&callees, &module);
    struct buffer name = {0};
    if (handler)
        name_method_as_shared(handler, &name);
    if (name.size) {
        buffer_truncate(&description->name, 0);
        buffer_add_format(&description->name, "%s." INVOKER, buffer_text(&name));
        /* The description may outlive a module that can be unloaded. */
        description->module = module->collectible ? NULL : module;
    }
    buffer_free(&name);
    return true;
}

bool invoker_await_heap(uint64_t deadline)
{
    enum { PAUSE_US = 250 };
    while (heap_gate_phase_of(heap_gate.state) == GATE_CLOSED && now_ns() < deadline)
        os_thread_sleep_us(PAUSE_US);
    return now_ns() < deadline;
}
