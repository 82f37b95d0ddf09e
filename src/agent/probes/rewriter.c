#include "agent/probes/rewriter.h"

#include "agent/naming/method_il.h"
#include "agent/probes/tail_calls.h"
#include "agent/probes/writable_metadata.h"
#include "shared/image/callee.h"
#include "shared/image/members.h"

#include <stdio.h>

#define NO_METADATA "its metadata cannot be added to"
#define FULL_METADATA \
    "its assembly's metadata is full. Probe fewer methods, or launch the program with corscope"

enum { MAX_NAME = 128 };

static IMetaDataEmit *emit_of(struct rewriter *rewriter)
{
    if (!rewriter->emit && !rewriter->failure)
        rewriter->emit = writable_metadata_open(rewriter->module);
    if (!rewriter->emit)
        rewriter_fail(rewriter, NO_METADATA);
    return rewriter->failure ? NULL : rewriter->emit;
}

#define EMIT(rewriter, method, ...)                                \
    do {                                                           \
        IMetaDataEmit *emit = emit_of(rewriter);                   \
        if (emit && FAILED(emit->vtbl->method(emit, __VA_ARGS__))) \
            rewriter_fail(rewriter, FULL_METADATA);                \
    } while (0)

void rewriter_open(struct rewriter *rewriter, const struct module *module, mdMethodDef method)
{
    *rewriter = (struct rewriter){.module = module, .token = method};
    const struct metadata *metadata = &module->metadata;
    struct span body = method_il(module, method);
    if (!body.size)
        rewriter_fail(rewriter, "the runtime will not give its IL");
    else if (!il_read(body, &rewriter->old))
        rewriter_fail(rewriter, "its IL is malformed");
    if (!signature_read(metadata_signature(metadata, method), &rewriter->signature))
        rewriter_fail(rewriter, "its signature is malformed");
    rewriter->can_suspend = metadata_method(metadata, method).is_runtime_async;
    if (rewriter->can_suspend) {
        struct cursor arguments =
            cursor_over(signature_peek_type(rewriter->signature.result).arguments);
        rewriter->signature.result =
            cursor_more(&arguments) ? signature_take_type(&arguments) : (struct span){0};
    }
    if (token_row(rewriter->old.locals) &&
        !signature_read_locals(metadata_signature(metadata, rewriter->old.locals),
                               &rewriter->local_count, &rewriter->old_locals))
        rewriter_fail(rewriter, "it has been changed since it was loaded, as by Hot Reload");
}

void rewriter_close(struct rewriter *rewriter)
{
    if (rewriter->emit)
        rewriter->emit->vtbl->Release(rewriter->emit);
    buffer_free(&rewriter->old.clauses);
    il_plan_free(&rewriter->probe);
    il_plan_free(&rewriter->plan);
    il_plan_free(&rewriter->stores);
    buffer_free(&rewriter->il);
    buffer_free(&rewriter->map);
    buffer_free(&rewriter->new_locals);
}

static mdSignature define_signature(struct rewriter *rewriter, struct buffer *blob)
{
    mdSignature token = 0;
    if (blob->failed)
        rewriter_fail(rewriter, OUT_OF_MEMORY);
    EMIT(rewriter, GetTokenFromSig, blob->data, (uint32_t)blob->size, &token);
    buffer_free(blob);
    return token;
}

void rewriter_add_probe(struct rewriter *rewriter)
{
    rewriter->has_fault_block |= rewriter->probe.fault.size > 0;
    rewriter->calls_as_managed = false;
    il_plan_nest(&rewriter->plan, &rewriter->probe);
}

static void add_exits(struct rewriter *rewriter)
{
    struct il_plan *plan = &rewriter->plan;
    if (rewriter->signature.result.size)
        il_add(&plan->epilogue, IL_LDLOC, rewriter_result_local(rewriter));
    il_add(&plan->epilogue, IL_RET, 0);
    il_add(&plan->fault, IL_ENDFAULT, 0);
    il_plan_nest(plan, &rewriter->stores);
}

const char *rewriter_finish(struct rewriter *rewriter)
{
    if (rewriter->has_fault_block)
        add_exits(rewriter);
    if (rewriter->new_locals.size || rewriter->new_locals.failed) {
        struct buffer blob = {.failed = rewriter->new_locals.failed};
        buffer_add_byte(&blob, SIGNATURE_OF_LOCALS);
        signature_add_unsigned(&blob, rewriter->local_count);
        buffer_add_span(&blob, rewriter->old_locals);
        buffer_add_span(&blob, buffer_span(&rewriter->new_locals));
        rewriter->plan.locals = define_signature(rewriter, &blob);
    }
    rewriter->plan.drops_tail_calls =
        rewriter->plan.fault.size && tail_calls_end(rewriter->module, rewriter->token);
    struct buffer shifts = {0};
    if (!rewriter->failure)
        rewriter->failure = il_rewrite(&rewriter->old, &rewriter->plan, &rewriter->il, &shifts);
    const struct il_shift *each = (const void *)shifts.data;
    /* The map treats the prologue as part of the first instruction. */
    for (size_t i = 0; i < shifts.size / sizeof(*each); i++)
        buffer_add(&rewriter->map,
                   &(COR_IL_MAP){each[i].old_offset, i ? each[i].new_offset : 0, TRUE},
                   sizeof(COR_IL_MAP));
    buffer_free(&shifts);
    if (rewriter->map.failed)
        rewriter_fail(rewriter, OUT_OF_MEMORY);
    return rewriter->failure;
}

