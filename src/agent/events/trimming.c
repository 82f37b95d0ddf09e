#include "agent/events/trimming.h"

#include "agent/naming/instance.h"
#include "agent/naming/method.h"
#include "agent/symbols/runtime_code.h"
#include "agent/unwind/code_map.h"
#include "shared/base/idmap.h"

enum { INNERMOST_FRAMES = 4 };

static enum method_role role_of(FunctionID function)
{
    /* Since .NET 9 exceptions are dispatched, and some events raised, by managed code. */
    static const char *const runtime_helpers[][2] = {
        {"System.Runtime", "EH"},
        {"System.Runtime", "StackFrameIterator"},
        {"System.Runtime.ExceptionServices", "InternalCalls"},
        {"System.Diagnostics.Tracing", "NativeRuntimeEventSource"},
    };
    struct metadata_type owner;
    if (!method_owner(function, &owner))
        return ROLE_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(runtime_helpers); i++) {
        if (metadata_type_is(owner, runtime_helpers[i][0], runtime_helpers[i][1]))
            return ROLE_RUNTIME_HELPER;
    }
    return metadata_type_is(owner, "System.Threading", "Lock") ? ROLE_LOCK : ROLE_APPLICATION;
}

static struct cached_method *entry_for(struct frame frame, struct method_cache *cache)
{
    const struct managed_code *code = (const struct managed_code *)frame.code;
    uintptr_t address = frame.code->start + frame.offset;
    struct cached_method *entry = &cache->entries[hash_u64(address) % COUNT_OF(cache->entries)];
    if (entry->address != address || entry->load_time != code->load_time) {
        *entry = (struct cached_method){
            .address = address, .load_time = code->load_time, .function = code->function_id};
        if (entry->function ||
            SUCCEEDED(CLR(GetFunctionFromIP, (const uint8_t *)address, &entry->function)))
            entry->role = role_of(entry->function);
    }
    return entry;
}

static struct cached_method look_up(struct frame frame, struct method_cache *cache)
{
    if (frame.code->kind == CODE_DYNAMIC)
        return (struct cached_method){.role = ROLE_APPLICATION};
    return *entry_for(frame, cache);
}

/* This uses the same namespaces as a report does when it picks the method to show. */
static bool is_frameworks(FunctionID function)
{
    enum { MAX_NESTING = 16 };
    static const char *const roots[] = {"System", "Microsoft", "Internal", "Interop"};
    struct instance method;
    ClassID unused;
    if (!function || !instance_of_method(function, &method, &unused))
        return true;
    const struct metadata *metadata = &method.module->metadata;
    struct metadata_type type =
        metadata_type(metadata, metadata_method_owner(metadata, method.token));
    for (int level = 0; type.enclosing && level < MAX_NESTING; level++)
        type = metadata_type(metadata, type.enclosing);
    struct span name = type.namespace.size ? type.namespace : type.name;
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        size_t size = strlen(roots[i]);
        if (span_starts_with(name, roots[i]) && (name.size == size || name.data[size] == '.'))
            return true;
    }
    return false;
}

uint32_t count_to_application(const struct frame *frames, uint32_t depth,
                              struct method_cache *cache)
{
    for (uint32_t i = 0; i < depth; i++) {
        if (frames[i].code->kind != CODE_JIT && frames[i].code->kind != CODE_READY_TO_RUN)
            continue;
        struct cached_method *method = entry_for(frames[i], cache);
        if (method->author == AUTHOR_NOT_ASKED)
            method->author = is_frameworks(method->function) ? AUTHOR_FRAMEWORK : AUTHOR_OTHER;
        if (method->author == AUTHOR_OTHER)
            return i + 1;
    }
    /* If all frames are the framework's, a report shows the innermost method. */
    return depth < INNERMOST_FRAMES ? depth : INNERMOST_FRAMES;
}

static bool is_glue(struct frame frame)
{
    const struct managed_code *code = (const struct managed_code *)frame.code;
    return frame.code->kind == CODE_LIBRARY ||
           (frame.code->kind == CODE_DYNAMIC &&
            span_starts_with(buffer_span(&code->description->name), "IL_STUB_"));
}

