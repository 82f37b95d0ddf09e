#include "agent/probes/rejit_body.h"

#include "agent/probes/hooks.h"
#include "agent/probes/rejit_table.h"
#include "shared/image/members.h"

/* The runtime substitutes IL of its own for that of some methods in the core library. */
static bool may_be_given_own_il(const struct module *module, mdMethodDef method)
{
    return !span_is(metadata_assembly_name(&module->metadata), CORE_LIBRARY) &&
           !metadata_method(&module->metadata, method).is_runtime_async;
}

/* Returns the index of the prober whose plan failed, or else of the last one that was planned. */
static size_t plan_probes(struct rewriter *rewriter, const struct probers *probers)
{
    size_t last = 0;
    for (int innermost = false; innermost <= true; innermost++) {
        for (size_t i = 0; i < probers->count && !rewriter->failure; i++) {
            const struct prober *prober = probers->each[i];
            if (prober->is_innermost == innermost) {
                prober->plan(prober->context, rewriter);
                rewriter_add_probe(rewriter);
                last = i;
            }
        }
    }
    return last;
}

static void set_body(struct rewriter *rewriter, ICorProfilerFunctionControl *control)
{
    if (rewriter_finish(rewriter))
        return;
    if (FAILED(control->vtbl->SetILFunctionBody(control, (uint32_t)rewriter->il.size,
                                                rewriter->il.data)))
        rewriter_fail(rewriter, "the runtime would not take its new IL");
    else
        control->vtbl->SetILInstrumentedCodeMap(control,
                                                (uint32_t)(rewriter->map.size / sizeof(COR_IL_MAP)),
                                                (const void *)rewriter->map.data);
}

/*
 * A method without probes is given its own IL, so that it is optimised at once, like the code that
 * it replaces. If one prober's code cannot be added, the others get another try without it.
 */
void rejit_body_give(ModuleID id, mdMethodDef method, ICorProfilerFunctionControl *control)
{
    const struct module *module = modules_find(id);
    struct probers probers;
    if (!module || module->collectible || !rejit_table_compiling(module, method, &probers))
        return;
    for (bool again = probers.count || may_be_given_own_il(module, method); again;) {
        struct rewriter rewriter;
        rewriter_open(&rewriter, module, method);
        hooks_plan(&rewriter);
        size_t last = plan_probes(&rewriter, &probers);
        rewriter_optimise(&rewriter);
        set_body(&rewriter, control);
        if (rewriter.failure && probers.count) {
            refusals_add(probers.each[last]->refusals, module, method, rewriter.failure);
            probers.each[last] = probers.each[--probers.count];
        }
        again = rewriter.failure && probers.count;
        rewriter_close(&rewriter);
    }
}
