#include "agent/collectors/watch/fsharp_tasks.h"

#include "shared/image/callee.h"
#include "shared/image/state_machine.h"

static bool starts_task(const struct rewriter *rewriter, struct il_instruction call)
{
    if (call.opcode != IL_CALL && call.opcode != IL_CALLVIRT)
        return false;
    struct callee callee = callee_of(&rewriter->module->metadata, il_operand(call));
    return callee_starts_fsharp_task(&callee);
}

/* If the task is passed to another call first, the method may return a different one. */
static bool is_returned(const struct rewriter *rewriter, struct cursor after)
{
    while (cursor_more(&after)) {
        uint16_t opcode = il_take(&rewriter->old, &after).opcode;
        if (opcode == IL_RET)
            return true;
        if (opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_NEWOBJ || opcode == IL_POP)
            break;
    }
    return false;
}

void fsharp_task_starts(const struct rewriter *rewriter, struct buffer *offsets)
{
    const struct metadata *metadata = &rewriter->module->metadata;
    struct span result =
        metadata_any_type(metadata, signature_peek_type(rewriter->signature.result).token).name;
    struct cursor c = cursor_over(rewriter->old.code);
    while (span_starts_with(result, "Task") && cursor_more(&c)) {
        struct il_instruction next = il_take(&rewriter->old, &c);
        if (starts_task(rewriter, next) && is_returned(rewriter, c))
            buffer_add(offsets, &next.offset, sizeof(next.offset));
    }
}

mdMethodDef fsharp_task_step(const struct module *module)
{
    const struct metadata *metadata = &module->metadata;
    if (!span_is(metadata_assembly_name(metadata), "FSharp.Core"))
        return 0;
    mdMethodDef step = 0;
    for (uint32_t row = 1; !step && row <= metadata->tables[TABLE_TYPE_DEF].count; row++) {
        mdTypeDef type = TABLE_TYPE_DEF << 24 | row;
        if (span_starts_with(metadata_type(metadata, type).name, "resumptionInfo@"))
            step = state_machine_step(metadata, type);
    }
    return step;
}
