#include "cli/analysis/stack_mapper.h"

#include "cli/support/memory.h"
#include "shared/base/path.h"
#include "shared/naming/name_pattern.h"

static uint32_t native_frame(struct profile *profile, const struct recorded_code *code,
                             uint32_t offset)
{
    const char *file = path_base(code->name);
    const struct recorded_symbol *symbol = code_symbol_at(code, offset);
    if (symbol)
        return profile_frame(
            profile,
            (struct frame_identity){.kind = FRAME_NATIVE, .name = symbol->name, .module = file});
    char *name = xformat("[%s]", file);
    uint32_t frame = profile_frame(
        profile, (struct frame_identity){.kind = FRAME_LIBRARY, .name = name, .module = file});
    free(name);
    return frame;
}

static const char *module_name(const struct recorded_process *process, uint32_t module)
{
    return module ? path_base(process->modules[module - 1].path) : "";
}

static const char *tier_name(const struct recorded_code *code)
{
    static const char *const names[TIERS_END] = {[TIER_UNOPTIMISED] = "unoptimised",
                                                 [TIER_INSTRUMENTED] = "instrumented",
                                                 [TIER_PRECOMPILED] = "precompiled",
                                                 [TIER_OPTIMISED] = "optimised"};
    if (code->kind == CODE_AWAITING)
        return NULL;
    return code->kind == CODE_INLINED        ? "inlined"
           : code->kind == CODE_READY_TO_RUN ? names[TIER_PRECOMPILED]
           : code->tier                      ? names[code->tier]
                                             : "tier unknown";
}

static struct frame_identity managed_identity(const struct stack_mapper *mapper,
                                              const struct recorded_code *code, uint32_t offset)
{
    const struct recorded_process *process = mapper->process;
    struct frame_identity identity = {
        .kind = recorded_code_is_il_stub(code) ? FRAME_STUB : FRAME_MANAGED,
        .name = code->name,
        .module = module_name(process, code->module),
        .tier = mapper->selection->by_tier ? tier_name(code) : NULL,
        .author = author_of(process, code, mapper->selection),
        .is_inlined = code->kind == CODE_INLINED,
    };
    const struct recorded_line *line =
        mapper->selection->by_line ? code_line_at(code, offset) : NULL;
    if (line) {
        identity.file = process->documents[line->document - 1];
        identity.line = line->number;
    }
    return identity;
}

static uint32_t handler_frame(const struct stack_mapper *mapper,
                              const struct recorded_code *invoker, const char *name)
{
    struct recorded_code handler = {
        .kind = CODE_INLINED, .module = invoker->module, .name = (char *)name};
    return profile_frame(mapper->profile, managed_identity(mapper, &handler, 0));
}

static uint32_t frame_of(const struct stack_mapper *mapper, struct recorded_node node)
{
    const struct recorded_code *code = &mapper->process->code[node.code - 1];
    struct frame_identity identity = {.kind = FRAME_MARKER, .name = "[unknown]", .module = ""};
    switch (code->kind) {
    case CODE_LIBRARY:
        return native_frame(mapper->profile, code, node.offset);
    case CODE_JIT:
    case CODE_READY_TO_RUN:
    case CODE_DYNAMIC:
    case CODE_INLINED:
    case CODE_AWAITING:
        identity = managed_identity(mapper, code, node.offset);
        break;
    case CODE_TRUNCATED:
        identity.name = "[truncated]";
        break;
    case CODE_CALLER_UNKNOWN:
        identity.name = CALLER_UNKNOWN;
        break;
    case CODE_RUNTIME_WORK:
        identity.kind = FRAME_RUNTIME;
        identity.name = runtime_work_name(node.offset);
        break;
    case CODE_STUB:
        identity.kind = FRAME_STUB;
        identity.name = "[stub]";
        break;
    default:
        break;
    }
    return profile_frame(mapper->profile, identity);
}

static bool any_matches(const char **patterns, const char *name, enum name_kind kind)
{
    for (size_t i = 0; i < arrlenu(patterns); i++) {
        if (name_matches(patterns[i], name, kind))
            return true;
    }
    return false;
}

unsigned traits_of_name(const struct selection *selection, const char *name)
{
    enum name_kind kind = selection->is_of_probes ? NAME_AS_DECLARED : NAME_OF_INSTANCE;
    return (any_matches(selection->include, name, kind) ? STACK_INCLUDED : 0U) |
           (any_matches(selection->exclude, name, kind) ? STACK_EXCLUDED : 0U);
}