static uint32_t skip_agent(const struct frame *frames, uint32_t depth)
{
    uint32_t leaf = 0;
    while (leaf + 1 < depth && frames[leaf].code == frames->code)
        leaf++;
    return leaf;
}

/* Returns the first frame that is the application's, or else the first that is not the agent's. */
static uint32_t find_leaf(const struct frame *frames, uint32_t depth, struct method_cache *cache,
                          bool *raised_by_runtime)
{
    uint32_t leaf = 0;
    *raised_by_runtime = true;
    for (uint32_t i = 0; i < depth; i++) {
        if (is_glue(frames[i])) {
            leaf += leaf == i;
            continue;
        }
        enum method_role role =
            code_is_managed(frames[i].code) ? look_up(frames[i], cache).role : ROLE_UNKNOWN;
        *raised_by_runtime &= role == ROLE_APPLICATION;
        if (role == ROLE_RUNTIME_HELPER)
            leaf = i + 1;
        else if (code_is_managed(frames[i].code))
            return leaf;
    }
    *raised_by_runtime = false;
    return leaf < depth ? leaf : skip_agent(frames, depth);
}

/*
 * During an exception, the runtime calls a handler block on top of the code that threw, but with
 * the frame pointer of the block's method. For such a block this returns the index of that method's
 * frame. For any other frame it returns the caller's.
 */
static uint32_t find_caller(const struct frame *frames, const struct frame_place *places,
                            uint32_t depth, uint32_t callee)
{
    uint32_t caller = callee + 1;
    if (caller + 1 >= depth || !code_is_managed(frames[callee].code) ||
        frames[caller].code->kind != CODE_LIBRARY)
        return caller;
    uintptr_t fp = places[callee].fp;
    for (uint32_t i = caller; i + 1 < depth && places[i].sp <= fp; i++) {
        if (fp < places[i + 1].sp)
            return frames[i].code == frames[callee].code && places[i].fp == fp ? i : caller;
    }
    return caller;
}

static struct cached_method find_outermost(const struct frame *frames, uint32_t depth,
                                           struct method_cache *cache)
{
    const struct frame *last = NULL;
    for (const struct frame *frame = frames; frame < frames + depth; frame++) {
        enum code_kind kind = frame->code->kind;
        if (kind == CODE_LIBRARY && !code_is_runtime(frame->code))
            return last ? look_up(*last, cache) : (struct cached_method){0};
        if (kind == CODE_JIT || kind == CODE_READY_TO_RUN)
            last = frame;
    }
    return (struct cached_method){0};
}

static struct call_site site_of(struct frame_place place)
{
    return (struct call_site){place.sp - sizeof(uintptr_t), place.pc};
}

uint32_t trim_stack(struct frame *frames, const struct frame_place *places, uint32_t depth,
                    struct method_cache *cache, struct resumptions *resumptions,
                    struct own_stack *stack)
{
    uint32_t leaf = cache ? find_leaf(frames, depth, cache, &stack->raised_by_runtime)
                          : skip_agent(frames, depth);
    stack->site = site_of(places[leaf]);
    stack->caller_site = site_of(places[leaf + 1 < depth ? leaf + 1 : leaf]);
    uint32_t kept = 0;
    uint32_t passed = 0;
    for (uint32_t i = leaf, caller; i < depth; i = caller) {
        while (passed < resumptions->count && resumptions->frame_counts[passed] <= i)
            resumptions->frame_counts[passed++] = (uint16_t)kept;
        caller = find_caller(frames, places, depth, i);
        if (caller != i + 1 && !stack->block_depth)
            stack->block_depth = places[i + 1].sp;
        frames[kept++] = frames[i];
    }
    while (passed < resumptions->count)
        resumptions->frame_counts[passed++] = (uint16_t)kept;
    struct cached_method outermost =
        cache ? find_outermost(frames, kept, cache) : (struct cached_method){0};
    stack->outermost = outermost.function;
    stack->outermost_address = outermost.address;
    return kept;
}
