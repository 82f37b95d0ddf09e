#include "agent/probes/inline_search.h"

#include "agent/core/unload_guard.h"
#include "agent/naming/inlinable.h"
#include "agent/naming/method_il.h"
#include "agent/probes/loops.h"
#include "agent/probes/native_calls.h"
#include "shared/image/members.h"

struct pending {
    const struct module *module;
    mdMethodDef method;
};

/* The evidence that the search needs before it takes a virtual call for inlined. */
enum evidence {
    TYPE_IS_GUARDED = 1,
    GUARDED_OR_GENERIC, /* a guard does not reveal which generic type it tests for */
    NO_EVIDENCE,        /* the JIT needs no guard for an object in a read-only static */
};

struct walk {
    struct inline_search *search;
    const struct compiled_method *precompiled; /* the root, if it is ReadyToRun */
    bool has_profile;
    bool guesses_targets; /* of virtual calls and delegates, from that profile */
    struct native_calls native;
    struct idmap seen;
    struct buffer pending;
    struct idmap virtual_names; /* to the weakest `enum evidence` that is enough */
    bool calls_delegate;

    uint64_t sites; /* these three describe the call that is being examined */
    bool is_virtual;
    enum evidence evidence;
};

/* Returns false if its type is not loaded. The id is zero for a generic method, which has many. */
static bool find_id(const struct module *module, mdMethodDef method, FunctionID *id)
{
    HRESULT status = CLR(GetFunctionFromToken, module->id, method, id);
    *id = SUCCEEDED(status) ? *id : 0;
    return status != CORPROF_E_DATAINCOMPLETE;
}

static void take(struct walk *walk, const struct module *module, mdMethodDef method)
{
    uint64_t key = method_key(module, method);
    if (idmap_get(&walk->seen, key) || !idmap_put(&walk->seen, key, true) ||
        !inlinable(module, method, walk->has_profile))
        return;
    walk->search->found(walk->search->context, module, method);
    buffer_add(&walk->pending, &(struct pending){module, method}, sizeof(struct pending));
}

/* An explicit implementation has its interface's name in front. */
static uint64_t name_key(const struct metadata *metadata, mdMethodDef method)
{
    struct span name = metadata_method_name(metadata, method);
    const uint8_t *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
    name = dot ? span_from(name, (size_t)(dot + 1 - name.data)) : name;
    struct method_signature signature = {0};
    signature_read(metadata_signature(metadata, method), &signature);
    return hash_bytes(signature.parameter_count, name.data, name.size) | 1;
}

static bool is_called(const struct walk *walk, const struct module *module, mdMethodDef method)
{
    return idmap_get(&walk->native.called, method_key(module, method)) >= walk->sites;
}

static void consider(void *context, const struct module *module, mdMethodDef method)
{
    struct walk *walk = context;
    const struct metadata *metadata = &module->metadata;
    walk->calls_delegate |= span_is(metadata_method_name(metadata, method), "Invoke") &&
                            !metadata_method(metadata, method).address;
    if (walk->is_virtual && inlinable_is_overridable(metadata, method)) {
        uint64_t name = name_key(metadata, method);
        if (idmap_get(&walk->virtual_names, name) < walk->evidence)
            idmap_put(&walk->virtual_names, name, walk->evidence);
        return;
    }
    FunctionID id;
    if (walk->precompiled ? inlinable_is_in_image(walk->precompiled->module,
                                                  walk->precompiled->method, module, method)
                          : find_id(module, method, &id) && !is_called(walk, module, method))
        take(walk, module, method);
}

/* All instantiations of a generic method share a key, as they do in `struct native_calls`. */
static uint64_t site_key(const struct callee *callee)
{
    uint64_t key = hash_bytes(0, callee->type.name.data, callee->type.name.size);
    key = hash_bytes(key, callee->name.data, callee->name.size);
    return hash_bytes(key, callee->signature.data, callee->signature.size) | 1;
}

static bool may_be_read_only(const struct metadata *metadata, uint32_t field)
{
    enum { INIT_ONLY = 0x20 };
    return field >> 24 != TABLE_FIELD ||
           metadata_cell(metadata, TABLE_FIELD, token_row(field), 0) & INIT_ONLY;
}

