#include "agent/probes/first_step.h"

#include "shared/image/state_machine.h"

bool first_step_is_in(const struct metadata *metadata, mdMethodDef method)
{
    mdTypeDef machine = metadata_method_owner(metadata, method);
    return type_is_state_machine(metadata, machine) && state_machine_is_async(metadata, machine) &&
           state_machine_step(metadata, machine) == method &&
           state_machine_of(metadata, state_machine_owner(metadata, machine)) == machine;
}

/* This copies the field's token from the IL, since that one is right for a generic type too. */
void first_step_test(const struct rewriter *rewriter, struct buffer *code)
{
    const struct metadata *metadata = &rewriter->module->metadata;
    mdTypeDef machine = metadata_method_owner(metadata, rewriter->token);
    struct span state =
        metadata_field_name(metadata, state_machine_find(metadata, machine, GENERATED_STATE));
    bool is_fsharp = span_is(state, "ResumptionPoint");
    for (struct cursor c = cursor_over(rewriter->old.code); cursor_more(&c);) {
        struct il_instruction next = il_take(&rewriter->old, &c);
        if (next.opcode == IL_LDFLD &&
            span_equal(metadata_member_name(metadata, il_operand(next)), state)) {
            il_add(code, IL_LDARG_0, 0);
            il_add(code, IL_LDFLD, il_operand(next));
            il_add(code, IL_LDC_I4, is_fsharp ? 0 : UINT32_MAX);
            il_add(code, IL_CEQ, 0);
            return;
        }
    }
    /* A machine that never reads its state has only one step. */
    il_add(code, IL_LDC_I4, 1);
}
