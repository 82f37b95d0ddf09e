#include "agent/symbols/definitions.h"

#include "agent/core/channel.h"
#include "agent/core/given_pdbs.h"
#include "agent/naming/method.h"
#include "agent/symbols/catch_up.h"
#include "agent/symbols/inlined_calls.h"
#include "agent/unwind/walk.h"
#include "shared/base/idmap.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_FUNCLETS = 4096, SEND_ABOVE = 256 << 10 };

static uint32_t last_code_id;
static uint32_t last_module_id;
static uint32_t last_name_id;

/* Maps a ReadyToRun function to its method's id and the index of the method's first function. */
static struct idmap precompiled;

/* Maps the FunctionID of an inlined method that is never unloaded to its id. */
static struct idmap inlined;

/* Maps a compiled method's id to its description's `as_callee`. */
static struct idmap callees;

/* `content` is what follows the id: a PDB, or encoded entries. */
static void write_attachment(enum record_kind kind, uint32_t id, struct span content)
{
    if (content.size == 0)
        return;
    size_t record = record_begin(&channel_definitions, kind);
    layout_encode(&record_schema_of(kind)->head, &(struct id_bytes_record){.id = id},
                  &channel_definitions);
    buffer_add_span(&channel_definitions, content);
    record_end(&channel_definitions, record);
    if (channel_definitions.size > SEND_ABOVE)
        channel_send();
}

static uint32_t define_module(struct module *module)
{
    if (!module || module->record_id)
        return module ? module->record_id : 0;
    const struct pe_debug_info *debug = &module->debug;
    module->record_id = ++last_module_id;
    record_write_fields(&channel_definitions, RECORD_MODULE,
                        &(struct module_record){
                            .id = module->record_id,
                            .path = buffer_span(&module->path),
                            .pdb_id = {debug->pdb_id, debug->portable ? PDB_ID_SIZE : 0},
                            .pdb_path = debug->pdb_path,
                            .flags = (module->is_debug_build ? MODULE_IS_DEBUG_BUILD : 0U) |
                                     (module->is_emitted ? MODULE_IS_EMITTED : 0U),
                        });
    write_attachment(RECORD_EMBEDDED_PDB, module->record_id, module_pdb_in_memory(module));
    return module->record_id;
}

static uint32_t write_code(const struct code *code, struct code_record details)
{
    details.id = ++last_code_id;
    details.kind = code->kind;
    details.address = code->start;
    details.size = code->size;
    record_write_fields(&channel_definitions, RECORD_CODE, &details);
    return last_code_id;
}

uint32_t definitions_add_name(enum code_kind kind, struct span name)
{
    return write_code(&(struct code){.kind = kind}, (struct code_record){.name = name});
}

static uint32_t define_marker(enum code_kind kind)
{
    struct code *code = &marker_code[kind];
    if (!code->record_id)
        code->record_id = write_code(code, (struct code_record){0});
    return code->record_id;
}

static uint32_t define_library(const struct library *library)
{
    /* The loader's name may be relative to a directory that only this process knows. */
    char resolved[PATH_MAX];
    const char *path = library->path;
    if (path[0] != '/' && library->segment_count && library_resolve_path(library, resolved))
        path = resolved;
    return write_code(&library->code,
                      (struct code_record){
                          .name = span_of_string(path),
                          .build_id = {library->build_id, library->loaded_build_id.size},
                      });
}

uint32_t definitions_add_method(const struct code *code, uint64_t load_time,
                                const struct method_description *description)
{
    if (!description || description->name.size == 0)
        return define_marker(CODE_UNKNOWN);
    enum driver_role driver = description->driver;
    uint32_t id =
        write_code(code, (struct code_record){
                             .load_time = load_time,
                             .name = buffer_span(&description->name),
                             .module = define_module(description->module),
                             .token = description->token,
                             .is_state_machine = async_role_is_machine(description->role),
                             .is_runtime_async = description->role == ASYNC_RUNTIME_METHOD,
                             .is_of_command = driver && driver != DRIVER_CONNECTION,
                             .is_of_connection = driver == DRIVER_CONNECTION,
                             .tier = description->tier,
                         });
    if (description->as_callee)
        idmap_put(&callees, id, description->as_callee);
    write_attachment(RECORD_IL_MAP, id, buffer_span(&description->il_map));
    write_attachment(RECORD_INLINABLE_CALLS, id, buffer_span(&description->inlinable_calls));
    return id;
}

static uint32_t define_and_free(const struct code *code, uint64_t load_time,
                                struct method_description *description)
{
    uint32_t id = definitions_add_method(code, load_time, description);
    method_description_free(description);
    return id;
}

static struct location locate_compiled(struct managed_code *entry, uint32_t offset)
{
    struct code *code = &entry->code;
    if (!code->record_id)
        code->record_id =
            entry->description
                ? definitions_add_method(code, entry->load_time, entry->description)
                : define_and_free(code, entry->load_time, body_describe(entry, false));
    bool in_funclet = entry->unwind.count > 1 && offset >= entry->unwind.functions[1].begin;
    return (struct location){code->record_id, offset, in_funclet, entry->inlining};
}

/* The runtime gives a range only for a method's first function, and not for its funclets. */
static bool starts_method(uintptr_t address, COR_PRF_CODE_INFO *range)
{
    uint32_t count;
    return SUCCEEDED(CLR(GetCodeInfo4, address, 1, &count, range)) &&
           range->start_address == address;
}

