#include "cli/debugger/variables.h"

#include "cli/debugger/async_machines.h"
#include "cli/debugger/remote_memory.h"
#include "cli/debugger/types.h"
#include "cli/support/memory.h"
#include "shared/image/captures.h"
#include "shared/image/generated.h"

static uint64_t address_in(ICorDebugValue *value)
{
    OWNED ICorDebugReferenceValue *reference = COM_AS(ReferenceValue, value);
    uint64_t address = 0;
    COM(ReferenceValue, GetValue, reference, &address);
    return address;
}

static void follow_ref(struct variable *variable, ICorDebugValue *value)
{
    size_t size = value_type_size(variable->value.type);
    variable->address = address_in(value);
    variable->value.at = remote_memory.locate(NULL, variable->address, size);
    variable->reach = !variable->address                                          ? REACHED_NULL
                      : remote_memory.is_readable(NULL, variable->value.at, size) ? REACHED
                                                                                  : NOT_READABLE;
}

static void copy_value(struct variable *variable, ICorDebugValue *value)
{
    OWNED ICorDebugGenericValue *bytes = COM_AS(GenericValue, value);
    uint32_t size = 0;
    COM(Value, GetSize, value, &size);
    uint8_t *room = remote_memory_room((size_t)size + value_type_size(variable->value.type));
    variable->value.at = room;
    variable->reach = SUCCEEDED(COM(GenericValue, GetValue, bytes, room)) ? REACHED : NOT_READABLE;
}

struct variable variable_from(HRESULT status, ICorDebugValue *value)
{
    struct variable variable = {.reach = NOT_READABLE};
    if (status == CORDBG_E_IL_VAR_NOT_AVAILABLE)
        variable.missing = OPTIMISED_AWAY;
    if (status == CORDBG_E_STATIC_VAR_NOT_AVAILABLE || status == CORDBG_E_CLASS_NOT_LOADED)
        variable.missing = "not initialised yet";
    OWNED ICorDebugValue2 *typed = COM_AS(Value2, value);
    OWNED ICorDebugType *type = NULL;
    OWNED ICorDebugType *referred = NULL;
    CorElementType kind = ELEMENT_TYPE_END;
    if (FAILED(status) || FAILED(COM(Value, GetType, value, &kind)))
        return variable;
    COM(Value2, GetExactType, typed, &type);
    if (kind == ELEMENT_TYPE_BYREF)
        COM(Type, GetFirstTypeParameter, type, &referred);
    struct type_definition definition = type_definition_of(referred ? referred : type);
    if (definition.assembly)
        variable.container_kind =
            container_kind_of(metadata_type(&definition.assembly->metadata, definition.token).name);

    CorElementType element = type_element((struct type_header){.element = kind});
    if (element == ELEMENT_TYPE_OBJECT || element == ELEMENT_TYPE_PTR) {
        variable.value = remote_memory_reference(address_in(value));
        variable.value.type.element = element;
        variable.reach = REACHED;
    } else {
        variable.value.type = type_of_variable(kind == ELEMENT_TYPE_BYREF ? referred : type);
        (kind == ELEMENT_TYPE_BYREF ? follow_ref : copy_value)(&variable, value);
    }
    return variable;
}

/* While a state machine awaits, only the variables that are its fields exist. */
static const struct variable not_kept = {.reach = NOT_READABLE, .missing = OPTIMISED_AWAY};

static struct variable holder_of(const struct frame *frame)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    struct span name = metadata_type(metadata, metadata_method_owner(metadata, frame->method)).name;
    return (struct variable){.value = frame->holder, .container_kind = container_kind_of(name)};
}

struct variable variable_of_argument(const struct frame *frame, uint32_t index)
{
    if (!frame->il)
        return index ? not_kept : holder_of(frame);
    OWNED ICorDebugValue *value = NULL;
    HRESULT status = COM(ILFrame, GetArgument, frame->il, index, &value);
    return variable_from(status, value);
}

struct value exception_of(ICorDebugThread *thread)
{
    OWNED ICorDebugValue *value = NULL;
    COM(Thread, GetCurrentException, thread, &value);
    return remote_memory_reference(address_in(value));
}

/*
 * A captured argument appears twice. The closure's copy comes later and has the current value, so
 * it replaces the other.
 */
static void add_named(struct variable **list, struct variable variable)
{
    for (size_t i = 0; i < arrlenu(*list); i++) {
        struct variable *old = &(*list)[i];
        if (strcmp(old->name, variable.name) == 0) {
            free(old->name);
            variable.is_from_closure = true;
            variable.part = old->part < variable.part ? old->part : variable.part;
            *old = variable;
            return;
        }
    }
    arrput(*list, variable);
}

static bool add_held(void *list, enum variable_part part, const char *name, struct value value,
                     enum reach reach)
{
    add_named(list, (struct variable){
                        .name = xstrdup(name), .part = part, .value = value, .reach = reach});
    return true;
}

