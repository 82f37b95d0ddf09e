/*
 * Converts stacks of addresses to nodes with names. If no event has named an address yet, we name
 * it at the end of the import.
 */
#include "cli/eventpipe/import/imported.h"

#include "cli/support/memory.h"
#include "shared/base/path.h"

struct module_ids {
    uint32_t module;
    uint32_t name;
};

/*
 * An event may refer to a module before the trace describes it, so we fill in its path and name
 * later.
 */
static struct module_ids find_module(struct imported *into, uint64_t id)
{
    uint64_t both = idmap_get(&into->modules, id);
    if (!both && id) {
        arrput(into->process.modules, ((struct recorded_module){.path = xstrdup("")}));
        arrput(into->process.events.names, xstrdup(""));
        both = idmap_pair((uint32_t)arrlenu(into->process.modules),
                          (uint32_t)arrlenu(into->process.events.names));
        must(idmap_put(&into->modules, id, both));
    }
    return (struct module_ids){(uint32_t)(both >> 32), (uint32_t)both};
}

uint32_t imported_assembly_name(struct imported *into, uint64_t module)
{
    return find_module(into, module).name;
}

void import_module(const struct import_context *context)
{
    struct imported *into = context->into;
    uint64_t id = payload_integer(context->payload, "ModuleID");
    /* The runtime may reuse the id of an unloaded module. */
    if (event_is(context->event, PROVIDER_RUNTIME, EVENT_MODULE_LOADED))
        idmap_remove(&into->modules, id);
    struct module_ids ids = find_module(into, id);
    if (!ids.module)
        return;
    char *path = xstrdup(payload_text(context->payload, "ModuleILPath"));
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    const char *file = path_base(path);
    const char *end =
        strcmp(path_extension(file), ".dll") == 0 ? path_extension(file) : strchr(file, 0);
    free(into->process.modules[ids.module - 1].path);
    free(into->process.events.names[ids.name - 1]);
    into->process.modules[ids.module - 1].path = path;
    into->process.events.names[ids.name - 1] = xformat("%.*s", (int)(end - file), file);
}

static struct recorded_code code_of(struct imported *into, struct code_name name)
{
    bool is_native = name.kind == CODE_LIBRARY;
    struct recorded_code code = {
        .kind = name.kind,
        .module = find_module(into, name.module).module,
        .name = xstrdup(is_native   ? name.library
                        : name.name ? name.name
                                    : ""),
    };
    if (is_native && name.name)
        arrput(code.symbols, ((struct recorded_symbol){0, 1, xstrdup(name.name)}));
    return code;
}

static uint32_t add_code(struct imported *into, struct recorded_code code)
{
    arrput(into->process.code, code);
    return (uint32_t)arrlenu(into->process.code);
}

/* All compiled bodies of a method share one entry. */
static uint32_t named_code(struct imported *into, struct code_name name)
{
    char *key = xformat("%d %u %s",
                        name.kind == CODE_DYNAMIC || name.kind == CODE_TRUNCATED ? name.kind : 0,
                        find_module(into, name.module).module, name.name);
    if (!into->code)
        sh_new_arena(into->code);
    uint32_t id = shget(into->code, key);
    if (!id) {
        id = add_code(into, code_of(into, name));
        shput(into->code, key, id);
    }
    free(key);
    return id;
}

static uint32_t code_at(struct imported *into, uint64_t address)
{
    struct code_name name =
        code_names_find(&into->shared->code_names, into->process.pid, address, false);
    if (name.kind != CODE_UNKNOWN)
        return named_code(into, name);
    address += !address;
    uint32_t id = (uint32_t)idmap_get(&into->unnamed_code, address);
    if (!id) {
        id = add_code(into, (struct recorded_code){0});
        must(idmap_put(&into->unnamed_code, address, id));
    }
    return id;
}

static uint32_t child_of(struct imported *into, uint32_t parent, uint32_t code)
{
    uint32_t node = (uint32_t)idmap_get(&into->children, idmap_pair(parent, code));
    if (!node) {
        arrput(into->process.nodes, ((struct recorded_node){.parent = parent, .code = code}));
        node = (uint32_t)arrlenu(into->process.nodes);
        must(idmap_put(&into->children, idmap_pair(parent, code), node));
    }
    return node;
}

uint32_t imported_node(const struct import_context *context)
{
    struct imported *into = context->into;
    const struct event_stack *stack = context->event->stack;
    if (into->unloads_seen != into->shared->code_names.unloads)
        idmap_free(&into->stack_nodes);
    into->unloads_seen = into->shared->code_names.unloads;
    uint32_t node = (uint32_t)idmap_get(&into->stack_nodes, (uintptr_t)stack);
    if (node || !stack)
        return node;
    if (stack->is_cut)
        node = child_of(into, 0, named_code(into, (struct code_name){CODE_TRUNCATED, "", "", 0}));
    for (size_t i = stack->depth; i-- > 0;)
        node = child_of(into, node, code_at(into, stack_address(stack, i)));
    must(idmap_put(&into->stack_nodes, (uintptr_t)stack, node));
    return node;
}

struct span imported_frame(const struct imported *into, uint32_t node)
{
    const struct recorded_process *process = &into->process;
    const char *name = node ? process->code[process->nodes[node - 1].code - 1].name : NULL;
    return span_of_string(name ? name : "");
}

bool stacks_finish(struct imported *into)
{
    bool has_unknown = false;
    for (size_t i = 0; i < into->unnamed_code.capacity; i++) {
        struct idmap_slot slot = into->unnamed_code.slots[i];
        if (!slot.key)
            continue;
        struct code_name name =
            code_names_find(&into->shared->code_names, into->process.pid, slot.key, true);
        into->process.code[slot.value - 1] = code_of(into, name);
        has_unknown |= name.kind == CODE_UNKNOWN;
    }
    return has_unknown && !into->shared->code_names.mappings;
}
