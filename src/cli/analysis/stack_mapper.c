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

static struct frame_identity managed_identity(const struct stack_mapper *mapper,
                                              const struct recorded_code *code, uint32_t offset)
{
    const struct recorded_process *process = mapper->process;
    bool is_stub =
        code->kind == CODE_DYNAMIC && span_starts_with(span_of_string(code->name), "IL_STUB_");
    struct frame_identity identity = {
        .kind = is_stub ? FRAME_STUB : FRAME_MANAGED,
        .name = code->name,
        .module = code->module ? path_base(process->modules[code->module - 1].path) : "",
    };
    const struct recorded_line *line =
        mapper->selection->by_line ? code_line_at(code, offset) : NULL;
    if (line) {
        identity.file = process->documents[line->document - 1];
        identity.line = line->number;
    }
    return identity;
}

static uint32_t name_frame(const struct stack_mapper *mapper, struct recorded_node node)
{
    const struct recorded_code *code = &mapper->process->code[node.code - 1];
    struct frame_identity identity = {.kind = FRAME_MARKER, .name = "[unknown]", .module = ""};
    switch (code->kind) {
    case CODE_LIBRARY:
        return native_frame(mapper->profile, code, node.offset);
    case CODE_JIT:
    case CODE_READY_TO_RUN:
    case CODE_DYNAMIC:
        identity = managed_identity(mapper, code, node.offset);
        break;
    case CODE_TRUNCATED:
        identity.name = "[truncated]";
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
    if (frame->kind == FRAME_MARKER)
        traits |= strcmp(frame->name, "[truncated]") == 0 ? STACK_TRUNCATED : STACK_UNKNOWN;
    return (uint8_t)traits;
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
        .traits = xcalloc(count + 1, sizeof(*mapper->traits)),
        .placed = xcalloc(count + 1, sizeof(*mapper->placed)),
    };
    /* Many nodes share an address, and many addresses a frame. Each is kept with its traits. */
    struct idmap named = {0};
    struct idmap matched = {0};
    for (size_t id = 1; id <= count; id++) {
        struct recorded_node node = process->nodes[id - 1];
        uint64_t key = idmap_pair(node.code, node.offset);
        uint64_t known = idmap_get(&named, key);
        if (!known) {
            uint32_t frame = name_frame(mapper, node);
            known = idmap_get(&matched, frame + 1);
            if (!known)
                known = idmap_pair(frame + 1, traits_of(selection, &profile->frames[frame].is));
            must(idmap_put(&named, key, known) && idmap_put(&matched, frame + 1, known));
        }
        mapper->frames[id] = (uint32_t)(known >> 32) - 1;
        mapper->traits[id] = mapper->traits[node.parent] | (uint8_t)known;
    }
    idmap_free(&named);
    idmap_free(&matched);
}

void stack_mapper_free(struct stack_mapper *mapper)
{
    free(mapper->frames);
    free(mapper->traits);
    free(mapper->placed);
    idmap_free(&mapper->placed_elsewhere);
    arrfree(mapper->path);
}

static uint32_t place_frame(struct profile *profile, uint32_t parent, uint32_t frame)
{
    /* A stub shows only while it runs itself, so that a native function sits under its caller. */
    if (parent != PROFILE_ROOT && profile_frame_of(profile, parent)->is.kind == FRAME_STUB)
        parent = profile->nodes[parent].parent;
    /* A run of nameless functions in one library says no more than one. */
    if (parent != PROFILE_ROOT && profile->nodes[parent].frame == frame &&
        profile->frames[frame].is.kind == FRAME_LIBRARY)
        return parent;
    return profile_child(profile, parent, frame);
}

uint32_t stack_mapper_place(struct stack_mapper *mapper, uint32_t root, uint32_t recorded_node)
{
    uint32_t node = PROFILE_ROOT;
    for (uint32_t id = recorded_node; id; id = mapper->process->nodes[id - 1].parent) {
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
        node = place_frame(mapper->profile, node, mapper->frames[id]);
        if (root == PROFILE_ROOT)
            mapper->placed[id] = node;
        else
            must(idmap_put(&mapper->placed_elsewhere, idmap_pair(root, id), node));
    }
    return node;
}
