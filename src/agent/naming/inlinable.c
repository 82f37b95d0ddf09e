#include "agent/naming/inlinable.h"

#include "agent/core/process.h"
#include "agent/naming/method_il.h"
#include "shared/image/members.h"

enum { IMPLEMENTATION_COLUMN = 1, FLAGS_COLUMN = 2 };
enum { NO_INLINING = 8, SYNCHRONIZED = 0x20, NO_OPTIMIZATION = 0x40, AGGRESSIVE_INLINING = 0x100 };
enum { FINAL = 0x20, VIRTUAL = 0x40, LOOKS_AT_CALLER = 0x8000, SEALED_TYPE = 0x100 };

/* The JIT's JitExtDefaultPolicyMaxIL and JitExtDefaultPolicyMaxILProf. */
enum { MAX_IL_SIZE = 128, MAX_IL_SIZE_WITH_PROFILE = 1024 };

static uint32_t flags_of(const struct metadata *metadata, mdMethodDef method)
{
    return metadata_cell(metadata, TABLE_METHOD_DEF, token_row(method), FLAGS_COLUMN);
}

bool inlinable_is_virtual(const struct metadata *metadata, mdMethodDef method)
{
    return flags_of(metadata, method) & VIRTUAL;
}

bool inlinable_is_overridable(const struct metadata *metadata, mdMethodDef method)
{
    uint32_t type = token_row(metadata_method_owner(metadata, method));
    return (flags_of(metadata, method) & (VIRTUAL | FINAL)) == VIRTUAL &&
           !(metadata_cell(metadata, TABLE_TYPE_DEF, type, 0) & SEALED_TYPE);
}

/* .NET 10 began to inline methods with handlers, other than those that catch a type. */
static bool handlers_allow_it(const struct il_method *il)
{
    const struct il_clause *clauses = (const void *)il->clauses.data;
    bool allowed = true;
    for (size_t i = 0; i < il->clauses.size / sizeof(*clauses); i++)
        allowed &= process_runtime_major() >= 10 && clauses[i].kind != 0;
    return allowed;
}

bool inlinable(const struct module *module, mdMethodDef method, bool has_profile)
{
    const struct metadata *metadata = &module->metadata;
    uint32_t how =
        metadata_cell(metadata, TABLE_METHOD_DEF, token_row(method), IMPLEMENTATION_COLUMN);
    struct il_method il = {0};
    bool allowed = !(how & (NO_INLINING | SYNCHRONIZED | NO_OPTIMIZATION)) &&
                   !(flags_of(metadata, method) & LOOKS_AT_CALLER) &&
                   method_il_read(module, method, &il) && handlers_allow_it(&il) &&
                   ((how & AGGRESSIVE_INLINING) ||
                    il.code.size <= (has_profile ? MAX_IL_SIZE_WITH_PROFILE : MAX_IL_SIZE));
    buffer_free(&il.clauses);
    return allowed && !module->is_debug_build;
}

bool inlinable_is_in_image(const struct module *caller_module, mdMethodDef caller,
                           const struct module *callee_module, mdMethodDef callee)
{
    BOOL is_incomplete;
    ICorProfilerMethodEnum *inliners;
    if (FAILED(CLR(EnumNgenModuleMethodsInliningThisMethod, caller_module->id, callee_module->id,
                   callee, &is_incomplete, &inliners)))
        return callee_module == caller_module;
    bool is_listed = false;
    for (COR_PRF_METHOD each; inliners->vtbl->Next(inliners, 1, &each, NULL) == S_OK;)
        is_listed |= each.module_id == caller_module->id && each.method_id == caller;
    inliners->vtbl->Release(inliners);
    return is_listed;
}