const char *rewriter_try(const struct module *module, mdMethodDef method, bool wrapped)
{
    struct rewriter rewriter;
    rewriter_open(&rewriter, module, method);
    if (wrapped)
        il_add(&rewriter.plan.fault, IL_ENDFAULT, 0);
    const char *failure = rewriter_finish(&rewriter);
    rewriter_close(&rewriter);
    return failure;
}

uint16_t rewriter_add_local(struct rewriter *rewriter, struct span type)
{
    if (rewriter->local_count >= UINT16_MAX - 1)
        rewriter_fail(rewriter, "it has too many locals");
    buffer_add_span(&rewriter->new_locals, type);
    return (uint16_t)rewriter->local_count++;
}

uint16_t rewriter_result_local(struct rewriter *rewriter)
{
    if (!rewriter->stores.before_return.size) {
        rewriter->result = rewriter_add_local(rewriter, rewriter->signature.result);
        il_add(&rewriter->stores.before_return, IL_STLOC, rewriter->result);
    }
    return rewriter->result;
}

uint16_t rewriter_exception_local(struct rewriter *rewriter)
{
    if (!rewriter->stores.on_exception.size) {
        rewriter->exception = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_OBJECT));
        il_add(&rewriter->stores.on_exception, IL_STLOC, rewriter->exception);
    }
    return rewriter->exception;
}

mdToken rewriter_type(struct rewriter *rewriter, struct span type)
{
    struct type_header reading = signature_peek_type(type);
    mdToken token = reading.token;
    if (reading.is_generic || !token)
        EMIT(rewriter, GetTokenFromTypeSpec, type.data, (uint32_t)type.size, &token);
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
 * Finds a referenced assembly that defines or forwards a type of the core library. The facade of
 * .NET Standard, or a trimmed one, may not forward it, and this then adds a reference. That would
 * break a ReadyToRun module, whose code numbers its own references from the end of that table.
 */
static mdAssemblyRef scope_for(struct rewriter *rewriter, struct metadata_type type)
{
    const struct metadata *metadata = &rewriter->module->metadata;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_ASSEMBLY_REF].count; row++) {
        struct span name = metadata_scope_name(metadata, TABLE_ASSEMBLY_REF << 24 | row);
        struct forwarding search = {.facade = name, .type = type};
        if (span_is(name, "System.Runtime") || span_is(name, "netstandard"))
            modules_each(look_for_forwarder, &search);
        if (span_is(name, CORE_LIBRARY) || (search.facades && search.forwarding == search.facades))
            return TABLE_ASSEMBLY_REF << 24 | row;
    }
    if (pe_ready_to_run(&rewriter->module->pe).runtime_functions.size)
        rewriter_fail(rewriter, "its assembly is ReadyToRun, and either trimmed or built for .NET "
                                "Standard. Publish it without ReadyToRun");

    mdAssemblyRef scope = 0;
    IMetaDataEmit *emit = emit_of(rewriter);
    IMetaDataAssemblyEmit *assembly;
    if (emit && SUCCEEDED(emit->vtbl->QueryInterface(emit, &IID_IMetaDataAssemblyEmit,
                                                     (void **)&assembly))) {
        assembly->vtbl->DefineAssemblyRef(assembly, NULL, 0, u"" CORE_LIBRARY,
                                          &(ASSEMBLYMETADATA){0}, NULL, 0, 0, &scope);
        assembly->vtbl->Release(assembly);
    }
    /*
     * Only a new assembly reference needs this call. It moves the end of that table even if nothing
     * was added, so it must never reach a ReadyToRun module.
     */
    if (!token_row(scope) || FAILED(CLR(ApplyMetaData, rewriter->module->id)))
        rewriter_fail(rewriter, NO_METADATA);
    return scope;
}

