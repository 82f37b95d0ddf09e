#include "agent/probes/resumers.h"

#include "agent/probes/call_tree.h"
#include "shared/image/async_methods.h"

/*
 * A box resumes its machine through ExecutionContext, unless the flow of that context was
 * suppressed. Those methods have few copies to recompile, where a box has one for each machine.
 */
bool resumer_is(const struct module *module, mdMethodDef method)
{
    if (module != modules_core_library())
        return false;
    const struct metadata *metadata = &module->metadata;
    enum async_role role = async_role_of(metadata, method);
    return role == ASYNC_DISPATCHER ||
           (role == ASYNC_RESUMER &&
            span_is(metadata_type(metadata, metadata_method_owner(metadata, method)).name,
                    "ExecutionContext"));
}

void resumer_plan(struct rewriter *rewriter, uint32_t generation)
{
    struct il_plan *parts = &rewriter->probe;
    uint16_t ticket = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_I8));
    parts->added_stack = 3;
    il_add(&parts->prologue, IL_LDC_I8, generation);
    if (async_role_of(&rewriter->module->metadata, rewriter->token) == ASYNC_DISPATCHER) {
        rewriter_call(rewriter, &parts->prologue, call_probe_dispatch);
    } else {
        /* The last argument is the work. The collector keeps it current once it has an address. */
        il_add(&parts->prologue, IL_LDARGA, rewriter->signature.parameter_count - 1);
        il_add(&parts->prologue, IL_CONV_U, 0);
        il_add(&parts->prologue, IL_CONV_I8, 0);
        rewriter_call_with_two(rewriter, &parts->prologue, call_probe_resume);
    }
    il_add(&parts->prologue, IL_STLOC, ticket);
    struct buffer *exits[] = {&parts->fault, &parts->epilogue};
    for (size_t i = 0; i < COUNT_OF(exits); i++) {
        il_add(exits[i], IL_LDLOC, ticket);
        rewriter_call(rewriter, exits[i], call_probe_end_work);
        il_add(exits[i], IL_POP, 0);
    }
}
