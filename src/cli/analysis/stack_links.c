#include "cli/analysis/stack_links.h"

#include "cli/analysis/async_plumbing.h"
#include "cli/support/memory.h"

static const struct recorded_code *code_of(const struct recorded_process *process, uint32_t node)
{
    return &process->code[process->nodes[node - 1].code - 1];
}

static void link_physical(struct stack_links *links, const struct recorded_process *process)
{
    bool *is_awaiting = xcalloc(arrlenu(process->nodes) + 1, sizeof(*is_awaiting));
    for (uint32_t id = 1; id <= arrlenu(process->nodes); id++) {
        uint32_t parent = process->nodes[id - 1].parent;
        uint32_t kind = code_of(process, id)->kind;
        bool is_hidden = kind == CODE_ASYNC_BEGIN || is_awaiting[parent];
        is_awaiting[id] = is_hidden && kind != CODE_ASYNC_END;
        links->callers[id] = links->leaves[parent];
        links->leaves[id] = is_hidden ? links->leaves[parent] : id;
    }
    free(is_awaiting);
}

/* How far a stack has come, from its root down to some node. */
enum stage {
    STAGE_THREAD, /* the thread's start, and on a pool thread the loop that waits for work */
    STAGE_POOL,   /* the pool's own frames, while it looks for a work item or runs one */
    STAGE_WORK,
};

/*
 * The compiler splits an async method into a stub, which starts it, and a body. They have one name,
 * so we show only the body.
 */
static uint32_t pass_stubs(const struct stack_links *links, const struct recorded_process *process,
                           const struct recorded_code *body, uint32_t caller)
{
    while (caller && caller != NODE_CALLER_UNKNOWN && !code_of(process, caller)->is_state_machine &&
           strcmp(code_of(process, caller)->name, body->name) == 0)
        caller = links->callers[caller];
    return caller;
}

static uint32_t caller_of_work(const struct stack_links *links,
                               const struct recorded_process *process, uint32_t id, uint32_t caller)
{
    const struct recorded_code *code = code_of(process, id);
    if (!code->is_state_machine && !code->is_runtime_async)
        return caller;
    caller = pass_stubs(links, process, code, caller);
    bool is_unknown = caller == NODE_CALLER_UNKNOWN ||
                      (caller && code_of(process, caller)->kind == CODE_CALLER_UNKNOWN);
    return is_unknown && async_method_is_main(code->name) ? 0 : caller;
}

static void link_logical(struct stack_links *links, const struct recorded_process *process)
{
    uint8_t *stages = xcalloc(arrlenu(process->nodes) + 1, sizeof(*stages));
    uint8_t *parts = xcalloc(arrlenu(process->code) + 1, sizeof(*parts));
    for (size_t i = 0; i < arrlenu(process->code); i++)
        parts[i + 1] = (uint8_t)async_part_of(&process->code[i]);
    for (uint32_t id = 1; id <= arrlenu(process->nodes); id++) {
        struct recorded_node node = process->nodes[id - 1];
        enum async_part part = parts[node.code];
        enum stage stage = stages[node.parent];
        uint32_t caller = links->leaves[node.parent];
        uint32_t kind = process->code[node.code - 1].kind;
        if (kind == CODE_ASYNC_BEGIN) {
            stage = STAGE_WORK;
            caller = 0;
        } else if (stage == STAGE_THREAD && part == PART_POOL_DISPATCH) {
            stage = STAGE_POOL;
        } else if (stage == STAGE_POOL && part == PART_WORK) {
            stage = STAGE_WORK;
            caller = NODE_CALLER_UNKNOWN;
        }
        bool is_hidden = kind == CODE_ASYNC_BEGIN || kind == CODE_ASYNC_END ||
                         (part == PART_PLUMBING && stage != STAGE_POOL && caller);
        stages[id] = (uint8_t)stage;
        links->callers[id] = caller_of_work(links, process, id, caller);
        links->leaves[id] = is_hidden ? caller : id;
    }
    free(stages);
    free(parts);
}

static bool has_async_callers(const struct recorded_process *process)
{
    for (size_t i = 0; i < arrlenu(process->code); i++) {
        if (process->code[i].kind == CODE_ASYNC_BEGIN)
            return true;
    }
    return false;
}

void stack_links_init(struct stack_links *links, const struct recorded_process *process,
                      bool is_physical)
{
    *links = (struct stack_links){.nodes = process->nodes};
    /* Without the callers, hiding the plumbing would pass a task's completer off as its caller. */
    bool is_logical = !is_physical && (process->async_facts & ASYNC_HAS_CALLERS);
    if (!is_logical && !has_async_callers(process))
        return;
    links->leaves = xcalloc(arrlenu(process->nodes) + 1, sizeof(*links->leaves));
    links->callers = xcalloc(arrlenu(process->nodes) + 1, sizeof(*links->callers));
    (is_physical ? link_physical : link_logical)(links, process);
}

void stack_links_free(struct stack_links *links)
{
    free(links->leaves);
    free(links->callers);
}
