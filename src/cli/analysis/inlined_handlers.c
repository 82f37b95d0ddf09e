#include "cli/analysis/inlined_handlers.h"

#include "cli/support/memory.h"
#include "shared/naming/spelling.h"

/* A handler may call these too. Such a call then stays the invoker's, whose frame covers both. */
static bool binds_or_writes(const char *callee)
{
    static const char *const starts[] = {
        "Microsoft.AspNetCore.",
        "Microsoft.Extensions.DependencyInjection.",
        "Microsoft.Extensions.Internal.",
        "Microsoft.Extensions.Primitives.",
        "System.Text.Json.",
    };
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (span_starts_with(span_of_string(callee), starts[i]))
            return true;
    }
    return span_ends_with(span_of_string(callee), ".TryParse");
}

static void list_invokers(struct inlined_handlers *found, const struct recorded_process *process)
{
    for (uint32_t id = 1; id <= arrlenu(process->code); id++) {
        const struct recorded_code *code = &process->code[id - 1];
        if (code->kind != CODE_DYNAMIC || !span_ends_with(span_of_string(code->name), "." INVOKER))
            continue;
        int length = (int)(strlen(code->name) - strlen("." INVOKER));
        must(idmap_put_pointer(&found->names, id, xformat("%.*s", length, code->name)));
    }
}

/* The JIT may inline the start of an async method, and these frames then lead to its body. */
static bool is_builder(const char *name)
{
    return span_starts_with(span_of_string(name), "System.Runtime.CompilerServices.");
}

/* Where a node is on its thread's own stack. */
struct place {
    uint32_t invoker; /* the nearest node of an invoker at or above it, or zero */
    bool is_near;     /* it is that node, or only a builder's frames lead to it from there */
};

void inlined_handlers_find(struct inlined_handlers *found, const struct recorded_process *process)
{
    *found = (struct inlined_handlers){0};
    list_invokers(found, process);
    if (!found->names.count)
        return;
    struct place *places = xcalloc(arrlenu(process->nodes) + 1, sizeof(*places));
    for (uint32_t id = 1; id <= arrlenu(process->nodes); id++) {
        struct recorded_node node = process->nodes[id - 1];
        const struct recorded_code *code = &process->code[node.code - 1];
        struct place above = places[code->kind == CODE_ASYNC_BEGIN ? 0 : node.parent];
        places[id] = idmap_get(&found->names, node.code)
                         ? (struct place){id, true}
                         : (struct place){above.invoker, above.is_near && is_builder(code->name)};
        if (!above.invoker)
            continue;
        struct recorded_node call = process->nodes[above.invoker - 1];
        const char *handler = idmap_get_pointer(&found->names, call.code);
        if (handler && strcmp(code->name, handler) == 0)
            free(idmap_remove_pointer(&found->names, call.code));
        else if (above.is_near && binds_or_writes(code->name))
            must(idmap_put(&found->own_calls, idmap_pair(call.code, call.offset), true));
    }
    free(places);
}

void inlined_handlers_free(struct inlined_handlers *found)
{
    idmap_free_with_values(&found->names);
    idmap_free(&found->own_calls);
}

const char *inlined_handler_at(const struct inlined_handlers *found, struct recorded_node node)
{
    return idmap_get(&found->own_calls, idmap_pair(node.code, node.offset))
               ? NULL
               : idmap_get_pointer(&found->names, node.code);
}
