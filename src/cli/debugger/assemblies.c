#include "cli/debugger/assemblies.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/precompiled.h"
#include "cli/support/file.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "shared/base/path.h"
#include "shared/image/state_machine.h"

#include <limits.h>

/* We read in pieces no larger than any page, so that an unmapped page spoils no other. */
enum { PIECE_SIZE = 4096, HEADER_SIZE = 512, MAX_IMAGE_SIZE = 1 << 30 };

struct assembly **assemblies;

static bool open_image(struct assembly *assembly, struct span image, enum pe_layout layout)
{
    return pe_open(&assembly->pe, image, layout) &&
           metadata_open_image(&assembly->metadata, &assembly->pe);
}

/*
 * A deployment may have replaced the file, so compare its header with the one in memory. The header
 * holds a hash of the content or a timestamp.
 */
static bool open_file(struct assembly *assembly, const char *path)
{
    uint8_t header[HEADER_SIZE];
    return file_map(-1, path, &assembly->mapping) == 0 &&
           debuggee_read(assembly->base, header, sizeof(header)) &&
           span_equal(span_slice(assembly->mapping, 0, HEADER_SIZE),
                      (struct span){header, HEADER_SIZE}) &&
           open_image(assembly, assembly->mapping, PE_FLAT);
}

static void open_memory(struct assembly *assembly)
{
    uint32_t size = 0;
    COM(Module, GetSize, assembly->module, &size);
    uint8_t *copy = size <= MAX_IMAGE_SIZE ? buffer_extend(&assembly->copy, size) : NULL;
    for (size_t done = 0; copy && done < size; done += PIECE_SIZE) {
        size_t part = size - done < PIECE_SIZE ? size - done : PIECE_SIZE;
        if (!debuggee_read(assembly->base + done, copy + done, part))
            memset(copy + done, 0, part);
    }
    if (!open_image(assembly, buffer_span(&assembly->copy), PE_MAPPED))
        open_image(assembly, buffer_span(&assembly->copy), PE_FLAT);
}

static void find_pdb(struct assembly *assembly, const char *path, struct span given)
{
    struct pe_debug_info debug = pe_debug_info(&assembly->pe);
    /* FSharp.Core embeds a PDB, but it is not the user's code. */
    if (debug.portable && !assembly_is_fsharp_core(assembly))
        pdb_file_find(
            &assembly->pdb,
            &(struct pdb_search){.id = {debug.pdb_id, PDB_ID_SIZE},
                                 .embedded = given.size ? given : debug.embedded_pdb,
                                 .built_at = debug.pdb_path,
                                 .module = path,
                                 .executable = debuggee.executable ? debuggee.executable : "",
                                 .open = file_open_in,
                                 .root = -1});
}

/*
 * We turn optimisation off only in a process that we launched. In one that we attached to, that
 * would leave a service slower for the rest of its life.
 */
static void configure_optimisation(struct assembly *assembly)
{
    OWNED ICorDebugModule2 *module = COM_AS(Module2, assembly->module);
    if (debuggee.launched && !assembly_is_framework(assembly))
        COM(Module2, SetJITCompilerFlags, module, CORDEBUG_JIT_DISABLE_OPTIMIZATION);
    uint32_t flags = 0;
    COM(Module2, GetJITCompilerFlags, module, &flags);
    bool is_avoided = debuggee.launched && precompiled_is_avoided();
    assembly->is_optimised =
        (flags & CORDEBUG_JIT_DISABLE_OPTIMIZATION) != CORDEBUG_JIT_DISABLE_OPTIMIZATION ||
        (pe_is_precompiled(&assembly->pe) && !is_avoided);
}

struct assembly *assemblies_add(ICorDebugModule *module)
{
    struct assembly *assembly = xcalloc(1, sizeof(*assembly));
    assembly->module = com_keep(module);
    WCHAR units[PATH_MAX] = {0};
    struct buffer path = {0};
    COM(Module, GetName, module, PATH_MAX, &(uint32_t){0}, units);
    COM(Module, GetBaseAddress, module, &assembly->base);
    buffer_add_utf16(&path, units, PATH_MAX);
    assembly->name = xstrdup(path.size ? path_base(buffer_text(&path)) : "a module in memory");
    if (assembly->base && !open_file(assembly, buffer_text(&path)))
        open_memory(assembly);
    find_pdb(assembly, buffer_text(&path), (struct span){0});
    BOOL is_in_memory = FALSE;
    COM(Module, IsInMemory, module, &is_in_memory);
    assembly->may_get_pdb = is_in_memory && !assembly_is_users(assembly);
    configure_optimisation(assembly);
    buffer_free(&path);
    arrput(assemblies, assembly);
    return assembly;
}

void assembly_give_pdb(struct assembly *assembly, struct span pdb)
{
    find_pdb(assembly, "", pdb);
    assembly->may_get_pdb = false;
}

void assemblies_remove(struct assembly *assembly)
{
    for (size_t i = 0; i < arrlenu(assemblies); i++) {
        if (assemblies[i] == assembly)
            arrdel(assemblies, i);
    }
    com_release(assembly->module);
    file_unmap(assembly->mapping);
    buffer_free(&assembly->copy);
    buffer_free(&assembly->pdb.bytes);
    free(assembly->name);
    free(assembly);
}

/*
 * On .NET 8, a type that we found by its id gives a different ICorDebugModule for the same module,
 * so we also compare base addresses.
 */
struct assembly *assemblies_find(ICorDebugModule *module)
{
    uint64_t base = 0;
    struct assembly *found = NULL;
    COM(Module, GetBaseAddress, module, &base);
    for (size_t i = 0; i < arrlenu(assemblies); i++) {
        if (assemblies[i]->module == module)
            return assemblies[i];
        found = base && assemblies[i]->base == base ? assemblies[i] : found;
    }
    return found;
}

bool assembly_is_core(const struct assembly *assembly)
{
    return span_is(metadata_assembly_name(&assembly->metadata), "System.Private.CoreLib");
}

bool assembly_is_fsharp_core(const struct assembly *assembly)
{
    return assembly && span_is(metadata_assembly_name(&assembly->metadata), "FSharp.Core");
}

bool assembly_is_framework(const struct assembly *assembly)
{
    struct span name = metadata_assembly_name(&assembly->metadata);
    return !assembly_is_users(assembly) && (assembly_name_is_framework(name) ||
                                            assembly_is_fsharp_core(assembly) || name.size == 0);
}

void assemblies_mark_users(bool marked)
{
    for (size_t i = 0; i < arrlenu(assemblies); i++) {
        struct assembly *assembly = assemblies[i];
        if (assembly->is_marked == marked || !assembly_is_users(assembly) || assembly->is_optimised)
            continue;
        OWNED ICorDebugModule2 *module = COM_AS(Module2, assembly->module);
        if (SUCCEEDED(COM(Module2, SetJMCStatus, module, marked, 0, NULL)))
            assembly->is_marked = marked;
    }
}

struct sequence_point assembly_first_point(const struct assembly *assembly, uint32_t *method)
{
    const struct metadata *metadata = &assembly->metadata;
    uint32_t machine = assembly_is_users(assembly) ? state_machine_of(metadata, *method) : 0;
    uint32_t step = machine ? state_machine_step(metadata, machine) : 0;
    *method = step ? step : *method;
    for (struct sequence_points points = pdb_sequence_points(&assembly->pdb.tables, *method);
         sequence_points_next(&points);) {
        if (points.point.line)
            return points.point;
    }
    return (struct sequence_point){0};
}
