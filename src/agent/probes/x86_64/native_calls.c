/*
 * This searches the machine code for byte patterns instead of decoding it. A match counts only if
 * it leads to the entry of a method.
 */
#include "agent/probes/native_calls.h"

#include "agent/core/modules.h"
#include "agent/core/sandbox.h"
#include "agent/probes/cached_read.h"
#include "agent/unwind/code_map.h"

#include <stdlib.h>

enum { MAX_CODE_SIZE = 1 << 20, LONGEST_PATTERN = 12, PROLOGUE_SIZE = 1024 };
enum { PRECODE_TO_SLOT = 16 << 10 };

static intptr_t displacement(const uint8_t *at)
{
    int32_t value;
    memcpy(&value, at, sizeof(value));
    return value;
}

/*
 * A call usually goes to the runtime's FixupPrecode stub. That has an indirect jump through one
 * word, and then a load of the next word, which holds the method's id.
 */
static FunctionID behind_precode(uintptr_t entry)
{
    uint8_t code[13];
    if (entry % sizeof(uintptr_t) || !sandbox_read(entry, code, sizeof(code)) ||
        memcmp(code, "\xff\x25", 2) != 0 || memcmp(code + 6, "\x4c\x8b\x15", 3) != 0)
        return 0;
    uintptr_t slot = entry + 6 + (uintptr_t)displacement(code + 2);
    uintptr_t id = entry + sizeof(code) + (uintptr_t)displacement(code + 9);
    return slot == entry + PRECODE_TO_SLOT && id == slot + sizeof(slot) ? cached_read_word(id) : 0;
}

static FunctionID behind_slot(uintptr_t slot)
{
    return behind_precode(slot - PRECODE_TO_SLOT);
}

static FunctionID behind_entry(uintptr_t entry)
{
    const struct managed_code *code = code_map_find(entry);
    if (!code)
        return behind_precode(entry);
    return code->code.start == entry && code->code.kind == CODE_JIT ? code->function_id : 0;
}

/* Returns zero for a dynamic or unknown method. */
static uint64_t key_of(FunctionID function, const struct module **module)
{
    ModuleID id;
    mdMethodDef method;
    BOOL is_dynamic = TRUE;
    if (!function || FAILED(CLR(IsFunctionDynamic, function, &is_dynamic)) || is_dynamic ||
        FAILED(CLR(GetFunctionInfo, function, NULL, &id, &method)) || !(*module = modules_find(id)))
        return 0;
    return method_key(*module, method);
}

static void count_call(struct native_calls *calls, FunctionID function)
{
    const struct module *module;
    uint64_t key = key_of(function, &module);
    idmap_put(&calls->called, key, idmap_get(&calls->called, key) + 1);
}

static void take_guard(struct native_calls *calls, uintptr_t constant)
{
    enum { BASE_TYPE_OFFSET = 16, MAX_BASE_TYPES = 8 };
    const struct module *module = NULL;
    uint64_t key = key_of(behind_entry(constant), &module);
    if (key && !module->collectible)
        idmap_put_pointer(&calls->methods, key, module);
    for (int i = 0; i < MAX_BASE_TYPES && idmap_put(&calls->types, constant, true); i++)
        constant = cached_read_word(constant + BASE_TYPE_OFFSET);
}

/* Handles `mov register, constant`, which a call or jump to or through rax may follow. */
static void take_constant(struct native_calls *calls, const uint8_t *at)
{
    uintptr_t constant;
    memcpy(&constant, at + 2, sizeof(constant));
    const uint8_t *next = at + 2 + sizeof(constant);
    bool is_branch = at[0] == 0x48 && at[1] == 0xb8 && next[0] == 0xff;
    if (is_branch && (next[1] == 0x10 || next[1] == 0x20))
        count_call(calls, behind_slot(constant));
    else if (is_branch && (next[1] == 0xd0 || next[1] == 0xe0))
        count_call(calls, behind_entry(constant));
    else
        take_guard(calls, constant);
}

/* The lowest tier sets a counter to 1,000, the iterations after which it optimises a loop. */
static bool starts_loop_counter(const uint8_t *at)
{
    enum { TURNS = 1000 };
    return at[0] == 0xc7 && ((at[1] == 0x45 && displacement(at + 3) == TURNS) ||
                             (at[1] == 0x85 && displacement(at + 6) == TURNS));
}

void native_calls_find(struct native_calls *calls, uintptr_t start, size_t size)
{
    *calls = (struct native_calls){0};
    uint8_t *code = size <= MAX_CODE_SIZE ? calloc(1, size + LONGEST_PATTERN) : NULL;
    size = code && sandbox_read(start, code, size) ? size : 0;
    /* The lowest tier pushes only rbp before it moves rsp. Optimised loops push more registers. */
    bool saves_little = size && code[0] == 0x55 && code[1] == 0x48;
    for (size_t i = 0; i < size; i++) {
        const uint8_t *at = code + i;
        if (at[0] == 0xff && (at[1] == 0x15 || at[1] == 0x25))
            count_call(calls, behind_slot(start + i + 6 + (uintptr_t)displacement(at + 2)));
        else if (at[0] == 0xe8 || at[0] == 0xe9)
            count_call(calls, behind_entry(start + i + 5 + (uintptr_t)displacement(at + 1)));
        else if ((at[0] & 0xfe) == 0x48 && (at[1] & 0xf8) == 0xb8)
            take_constant(calls, at);
        calls->is_lowest_tier |= saves_little && i < PROLOGUE_SIZE && starts_loop_counter(at);
    }
    free(code);
}

void native_calls_free(struct native_calls *calls)
{
    idmap_free(&calls->called);
    idmap_free(&calls->methods);
    idmap_free(&calls->types);
}