/* F# gives a function that takes no arguments a dummy one, named `unitVar`. */
static bool is_compilers(struct span name)
{
    enum generated_role role = generated_field(name).role;
    return role == GENERATED_CLOSURE || role == GENERATED_HIDDEN ||
           span_starts_with(name, "unitVar");
}

static void add(struct variable **list, const struct frame *frame, struct variable variable,
                enum variable_part part, struct span name)
{
    if (variable.container_kind && variable.reach == REACHED) {
        uint64_t in_scope =
            pdb_hoisted_locals(&frame->assembly->pdb.tables, frame->method, frame->offset);
        holder_visit(&(struct holder_visit){&remote_memory, in_scope, add_held, list},
                     variable.value, variable.container_kind);
    } else if (name.size && !is_compilers(name)) {
        variable.name = xformat("%.*s", (int)name.size, (const char *)name.data);
        variable.part = part;
        add_named(list, variable);
    }
}

/*
 * A profiler that adds locals to a method gives it a local signature that is not in the file. To
 * read a local, the library would then ask the process for its metadata, and on Linux that request
 * crashes the process.
 */
static bool has_added_locals(const struct frame *frame)
{
    OWNED ICorDebugFunction *function = NULL;
    OWNED ICorDebugILFrame4 *versioned = COM_AS(ILFrame4, frame->il);
    OWNED ICorDebugCode *code = NULL;
    COM(ILFrame, GetFunction, frame->il, &function);
    COM(ILFrame4, GetCodeEx, versioned, ILCODE_REJIT_IL, &code);
    OWNED ICorDebugILCode2 *rewritten = COM_AS(ILCode2, code);
    uint32_t own = 0;
    uint32_t after_rejit = 0;
    COM(Function, GetLocalVarSigToken, function, &own);
    COM(ILCode2, GetLocalVarSigToken, rewritten, &after_rejit);
    uint32_t count = frame->assembly->metadata.tables[TABLE_SIGNATURE].count;
    return token_row(own) > count || token_row(after_rejit) > count;
}

static struct variable variable_of_local(const struct frame *frame, uint32_t index)
{
    if (!frame->il)
        return not_kept;
    if (has_added_locals(frame))
        return (struct variable){.reach = NOT_READABLE, .missing = "hidden by a profiler's probe"};
    OWNED ICorDebugValue *value = NULL;
    HRESULT status = COM(ILFrame, GetLocalVariable, frame->il, index, &value);
    return variable_from(status, value);
}

static void hide_outdated_arguments(const struct frame *frame, struct variable *list)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    struct buffer captures = {0};
    captures_of_arguments(metadata, metadata_method_code(metadata, frame->method), &captures);
    const struct capture *all = (const void *)captures.data;
    for (size_t i = 0; i < captures.size / sizeof(*all); i++) {
        struct span name = generated_field(all[i].field).name;
        for (size_t n = 0; n < arrlenu(list); n++) {
            if (span_is(name, list[n].name) && !list[n].is_from_closure &&
                all[i].made_at < frame->offset && capture_may_change(metadata, &all[i])) {
                list[n].reach = NOT_READABLE;
                list[n].missing = OPTIMISED_AWAY;
            }
        }
    }
    buffer_free(&captures);
}

struct variable *variables_of(const struct frame *frame)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    struct variable *list = NULL;
    struct method_signature signature;
    if (!signature_read(metadata_signature(metadata, frame->method), &signature))
        return NULL;
    if (signature.has_this)
        add(&list, frame, variable_of_argument(frame, 0), PART_THIS, span_of_string("this"));
    /*
     * An F# task closure gets an awaited result as `_arg`, and copies it to a named local. We show
     * only the local.
     */
    bool is_closure =
        type_is_task_closure(metadata, metadata_method_owner(metadata, frame->method));
    /*
     * A named variable may also have a generated type, as an iterator does. We expand only unnamed
     * ones.
     */
    for (uint32_t i = 0; i < signature.parameter_count; i++) {
        struct span name = metadata_parameter(metadata, frame->method, i + 1).name;
        struct variable variable = variable_of_argument(frame, i + signature.has_this);
        variable.container_kind = name.size ? HOLDS_NOTHING : variable.container_kind;
        if (!is_closure || !span_starts_with(name, "_arg"))
            add(&list, frame, variable, PART_ARGUMENT, name);
    }
    struct buffer locals = {0};
    pdb_locals(&frame->assembly->pdb.tables, frame->method, frame->offset, &locals);
    for (size_t i = 0; i < locals.size / sizeof(struct pdb_local); i++) {
        struct pdb_local local = ((const struct pdb_local *)(const void *)locals.data)[i];
        struct variable variable = variable_of_local(frame, local.index);
        variable.container_kind =
            is_compilers(local.name) ? variable.container_kind : HOLDS_NOTHING;
        add(&list, frame, variable, PART_LOCAL, local.name);
    }
    buffer_free(&locals);
    hide_outdated_arguments(frame, list);
    return list;
}

void variables_free(struct variable *variables)
{
    for (size_t i = 0; i < arrlenu(variables); i++)
        free(variables[i].name);
    arrfree(variables);
}
