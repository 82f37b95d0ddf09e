#include "agent/probes/rewriter.h"

#include "agent/probes/tail_calls.h"
#include "shared/image/members.h"

#include <stdio.h>

#define NO_METADATA "its metadata cannot be added to"

enum { MAX_NAME = 128 };

static IMetaDataEmit *emit_of(struct editor *editor)
{
    IUnknown *unknown = NULL;
    if (!editor->emit && !editor->failure &&
        CLR(GetModuleMetaData, editor->module->id, ofRead | ofWrite, &IID_IMetaDataEmit,
            &unknown) == S_OK)
        editor->emit = (IMetaDataEmit *)unknown;
    if (!editor->emit)
        editor_fail(editor, NO_METADATA);
    return editor->failure ? NULL : editor->emit;
}

#define EMIT(editor, method, ...)                                  \
    do {                                                           \
        IMetaDataEmit *emit = emit_of(editor);                     \
        if (emit && FAILED(emit->vtbl->method(emit, __VA_ARGS__))) \
            editor_fail(editor, NO_METADATA);                      \
    } while (0)

void editor_open(struct editor *editor, const struct module *module, mdMethodDef method)
{
    *editor = (struct editor){.module = module, .token = method};
    const struct metadata *metadata = &module->metadata;
    const uint8_t *bytes = NULL;
    uint32_t size = 0;
    if (FAILED(CLR(GetILFunctionBody, module->id, method, &bytes, &size)))
        editor_fail(editor, "the runtime will not give its IL");
    else if (!il_read((struct span){bytes, size}, &editor->old))
        editor_fail(editor, "its IL is malformed");
    if (!signature_read(metadata_signature(metadata, method), &editor->signature))
        editor_fail(editor, "its signature is malformed");
    editor->can_suspend = metadata_method(metadata, method).is_runtime_async;
    if (editor->can_suspend) {
        struct cursor arguments =
            cursor_over(signature_look_at(editor->signature.result).arguments);
        editor->signature.result =
            cursor_more(&arguments) ? signature_take_type(&arguments) : (struct span){0};
    }
    if (token_row(editor->old.locals) &&
        !signature_read_locals(metadata_signature(metadata, editor->old.locals),
                               &editor->local_count, &editor->old_locals))
        editor_fail(editor, "it has been changed since it was loaded, as by Hot Reload");
}

void editor_close(struct editor *editor)
{
    if (editor->emit)
        editor->emit->vtbl->Release(editor->emit);
    buffer_free(&editor->old.clauses);
    il_plan_free(&editor->plan);
    buffer_free(&editor->il);
    buffer_free(&editor->map);
    buffer_free(&editor->new_locals);
}

static mdSignature define_signature(struct editor *editor, struct buffer *blob)
{
    mdSignature token = 0;
    if (blob->failed)
        editor_fail(editor, OUT_OF_MEMORY);
    EMIT(editor, GetTokenFromSig, blob->data, (uint32_t)blob->size, &token);
    buffer_free(blob);
    return token;
}

const char *editor_finish(struct editor *editor)
{
    if (editor->new_locals.size || editor->new_locals.failed) {
        struct buffer blob = {.failed = editor->new_locals.failed};
        buffer_add_byte(&blob, SIGNATURE_OF_LOCALS);
        signature_add_unsigned(&blob, editor->local_count);
        buffer_add_span(&blob, editor->old_locals);
        buffer_add_span(&blob, buffer_span(&editor->new_locals));
        editor->plan.locals = define_signature(editor, &blob);
    }
    if (editor->emit && FAILED(CLR(ApplyMetaData, editor->module->id)))
        editor_fail(editor, NO_METADATA);
    editor->plan.drops_tail_calls =
        editor->plan.fault.size && tail_calls_end(editor->module, editor->token);
    struct buffer shifts = {0};
    if (!editor->failure)
        editor->failure = il_rewrite(&editor->old, &editor->plan, &editor->il, &shifts);
    const struct il_shift *each = (const void *)shifts.data;
    /* The prologue counts as the first instruction. */
    for (size_t i = 0; i < shifts.size / sizeof(*each); i++)
        buffer_add(&editor->map,
                   &(COR_IL_MAP){each[i].old_offset, i ? each[i].new_offset : 0, TRUE},
                   sizeof(COR_IL_MAP));
    buffer_free(&shifts);
    if (editor->map.failed)
        editor_fail(editor, OUT_OF_MEMORY);
    return editor->failure;
}

const char *editor_try(const struct module *module, mdMethodDef method, bool wrapped)
{
    struct editor editor;
    editor_open(&editor, module, method);
    if (wrapped)
        il_add(&editor.plan.fault, IL_ENDFAULT, 0);
    const char *failure = editor_finish(&editor);
    editor_close(&editor);
    return failure;
}

uint16_t editor_add_local(struct editor *editor, struct span type)
{
    if (editor->local_count >= UINT16_MAX - 1)
        editor_fail(editor, "it has too many locals");
    buffer_add_span(&editor->new_locals, type);
    return (uint16_t)editor->local_count++;
}

mdToken editor_type(struct editor *editor, struct span type)
{
    struct type_reading reading = signature_look_at(type);
    mdToken token = reading.token;
    if (reading.is_generic || !token)
        EMIT(editor, GetTokenFromTypeSpec, type.data, (uint32_t)type.size, &token);
    return token;
}

