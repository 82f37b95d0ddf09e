#include "agent/symbols/definitions.h"

#include "agent/core/channel.h"
#include "agent/core/given_pdbs.h"
#include "agent/naming/method.h"
#include "agent/symbols/catch_up.h"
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

/* `content` is what follows the id: a PDB, or the encoded entries of an IL map. */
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
    if (path[0] != '/' && library_resolve_path(library, resolved))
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
                         });
    write_attachment(RECORD_IL_MAP, id, buffer_span(&description->il_map));
    return id;
}

static uint32_t describe_and_define(const struct code *code, uint64_t load_time,
                                    FunctionID function)
{
    struct method_description *description = method_describe(function, code->start);
    uint32_t id = definitions_add_method(code, load_time, description);
    method_description_free(description);
    return id;
}

static struct location locate_compiled(struct managed_code *entry, uint32_t offset)
{
    struct code *code = &entry->code;
    if (!code->record_id)
        code->record_id = entry->description
                              ? definitions_add_method(code, entry->load_time, entry->description)
                              : describe_and_define(code, entry->load_time, entry->function_id);
    bool in_funclet = entry->unwind.count > 1 && offset >= entry->unwind.functions[1].begin;
    return (struct location){code->record_id, offset, in_funclet};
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
        method = idmap_pair(is_stub ? define_marker(CODE_STUB)
                                    : describe_and_define(&code, image->load_time, function_id),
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
    return (struct location){(uint32_t)(method >> 32), offset - body->begin, function != body};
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

uint32_t definitions_write_name(uint32_t id, struct span text)
{
    id = id ? id : ++last_name_id;
    record_write_fields(&channel_definitions, RECORD_NAME, &(struct id_bytes_record){id, text});
    return id;
}

void definitions_write_unload(uint32_t code, uint64_t time)
{
    if (code && code != marker_code[CODE_UNKNOWN].record_id)
        record_write_fields(&channel_definitions, RECORD_CODE_UNLOAD,
                            &(struct code_unload_record){code, time});
}

void definitions_clear(void)
{
    idmap_free(&precompiled);
    last_code_id = 0;
    last_module_id = 0;
    last_name_id = 0;
    for (size_t i = 0; i < COUNT_OF(marker_code); i++)
        marker_code[i].record_id = 0;
}
