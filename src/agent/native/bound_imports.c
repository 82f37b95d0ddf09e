#include "agent/native/bound_imports.h"

#include "agent/core/modules.h"
#include "agent/core/own_thread.h"
#include "agent/core/process.h"
#include "agent/core/sandbox.h"
#include "agent/core/suspension.h"
#include "agent/native/code_constants.h"
#include "shared/platform/os_process.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { WORD = sizeof(uintptr_t), TIMEOUT_S = 3, CODE_AT_A_TIME = 64 << 10 };

/* The columns of ImplMap. The first is a row, with a tag bit that is set for a method. */
enum { IMPORT_MEMBER = 1, IMPORT_NAME = 2 };

/* A P/Invoke's MethodDesc has its target in one of these words, or before .NET 9 behind one. */
enum { METHOD_WORDS = 8, FIRST_WITH_INLINE_TARGET = 9 };

struct redirecting {
    struct redirections change;
    bool has_indirect_targets;
    bool is_imported;
    bool failed;
    struct buffer constants;
};

static void redirect_word(struct redirections change, uintptr_t address)
{
    uintptr_t old = address % WORD ? 0 : sandbox_read_word(address);
    uintptr_t replacement = redirections_replace(change, old);
    if (replacement)
        atomic_compare_exchange_strong((_Atomic uintptr_t *)address, &old, replacement);
}

static void redirect_methods(struct module *module, void *context)
{
    struct redirecting *work = context;
    const struct metadata *metadata = &module->metadata;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_IMPL_MAP].count; row++) {
        uint32_t member = metadata_cell(metadata, TABLE_IMPL_MAP, row, IMPORT_MEMBER);
        FunctionID method;
        if (!(member & 1) ||
            !redirections_find(work->change,
                               metadata_string(metadata, TABLE_IMPL_MAP, row, IMPORT_NAME)) ||
            FAILED(CLR(GetFunctionFromToken, module->id, TABLE_METHOD_DEF << 24 | member >> 1,
                       &method)))
            continue;
        work->is_imported = true;
        for (uintptr_t at = method; at < method + (uintptr_t)METHOD_WORDS * WORD; at += WORD) {
            redirect_word(work->change, at);
            if (work->has_indirect_targets)
                redirect_word(work->change, sandbox_read_word(at));
        }
    }
}

static bool search_code(struct mapping mapping, void *context)
{
    struct redirecting *work = context;
    if (!mapping.is_executable || !mapping.is_anonymous)
        return true;
    uint8_t *code = malloc(CODE_AT_A_TIME + LONGEST_CONSTANT_LOAD);
    for (uintptr_t at = mapping.start; code && at < mapping.end; at += CODE_AT_A_TIME) {
        size_t size = CODE_AT_A_TIME + LONGEST_CONSTANT_LOAD - 1;
        size = size < mapping.end - at ? size : mapping.end - at;
        if (sandbox_read(at, code, size))
            code_constants_find((struct span){code, size}, at, work->change, &work->constants);
    }
    free(code);
    return code;
}

/* Such a constant is not aligned, so a thread that ran through it might see half of our write. */
static void redirect_constants(void *argument)
{
    struct redirecting *work = argument;
    if (!runtime_suspend()) {
        work->failed = true;
        return;
    }
    for (struct cursor c = cursor_over(buffer_span(&work->constants)); cursor_more(&c);) {
        uintptr_t address = cursor_u64(&c);
        uintptr_t replacement = redirections_replace(work->change, sandbox_read_word(address));
        work->failed |= replacement && !sandbox_write(address, &replacement, WORD);
    }
    clr->vtbl->ResumeRuntime(clr);
}

static void free_work(void *work)
{
    buffer_free(&((struct redirecting *)work)->constants);
    free(work);
}

bool bound_imports_redirect(struct redirections change)
{
    struct redirecting *work = calloc(1, sizeof(*work));
    if (!work)
        return false;
    work->change = change;
    work->has_indirect_targets = process_runtime_major() < FIRST_WITH_INLINE_TARGET;
    modules_each(redirect_methods, work);
    work->failed = work->is_imported &&
                   (!os_process_each_mapping(search_code, work) || work->constants.failed);
    if (work->constants.size &&
        !own_thread_run_temporary(redirect_constants, free_work, work, TIMEOUT_S))
        return false;
    bool is_done = !work->failed;
    free_work(work);
    return is_done;
}