struct forwarding {
    struct span facade;
    struct metadata_type type;
    unsigned facades;
    unsigned forwarding;
};

static void look_for_forwarder(struct module *module, void *context)
{
    struct forwarding *search = context;
    if (span_equal(metadata_assembly_name(&module->metadata), search->facade)) {
        search->facades++;
        search->forwarding += metadata_forwards(&module->metadata, search->type);
    }
}

/*
 * Finds an assembly that has or forwards a type of the core library, as .NET Standard's and a
 * trimmed facade may not; or else adds a reference. ReadyToRun code numbers its own references on
 * from the last of the metadata's, so there a new one would derail it.
 */
static mdAssemblyRef scope_for(struct editor *editor, struct metadata_type type)
{
    const struct metadata *metadata = &editor->module->metadata;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_ASSEMBLY_REF].count; row++) {
        struct span name = metadata_scope_name(metadata, TABLE_ASSEMBLY_REF << 24 | row);
        struct forwarding search = {.facade = name, .type = type};
        if (span_is(name, "System.Runtime") || span_is(name, "netstandard"))
            modules_each(look_for_forwarder, &search);
        if (span_is(name, CORE_LIBRARY) || (search.facades && search.forwarding == search.facades))
            return TABLE_ASSEMBLY_REF << 24 | row;
    }
    if (pe_ready_to_run(&editor->module->pe).runtime_functions.size)
        editor_fail(editor, "its assembly is ReadyToRun, and either trimmed or built for .NET "
                            "Standard. Publish it without ReadyToRun");

    mdAssemblyRef scope = 0;
    IMetaDataEmit *emit = emit_of(editor);
    IMetaDataAssemblyEmit *assembly;
    if (emit && SUCCEEDED(emit->vtbl->QueryInterface(emit, &IID_IMetaDataAssemblyEmit,
                                                     (void **)&assembly))) {
        assembly->vtbl->DefineAssemblyRef(assembly, NULL, 0, u"" CORE_LIBRARY,
                                          &(ASSEMBLYMETADATA){0}, NULL, 0, 0, &scope);
        assembly->vtbl->Release(assembly);
    }
    if (!token_row(scope))
        editor_fail(editor, NO_METADATA);
    return scope;
}

/* Code that names a type which is not there would throw. */
mdToken editor_framework_type(struct editor *editor, const char *namespace, const char *name)
{
    const struct module *core = modules_core_library();
    struct metadata_type wanted = {span_of_string(namespace), span_of_string(name), 0};
    mdToken token = core ? metadata_find_type(&core->metadata, wanted) : 0;
    if (!token)
        editor_fail(editor, "the application was trimmed of a type that probes need");
    if (editor->module == core)
        return token;

    char text[MAX_NAME] = {0};
    WCHAR units[MAX_NAME];
    snprintf(text, sizeof(text), "%s.%s", namespace, name);
    for (size_t i = 0; i < MAX_NAME; i++)
        units[i] = (WCHAR)text[i];
    mdAssemblyRef scope = scope_for(editor, wanted);
    EMIT(editor, DefineTypeRefByName, scope, units, &token);
    return token;
}

mdToken editor_member(struct editor *editor, mdToken type, const WCHAR *name, struct span signature)
{
    mdMemberRef token = 0;
    EMIT(editor, DefineMemberRef, type, name, signature.data, (uint32_t)signature.size, &token);
    return token;
}

void editor_call(struct editor *editor, struct buffer *code, uint64_t (*function)(uint64_t))
{
    enum { MANAGED = 0, UNMANAGED = 9 };
    struct buffer blob = {0};
    buffer_add_span(&blob, SIGNATURE(editor->calls_as_managed ? MANAGED : UNMANAGED, 1));
    if (!editor->calls_as_managed && !editor->no_transition)
        editor->no_transition = editor_framework_type(editor, "System.Runtime.CompilerServices",
                                                      "CallConvSuppressGCTransition");
    if (!editor->calls_as_managed)
        signature_add_type(&blob, ELEMENT_TYPE_CMOD_OPT, editor->no_transition);
    buffer_add_span(&blob, SIGNATURE(ELEMENT_TYPE_I8, ELEMENT_TYPE_I8));
    il_add(code, IL_LDC_I8, (uintptr_t)function);
    il_add(code, IL_CONV_I, 0);
    il_add(code, IL_CALLI, define_signature(editor, &blob));
}

/*
 * A method with both a loop and a localloc cannot leave the lowest tier while it runs, so the JIT
 * skips that tier. It decides that before it finds that neither is ever reached.
 */
void editor_optimise(struct editor *editor)
{
    /* A localloc is not allowed there. */
    if (editor->can_suspend)
        return;
    struct buffer loop = {0};
    il_add(&loop, IL_LDC_I4, 0);
    il_add(&loop, IL_LOCALLOC, 0);
    il_add(&loop, IL_POP, 0);
    il_add(&loop, IL_BR, -(loop.size + IL_BRANCH_SIZE));
    il_add(&editor->plan.prologue, IL_BR, loop.size);
    buffer_add_span(&editor->plan.prologue, buffer_span(&loop));
    editor->plan.prologue.failed |= loop.failed;
    editor->plan.added_stack++;
    buffer_free(&loop);
}