bool traits_pass(const struct selection *selection, unsigned traits)
{
    return !(traits & STACK_EXCLUDED) && ((traits & STACK_INCLUDED) || !selection->include);
}

static uint8_t traits_of(const struct selection *selection, const struct frame_identity *frame)
{
    unsigned traits = traits_of_name(selection, frame->name);
    if (frame->kind == FRAME_MARKER && strcmp(frame->name, CALLER_UNKNOWN) != 0)
        traits |= strcmp(frame->name, "[truncated]") == 0 ? STACK_TRUNCATED : STACK_UNKNOWN;
    return (uint8_t)traits;
}

/* Many addresses share a frame, so `matched` keeps each frame's traits, plus one. */
static uint8_t traits_of_frame(const struct stack_mapper *mapper, struct idmap *matched,
                               uint32_t frame)
{
    uint64_t known = idmap_get(matched, frame + 1);
    if (!known) {
        known = traits_of(mapper->selection, &mapper->profile->frames[frame].is) + 1U;
        must(idmap_put(matched, frame + 1, known));
    }
    return (uint8_t)(known - 1);
}

static void add_outer_frame(struct stack_mapper *mapper, uint32_t id, uint32_t frame)
{
    if (!mapper->outer_frames[id]) {
        mapper->outer_frames[id] = (uint32_t)arrlenu(mapper->frame_lists);
        arrput(mapper->frame_lists, 0);
    }
    arrput(mapper->frame_lists, frame);
    mapper->frame_lists[mapper->outer_frames[id]]++;
}

/* Finds the frames at a node's address, and returns their traits. */
static uint8_t expand(struct stack_mapper *mapper, struct idmap *matched, uint32_t id)
{
    struct recorded_node node = mapper->process->nodes[id - 1];
    const struct recorded_code *code = &mapper->process->code[node.code - 1];
    uint32_t frame = frame_of(mapper, node);
    uint8_t traits = traits_of_frame(mapper, matched, frame);
    if (code->kind == CODE_RUNTIME_WORK && node.offset == RUNTIME_WORK_INSTRUMENTATION) {
        uint32_t jit =
            frame_of(mapper, (struct recorded_node){.code = node.code, .offset = RUNTIME_WORK_JIT});
        add_outer_frame(mapper, id, jit);
        traits |= traits_of_frame(mapper, matched, jit);
    }
    const char *handler = inlined_handler_at(&mapper->handlers, node);
    if (handler) {
        add_outer_frame(mapper, id, frame);
        frame = handler_frame(mapper, code, handler);
        traits |= traits_of_frame(mapper, matched, frame);
    }
    mapper->frames[id] = frame;
    return traits;
}

static uint64_t call_key(struct recorded_node caller, uint32_t line, const char *callee)
{
    return hash_bytes(idmap_pair(caller.code, line), callee, strlen(callee)) | 1;
}

/* Notes what may be inlined at each line, but for the calls there that have frames of their own. */
static void add_inlinable_calls(const struct stack_mapper *mapper)
{
    const struct recorded_process *process = mapper->process;
    const struct profile_frame *frames = mapper->profile->frames;
    struct idmap seen = {0};
    for (uint32_t id = 1; id <= arrlenu(process->nodes); id++) {
        uint32_t parent = process->nodes[id - 1].parent;
        if (parent && process->code[process->nodes[parent - 1].code - 1].inlinable_calls)
            must(idmap_put(&seen,
                           call_key(process->nodes[parent - 1],
                                    frames[mapper->frames[parent]].is.line,
                                    frames[mapper->frames[id]].is.name),
                           true));
    }
    for (uint32_t id = 1; id <= arrlenu(process->nodes); id++) {
        struct recorded_node node = process->nodes[id - 1];
        const struct inlinable_call *calls = process->code[node.code - 1].inlinable_calls;
        for (size_t i = 0; i < arrlenu(calls); i++) {
            if (calls[i].line == frames[mapper->frames[id]].is.line &&
                !idmap_get(&seen, call_key(node, calls[i].line, calls[i].callee)))
                profile_may_include(mapper->profile, mapper->frames[id], calls[i].callee);
        }
    }
    idmap_free(&seen);
}