/* This checks that the type exists, since code that names a missing type would throw. */
mdToken rewriter_framework_type(struct rewriter *rewriter, const char *namespace, const char *name)
{
    const struct module *core = modules_core_library();
    struct metadata_type wanted = {span_of_string(namespace), span_of_string(name), 0};
    mdToken token = core ? metadata_find_type(&core->metadata, wanted) : 0;
    if (!token)
        rewriter_fail(rewriter, "the application was trimmed of a type that probes need");
    if (rewriter->module == core)
        return token;

    char text[MAX_NAME] = {0};
    WCHAR units[MAX_NAME];
    snprintf(text, sizeof(text), "%s.%s", namespace, name);
    for (size_t i = 0; i < MAX_NAME; i++)
        units[i] = (WCHAR)text[i];
    mdAssemblyRef scope = scope_for(rewriter, wanted);
    EMIT(rewriter, DefineTypeRefByName, scope, units, &token);
    return token;
}

mdToken rewriter_member(struct rewriter *rewriter, mdToken type, const WCHAR *name,
                        struct span signature)
{
    mdMemberRef token = 0;
    EMIT(rewriter, DefineMemberRef, type, name, signature.data, (uint32_t)signature.size, &token);
    return token;
}

static void add_call(struct rewriter *rewriter, struct buffer *code, uintptr_t function,
                     uint8_t argument_count)
{
    enum { MANAGED = 0, UNMANAGED = 9 };
    struct buffer blob = {0};
    buffer_add_span(&blob,
                    SIGNATURE(rewriter->calls_as_managed ? MANAGED : UNMANAGED, argument_count));
    if (!rewriter->calls_as_managed && !rewriter->no_transition)
        rewriter->no_transition = rewriter_framework_type(
            rewriter, "System.Runtime.CompilerServices", "CallConvSuppressGCTransition");
    if (!rewriter->calls_as_managed)
        signature_add_type(&blob, ELEMENT_TYPE_CMOD_OPT, rewriter->no_transition);
    for (int i = 0; i <= argument_count; i++)
        buffer_add_byte(&blob, ELEMENT_TYPE_I8);
    il_add(code, IL_LDC_I8, function);
    il_add(code, IL_CONV_I, 0);
    il_add(code, IL_CALLI, define_signature(rewriter, &blob));
}

void rewriter_call(struct rewriter *rewriter, struct buffer *code, uint64_t (*function)(uint64_t))
{
    add_call(rewriter, code, (uintptr_t)function, 1);
}

void rewriter_call_with_two(struct rewriter *rewriter, struct buffer *code,
                            uint64_t (*function)(uint64_t, uint64_t))
{
    add_call(rewriter, code, (uintptr_t)function, 2);
}

void rewriter_store_handle(struct rewriter *rewriter, struct buffer *code, enum handle_kind kind)
{
    static const char interop[] = "System.Runtime.InteropServices";
    mdToken handle = rewriter_framework_type(rewriter, interop, "GCHandle");
    struct buffer signature = {0};
    buffer_add_span(&signature, SIGNATURE(0, 2));
    signature_add_type(&signature, ELEMENT_TYPE_VALUETYPE, handle);
    buffer_add_byte(&signature, ELEMENT_TYPE_OBJECT);
    signature_add_type(&signature, ELEMENT_TYPE_VALUETYPE,
                       rewriter_framework_type(rewriter, interop, "GCHandleType"));
    if (signature.failed)
        rewriter_fail(rewriter, OUT_OF_MEMORY);
    il_add(code, IL_LDC_I4, kind);
    il_add(code, IL_CALL, rewriter_member(rewriter, handle, u"Alloc", buffer_span(&signature)));
    il_add(code, IL_STOBJ, handle);
    buffer_free(&signature);
}

bool rewriter_is_await(const struct rewriter *rewriter, struct il_instruction instruction)
{
    if (instruction.opcode != IL_CALL)
        return false;
    struct callee callee = callee_of(&rewriter->module->metadata, il_operand(instruction));
    return metadata_type_is(callee.type, "System.Runtime.CompilerServices", "AsyncHelpers") &&
           (span_starts_with(callee.name, "Await") || span_starts_with(callee.name, "UnsafeAwait"));
}

/*
 * A method with both a loop and a localloc cannot leave the lowest tier while it runs, so the JIT
 * skips that tier. This adds both as dead code, which the JIT removes only after it has decided.
 */
void rewriter_optimise(struct rewriter *rewriter)
{
    /* A runtime-async method may not contain a localloc. */
    if (rewriter->can_suspend)
        return;
    struct buffer loop = {0};
    il_add(&loop, IL_LDC_I4, 0);
    il_add(&loop, IL_LOCALLOC, 0);
    il_add(&loop, IL_POP, 0);
    il_add(&loop, IL_BR, -(loop.size + IL_BRANCH_SIZE));
    il_add(&rewriter->plan.prologue, IL_BR, loop.size);
    buffer_add_span(&rewriter->plan.prologue, buffer_span(&loop));
    rewriter->plan.prologue.failed |= loop.failed;
    rewriter->plan.added_stack++;
    buffer_free(&loop);
}