static uint64_t define_precompiled(const struct managed_code *image,
                                   const struct runtime_function *function)
{
    const struct runtime_function *first = image->unwind.functions;
    COR_PRF_CODE_INFO range;
    FunctionID function_id;
    if (FAILED(CLR(GetFunctionFromIP3, (const uint8_t *)(image->code.start + function->begin),
                   &function_id, NULL)))
        return 0;
    for (int steps = 0; !starts_method(image->code.start + function->begin, &range); function--) {
        if (function == first || ++steps > MAX_FUNCLETS)
            return 0;
    }
    uint64_t method = idmap_get(&precompiled, (uintptr_t)function);
    if (!method) {
        struct code code = {
            .kind = CODE_READY_TO_RUN, .start = range.start_address, .size = range.size};
        /* Since .NET 11, an image also has the stubs that resume its async methods. */
        BOOL is_stub = FALSE;
        CLR(IsFunctionDynamic, function_id, &is_stub);
        method = idmap_pair(
            is_stub ? define_marker(CODE_STUB)
                    : define_and_free(&code, image->load_time,
                                      body_describe_precompiled(function_id, code.start)),
            (uint32_t)(function - first));
        idmap_put(&precompiled, (uintptr_t)function, method);
    }
    return method;
}

static struct location locate_precompiled(const struct managed_code *image, uint32_t offset)
{
    /* A call can be the last thing in a function's range, so `offset` always lies within it. */
    const struct runtime_function *function = unwind_table_find(&image->unwind, offset);
    uint64_t method = idmap_get(&precompiled, (uintptr_t)function);
    if (function && !method) {
        method = define_precompiled(image, function);
        if (method)
            idmap_put(&precompiled, (uintptr_t)function, method);
    }
    if (!method)
        return (struct location){.code = define_marker(CODE_UNKNOWN)};
    const struct runtime_function *body = &image->unwind.functions[(uint32_t)method];
    return (struct location){(uint32_t)(method >> 32), offset - body->begin, function != body,
                             NULL};
}

static struct location locate_marker(struct frame frame, uint64_t time)
{
    struct managed_code *entry = catch_up_on_address(frame.offset, time);
    if (entry)
        return locate_compiled(entry, (uint32_t)(frame.offset - entry->code.start));
    return (struct location){.code = define_marker(frame.code->kind)};
}

struct location definitions_locate(struct frame frame, uint64_t time)
{
    struct code *code = frame.code;
    uint32_t offset = (uint32_t)frame.offset;
    switch (code->kind) {
    case CODE_JIT:
    case CODE_DYNAMIC:
        return locate_compiled((struct managed_code *)code, offset);
    case CODE_READY_TO_RUN:
        return locate_precompiled((struct managed_code *)code, offset);
    case CODE_LIBRARY:
        if (!code->record_id)
            code->record_id = define_library((struct library *)code);
        return (struct location){.code = code->record_id, .offset = offset};
    case CODE_RUNTIME_WORK:
        return (struct location){.code = define_marker(code->kind), .offset = offset};
    default:
        return locate_marker(frame, time);
    }
}

static uint32_t define_inlined(const struct inlining *inlining, uint32_t node)
{
    static const struct code code = {.kind = CODE_INLINED};
    if (inlining->methods) {
        struct inlined_method *method = &inlining->methods[node];
        if (!method->record_id)
            method->record_id = definitions_add_method(&code, 0, method->description);
        return method->record_id;
    }
    FunctionID function = inlining->tree->nodes[node].method;
    uint32_t id = (uint32_t)idmap_get(&inlined, function);
    if (!id) {
        id = define_and_free(&code, 0, method_describe(function, 0));
        idmap_put(&inlined, function, id);
    }
    return id;
}

uint32_t definitions_callee(uint32_t code)
{
    return (uint32_t)idmap_get(&callees, code);
}

uint32_t definitions_locate_inlined(struct location body, uint32_t callee,
                                    struct location out[MAX_INLINE_DEPTH])
{
    const struct inline_mapping *mapping =
        body.inlining ? inline_tree_find(body.inlining->tree, body.offset) : NULL;
    if (!mapping)
        return 0;
    uint32_t count = 0;
    struct inline_mapping place =
        inlined_calls_find(&body.inlining->calls, body.inlining->tree, *mapping, callee);
    uint32_t il_offset = place.il_offset;
    for (uint32_t node = place.node; node != INLINE_ROOT;) {
        /* The runtime uses negative numbers for code that has no place in the IL. */
        out[count++] = (struct location){.code = define_inlined(body.inlining, node),
                                         .offset = (int32_t)il_offset < 0 ? 0 : il_offset + 1};
        il_offset = body.inlining->tree->nodes[node].call_offset;
        node = body.inlining->tree->nodes[node].parent;
    }
    return count;
}

uint32_t definitions_write_name(uint32_t id, struct span text)
{
    id = id ? id : ++last_name_id;
    record_write_fields(&channel_definitions, RECORD_NAME, &(struct id_bytes_record){id, text});
    return id;
}

void definitions_write_unload(uint32_t code, uint64_t time)
{
    idmap_remove(&callees, code);
    if (code && code != marker_code[CODE_UNKNOWN].record_id)
        record_write_fields(&channel_definitions, RECORD_CODE_UNLOAD,
                            &(struct code_unload_record){code, time});
}

void definitions_write_body_unload(const struct managed_code *body)
{
    definitions_write_unload(body->code.record_id, body->unload_time);
    const struct inlining *inlining = body->inlining;
    for (uint32_t i = 0; inlining && inlining->methods && i < inlining->tree->node_count; i++)
        definitions_write_unload(inlining->methods[i].record_id, body->unload_time);
}

void definitions_clear(void)
{
    idmap_free(&callees);
    idmap_free(&inlined);
    idmap_free(&precompiled);
    last_code_id = 0;
    last_module_id = 0;
    last_name_id = 0;
    for (size_t i = 0; i < COUNT_OF(marker_code); i++)
        marker_code[i].record_id = 0;
}
