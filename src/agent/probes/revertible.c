#include "agent/probes/revertible.h"

#include "agent/naming/inlinable.h"
#include "agent/naming/method_il.h"
#include "agent/probes/type_index.h"
#include "shared/base/clock.h"
#include "shared/image/members.h"

/* A search that exceeds either limit assumes that there is an inlined copy. */
enum { MAX_METHODS_FOLLOWED = 32 };
#define MAX_CPU_NS (NS_PER_S / 4)

struct search {
    struct type_index types;
    struct idmap followed;
    bool is_virtual_call;
    bool is_resolved;
    bool may_inline_probed;
};

static void follow_calls(struct search *search, const struct module *module, mdMethodDef method);

static void visit_callee(void *context, const struct module *module, mdMethodDef method)
{
    struct search *search = context;
    const struct metadata *metadata = &module->metadata;
    bool is_virtual_call = search->is_virtual_call;
    /* The JIT can guess the target of a virtual call, or of a delegate, whose Invoke has no IL. */
    if (inlinable_is_virtual(metadata, method) &&
        (!metadata_method(metadata, method).address ||
         (is_virtual_call && inlinable_is_overridable(metadata, method))))
        search->may_inline_probed = true;
    else if (inlinable(module, method, true))
        follow_calls(search, module, method);
    search->is_virtual_call = is_virtual_call;
    search->is_resolved = true;
}

static void follow_calls(struct search *search, const struct module *module, mdMethodDef method)
{
    uint64_t key = method_key(module, method);
    if (search->may_inline_probed || idmap_get(&search->followed, key))
        return;
    struct il_method il = {0};
    search->may_inline_probed = rejit_table_probers_of(module, method).count ||
                                search->followed.count == MAX_METHODS_FOLLOWED ||
                                !idmap_put(&search->followed, key, true) ||
                                !method_il_read(module, method, &il);
    bool is_constrained = false;
    for (struct cursor c = cursor_over(il.code); !search->may_inline_probed && cursor_more(&c);) {
        struct il_instruction next = il_take(&il, &c);
        search->may_inline_probed = next.opcode == IL_CALLI;
        is_constrained |= next.opcode == IL_CONSTRAINED;
        if (!il_is_direct_call(next.opcode))
            continue;
        struct callee callee = callee_of(&module->metadata, il_operand(next));
        search->is_virtual_call = next.opcode == IL_CALLVIRT || is_constrained;
        search->is_resolved = is_constrained = false;
        type_index_resolve(&search->types, module, &callee, visit_callee, search);
        search->may_inline_probed |= !search->is_resolved;
    }
    buffer_free(&il.clauses);
}

static bool may_inline_probed(struct search *search, ModuleID id, mdMethodDef method)
{
    const struct module *module = modules_find(id);
    search->may_inline_probed = !module;
    if (module && !module->is_debug_build)
        follow_calls(search, module, method);
    idmap_free(&search->followed);
    return search->may_inline_probed;
}

static bool any_is_inlinable(const struct method_list *list)
{
    for (uint32_t i = 0; i < method_list_count(list); i++) {
        const struct module *module = modules_find(method_list_module(list, i));
        if (!module || inlinable(module, method_list_method(list, i), true))
            return true;
    }
    return list->modules.failed || list->methods.failed;
}

void revertible_list(struct method_list *list)
{
    struct method_list probed = {0};
    struct method_list unprobed = {0};
    rejit_table_list(&probed, &unprobed);
    bool must_search = method_list_count(&unprobed) && any_is_inlinable(&probed);
    uint64_t deadline = clock_ns(CLOCK_THREAD_CPUTIME_ID) + MAX_CPU_NS;
    struct search search = {0};
    for (uint32_t i = 0; i < method_list_count(&unprobed); i++) {
        if (must_search && clock_ns(CLOCK_THREAD_CPUTIME_ID) > deadline)
            break;
        if (!must_search || !may_inline_probed(&search, method_list_module(&unprobed, i),
                                               method_list_method(&unprobed, i)))
            method_list_add(list, method_list_module(&unprobed, i),
                            method_list_method(&unprobed, i));
    }
    type_index_free(&search.types);
    method_list_free(&probed);
    method_list_free(&unprobed);
}