/* `root` is NULL for a method that was itself inlined. */
static void follow_calls(struct walk *walk, struct pending caller,
                         const struct compiled_method *root)
{
    const struct metadata *metadata = &caller.module->metadata;
    struct il_method il = {0};
    struct idmap sites = {0};
    struct buffer loops = {0};
    if (method_il_read(caller.module, caller.method, &il) && root && root->only_loops)
        loops_ahead(&il, root->il_offset, &loops);
    for (struct cursor c = cursor_over(il.code); cursor_more(&c);) {
        struct il_instruction next = il_take(&il, &c);
        if (!il_is_direct_call(next.opcode))
            continue;
        struct callee callee = callee_of(metadata, il_operand(next));
        idmap_put(&sites, site_key(&callee), idmap_get(&sites, site_key(&callee)) + 1);
    }
    bool has_static = false; /* the IL loaded a read-only static since the last virtual call */
    for (struct cursor c = cursor_over(il.code); cursor_more(&c);) {
        struct il_instruction next = il_take(&il, &c);
        has_static |= next.opcode == IL_LDSFLD && may_be_read_only(metadata, il_operand(next));
        walk->is_virtual = next.opcode == IL_CALLVIRT;
        bool is_of_static = has_static;
        has_static &= !walk->is_virtual;
        if (!il_is_direct_call(next.opcode) ||
            (root && root->only_loops && !loops_hold(&loops, next.offset)))
            continue;
        struct callee callee = callee_of(metadata, il_operand(next));
        walk->sites = idmap_get(&sites, site_key(&callee));
        /* So many types implement the framework's interfaces that a name proves nothing. */
        walk->evidence = span_starts_with(callee.type.namespace, "System") ? TYPE_IS_GUARDED
                         : is_of_static                                    ? NO_EVIDENCE
                                                                           : GUARDED_OR_GENERIC;
        type_index_resolve(&walk->search->types, caller.module, &callee, consider, walk);
    }
    buffer_free(&loops);
    idmap_free(&sites);
    buffer_free(&il.clauses);
}

static bool is_evident(const struct walk *walk, const struct module *module, mdMethodDef method,
                       enum evidence needed)
{
    FunctionID id;
    ClassID type = 0;
    if (!find_id(module, method, &id) || is_called(walk, module, method))
        return false;
    if (id)
        CLR(GetFunctionInfo, id, &type, NULL, NULL);
    return needed == NO_EVIDENCE || (needed == GUARDED_OR_GENERIC && !type) ||
           idmap_get(&walk->native.types, type) ||
           idmap_get(&walk->native.methods, method_key(module, method));
}

static bool take_overrides(void *module_as_value, void *context)
{
    const struct module *module = module_as_value;
    const struct metadata *metadata = &module->metadata;
    struct walk *walk = context;
    walk->sites = 1;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_METHOD_DEF].count; row++) {
        mdMethodDef method = TABLE_METHOD_DEF << 24 | row;
        uint64_t needed = inlinable_is_virtual(metadata, method)
                              ? idmap_get(&walk->virtual_names, name_key(metadata, method))
                              : 0;
        if (needed && is_evident(walk, module, method, (enum evidence)needed))
            take(walk, module, method);
    }
    return false;
}

static void take_guessed_targets(struct walk *walk)
{
    const struct idmap *methods = &walk->native.methods;
    for (size_t i = 0; walk->calls_delegate && i < methods->capacity; i++) {
        if (methods->slots[i].key)
            take(walk, idmap_get_pointer(methods, methods->slots[i].key),
                 (mdMethodDef)methods->slots[i].key);
    }
    if (walk->virtual_names.count)
        idmap_sweep(&walk->search->modules, take_overrides, walk);
}

static void finish(struct walk *walk)
{
    do {
        while (walk->pending.size >= sizeof(struct pending)) {
            struct pending next;
            memcpy(&next, walk->pending.data + walk->pending.size - sizeof(next), sizeof(next));
            buffer_truncate(&walk->pending, walk->pending.size - sizeof(next));
            follow_calls(walk, next, NULL);
        }
        if (walk->guesses_targets)
            take_guessed_targets(walk);
    } while (walk->pending.size);
    native_calls_free(&walk->native);
    idmap_free(&walk->seen);
    idmap_free(&walk->virtual_names);
    buffer_free(&walk->pending);
}

void inline_search_method(struct inline_search *search, const struct compiled_method *root)
{
    const struct module *module = root->module;
    struct walk walk = {.search = search, .precompiled = root->start ? NULL : root};
    /* Collectible code is compiled once, without a profile. */
    walk.has_profile = root->start && !module->collectible;
    /* The core library's loops call all kinds of object and soon end, so guesses would be wrong. */
    walk.guesses_targets = walk.has_profile && module != modules_core_library();
    native_calls_find(&walk.native, root->start, root->size);
    if (!walk.native.is_lowest_tier && !module->is_debug_build)
        follow_calls(&walk, (struct pending){module, root->method}, root);
    finish(&walk);
}

static uint64_t count_mentions(struct span callees, FunctionID id)
{
    uint64_t mentions = 0;
    for (struct cursor c = cursor_over(callees); cursor_more(&c);)
        mentions += cursor_u64(&c) == id;
    return mentions;
}

bool inline_search_dynamic(struct inline_search *search, const struct dynamic_method *root)
{
    if (!unload_guard_enter(UNLOAD_MODULE, root->time))
        return false;
    struct walk walk = {.search = search, .is_virtual = true};
    native_calls_find(&walk.native, root->start, root->size);
    for (struct cursor c = cursor_over(root->callees); cursor_more(&c);) {
        FunctionID id = cursor_u64(&c);
        ModuleID module_id;
        mdMethodDef method;
        walk.sites = count_mentions(root->callees, id);
        const struct module *module = SUCCEEDED(CLR(GetFunctionInfo, id, NULL, &module_id, &method))
                                          ? modules_find(module_id)
                                          : NULL;
        if (module && !module->unloading)
            consider(&walk, module, method);
    }
    finish(&walk);
    unload_guard_leave();
    return true;
}

void inline_search_free(struct inline_search *search)
{
    idmap_free(&search->modules);
    type_index_free(&search->types);
}
