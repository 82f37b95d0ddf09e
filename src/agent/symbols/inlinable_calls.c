#include "agent/symbols/inlinable_calls.h"

#include "agent/naming/inlinable.h"
#include "agent/naming/names.h"
#include "shared/format/record_encoder.h"
#include "shared/image/callee.h"
#include "shared/image/members.h"
#include "shared/naming/spelling.h"

enum { MOST_CALLS = 200 };

static void name_reference(const struct callee *callee, struct buffer *out)
{
    struct buffer nesting = {0};
    buffer_add_span(&nesting, callee->type.namespace);
    buffer_add_text(&nesting, callee->type.namespace.size ? "." : "");
    buffer_add_span(&nesting, callee->type.name);
    buffer_add_byte(&nesting, 0);
    spell_method((struct type_name){.nesting = buffer_span(&nesting)}, callee->name,
                 (struct span){0}, out);
    buffer_free(&nesting);
}

/* A ReadyToRun image lists what it has inlined, and takes no code from other assemblies. */
static bool may_be_inlined(const struct module *module, mdMethodDef caller, uint32_t callee,
                           bool is_precompiled)
{
    if (callee >> 24 != TABLE_METHOD_DEF)
        return !is_precompiled || metadata_member_owner(&module->metadata, callee);
    if (is_precompiled)
        return inlinable_is_in_image(module, caller, module, callee);
    /* The JIT may inline the likeliest implementation of an abstract method. */
    return !metadata_method(&module->metadata, callee).address || inlinable(module, callee, true);
}

void inlinable_calls_list(const struct module *module, mdMethodDef method, bool is_precompiled,
                          struct buffer *out)
{
    /* The calls are shown by source line, and nobody has the framework's PDBs at hand. */
    struct span assembly = metadata_assembly_name(&module->metadata);
    if (!module->debug.portable || span_starts_with(assembly, "System.") ||
        span_starts_with(assembly, "Microsoft."))
        return;
    struct il_method il = {.code = metadata_method_code(&module->metadata, method)};
    struct buffer name = {0};
    size_t count = 0;
    for (struct cursor c = cursor_over(il.code); cursor_more(&c) && count < MOST_CALLS;) {
        struct il_instruction call = il_take(&il, &c);
        if (!il_is_direct_call(call.opcode))
            continue;
        struct callee callee = callee_of(&module->metadata, il_operand(call));
        if (!callee.type.name.size || !may_be_inlined(module, method, callee.token, is_precompiled))
            continue;
        buffer_truncate(&name, 0);
        if (callee.token >> 24 == TABLE_METHOD_DEF)
            name_definition(module, callee.token, &name);
        else
            name_reference(&callee, &name);
        record_encode_entry(out, RECORD_INLINABLE_CALLS,
                            &(struct inlinable_entry){call.offset, buffer_span(&name)});
        count++;
    }
    buffer_free(&name);
}