void stack_mapper_init(struct stack_mapper *mapper, const struct recorded_process *process,
                       const struct selection *selection, struct profile *profile)
{
    size_t count = arrlenu(process->nodes);
    *mapper = (struct stack_mapper){
        .process = process,
        .selection = selection,
        .profile = profile,
        .frames = xcalloc(count + 1, sizeof(*mapper->frames)),
        .outer_frames = xcalloc(count + 1, sizeof(*mapper->outer_frames)),
        .traits = xcalloc(count + 1, sizeof(*mapper->traits)),
        .placed = xcalloc(count + 1, sizeof(*mapper->placed)),
    };
    stack_links_init(&mapper->links, process, selection->is_physical);
    inlined_handlers_find(&mapper->handlers, process);
    uint8_t of_unknown_caller = (uint8_t)traits_of_name(selection, CALLER_UNKNOWN);
    /* Index zero is the empty list. */
    arrput(mapper->frame_lists, 0);
    /* Many nodes share an address, so this keeps the first node at each, and its own traits. */
    struct idmap expanded = {0};
    struct idmap matched = {0};
    for (uint32_t id = 1; id <= count; id++) {
        struct recorded_node node = process->nodes[id - 1];
        uint64_t address = idmap_pair(node.code, node.offset);
        uint64_t known = idmap_get(&expanded, address);
        if (!known) {
            known = idmap_pair(id, expand(mapper, &matched, id));
            must(idmap_put(&expanded, address, known));
        }
        mapper->frames[id] = mapper->frames[known >> 32];
        mapper->outer_frames[id] = mapper->outer_frames[known >> 32];
        uint32_t leaf = stack_links_leaf(&mapper->links, id);
        uint32_t above = leaf == id ? stack_links_caller(&mapper->links, id) : leaf;
        mapper->traits[id] =
            (above == NODE_CALLER_UNKNOWN ? of_unknown_caller : mapper->traits[above]) |
            (leaf == id ? (uint8_t)known : 0);
    }
    idmap_free(&expanded);
    idmap_free(&matched);
    if (selection->by_line)
        add_inlinable_calls(mapper);
}

void stack_mapper_free(struct stack_mapper *mapper)
{
    stack_links_free(&mapper->links);
    inlined_handlers_free(&mapper->handlers);
    free(mapper->frames);
    free(mapper->outer_frames);
    arrfree(mapper->frame_lists);
    free(mapper->traits);
    free(mapper->placed);
    idmap_free(&mapper->placed_elsewhere);
    arrfree(mapper->path);
}

static uint32_t place_frame(struct profile *profile, uint32_t parent, uint32_t frame)
{
    /* A stub is shown only as a leaf, so that a native function appears under its caller. */
    if (parent != PROFILE_ROOT && profile_frame_of(profile, parent)->is.kind == FRAME_STUB)
        parent = profile->nodes[parent].parent;
    /*
     * Several nameless functions in a row from one library tell no more than one frame does, and
     * they add nothing to a frame that says what the runtime was doing.
     */
    if (parent != PROFILE_ROOT && profile->frames[frame].is.kind == FRAME_LIBRARY &&
        (profile->nodes[parent].frame == frame ||
         profile_frame_of(profile, parent)->is.kind == FRAME_RUNTIME))
        return parent;
    return profile_child(profile, parent, frame);
}

uint32_t stack_mapper_place(struct stack_mapper *mapper, uint32_t root, uint32_t recorded_node)
{
    uint32_t node = PROFILE_ROOT;
    const struct stack_links *links = &mapper->links;
    for (uint32_t id = stack_links_leaf(links, recorded_node); id;
         id = stack_links_caller(links, id)) {
        if (id == NODE_CALLER_UNKNOWN) {
            struct frame_identity marker = {
                .kind = FRAME_MARKER, .name = CALLER_UNKNOWN, .module = ""};
            node = profile_child(mapper->profile, root, profile_frame(mapper->profile, marker));
            break;
        }
        node = root == PROFILE_ROOT
                   ? mapper->placed[id]
                   : (uint32_t)idmap_get(&mapper->placed_elsewhere, idmap_pair(root, id));
        if (node)
            break;
        arrput(mapper->path, id);
    }
    if (!node)
        node = root;
    while (arrlenu(mapper->path) > 0) {
        uint32_t id = arrpop(mapper->path);
        const uint32_t *outer = &mapper->frame_lists[mapper->outer_frames[id]];
        for (uint32_t i = 1; i <= outer[0]; i++)
            node = place_frame(mapper->profile, node, outer[i]);
        node = place_frame(mapper->profile, node, mapper->frames[id]);
        if (root == PROFILE_ROOT)
            mapper->placed[id] = node;
        else
            must(idmap_put(&mapper->placed_elsewhere, idmap_pair(root, id), node));
    }
    return node;
}
