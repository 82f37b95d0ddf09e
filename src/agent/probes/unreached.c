#include "agent/probes/unreached.h"

#include "agent/core/unload_guard.h"
#include "agent/naming/inlinable.h"
#include "agent/naming/method.h"
#include "agent/naming/method_il.h"
#include "agent/naming/names.h"
#include "agent/probes/cached_read.h"
#include "agent/probes/first_step.h"
#include "agent/probes/inline_search.h"
#include "agent/probes/loops.h"
#include "agent/probes/running_methods.h"
#include "agent/unwind/code_map.h"
#include "shared/base/clock.h"
#include "shared/image/state_machine.h"
#include "shared/platform/os_thread.h"

#include <stdlib.h>

/* A running call that ends before the second look has only delayed the probe a little. */
enum { SECOND_LOOK_US = 100000, MAX_NAMED = 3, ATTEMPTS = 3 };
#define MAX_CPU_NS (3 * NS_PER_S)

struct finding {
    struct inline_search search;
    struct idmap by_key; /* the probed methods that are not yet known to miss calls */
    uint64_t time;
    uint64_t cpu_deadline;
    enum unreached cause; /* what to record for a match; none during the first look */
    bool has_found;
};

/* A stub without a branch always starts its machine, whose first step then shows the call. */
static bool is_seen_by_first_step(const struct module *module, mdMethodDef method)
{
    const struct metadata *metadata = &module->metadata;
    mdTypeDef machine = state_machine_of(metadata, method);
    struct il_method il = {0};
    bool is_seen = machine && first_step_is_in(metadata, state_machine_step(metadata, machine)) &&
                   method_il_read(module, method, &il);
    for (struct cursor c = cursor_over(il.code); is_seen && cursor_more(&c);) {
        uint16_t opcode = il_take(&il, &c).opcode;
        is_seen = !il_is_short_branch(opcode) && !il_is_long_branch(opcode) && opcode != IL_SWITCH;
    }
    buffer_free(&il.clauses);
    return is_seen;
}

static bool may_be_missed(const struct probed_method *probed)
{
    return probed->is_line || (inlinable(probed->module, probed->method, true) &&
                               !is_seen_by_first_step(probed->module, probed->method));
}

static void found(void *context, const struct module *module, mdMethodDef method)
{
    struct finding *finding = context;
    uint64_t key = method_key(module, method);
    struct probed_method *probed = idmap_get_pointer(&finding->by_key, key);
    probed = probed && may_be_missed(probed) ? probed : NULL;
    finding->has_found |= probed != NULL;
    if (probed && finding->cause) {
        probed->unreached = finding->cause;
        idmap_remove(&finding->by_key, key);
    }
}

static bool has_time(const struct finding *finding)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID) < finding->cpu_deadline;
}

static bool search_dynamic(const struct dynamic_method *method, void *context)
{
    struct finding *finding = context;
    return !finding->by_key.count ||
           (has_time(finding) && inline_search_dynamic(&finding->search, method));
}

static bool search_dynamic_methods(struct finding *finding)
{
    finding->cause = UNREACHED_IN_DYNAMIC_METHOD;
    bool is_whole = false;
    for (int attempt = 0; !is_whole && attempt < ATTEMPTS; attempt++)
        is_whole = dynamic_methods_each(search_dynamic, finding);
    return is_whole;
}

/* Keeps collectible modules from unloading until unload_guard_leave(). */
static void hold_unloading(void)
{
    while (!unload_guard_enter(UNLOAD_MODULE, now_ns()))
        continue;
}

/* Returns false for code from Reflection.Emit, whose IL cannot be read. */
static bool search_if_collectible(struct finding *finding, const struct managed_code *code)
{
    const struct method_description *about = code->description;
    if (code->code.kind != CODE_JIT || !about || !about->module || !about->module->collectible)
        return true;
    hold_unloading();
    if (!about->module->unloading)
        inline_search_method(&finding->search, &(struct compiled_method){.module = about->module,
                                                                         .method = about->token,
                                                                         .start = code->code.start,
                                                                         .size = code->code.size});
    unload_guard_leave();
    return about->module->metadata.strings.size && has_time(finding);
}

static bool search_collectible_code(struct finding *finding)
{
    const struct code_index *index = &code_indexes[INDEX_METHODS];
    finding->cause = UNREACHED_IN_COLLECTIBLE_CODE;
    for (size_t i = 0; modules_any_collectible() && i < index->bucket_count; i++) {
        for (struct code_link *link = index->buckets[i]; link; link = link->next) {
            if (link == link->owner->links && link->owner->load_time < finding->time &&
                !search_if_collectible(finding, link->owner))
                return false;
        }
    }
    return true;
}

/* Returns zero if the offset is unknown. That is safe, as every loop is reachable from there. */
static uint32_t il_offset_of(const struct managed_code *code, uintptr_t return_address)
{
    enum { FIRST_SPECIAL = -3 };
    uint32_t count = 0;
    CLR(GetILToNativeMapping3, code->code.start, 0, &count, NULL);
    uint32_t capacity = count;
    COR_DEBUG_IL_TO_NATIVE_MAP *map = count ? calloc(capacity, sizeof(*map)) : NULL;
    if (!map || FAILED(CLR(GetILToNativeMapping3, code->code.start, capacity, &count, map)))
        count = 0;
    uintptr_t place = return_address - 1 - code->code.start;
    uint32_t offset = 0;
    for (uint32_t i = 0; i < count && i < capacity; i++) {
        if (map[i].native_start_offset <= place && place < map[i].native_end_offset &&
            map[i].il_offset < (uint32_t)FIRST_SPECIAL)
            offset = map[i].il_offset;
    }
    free(map);
    return offset;
}

static void check_own_line(struct finding *finding, const struct compiled_method *frame)
{
    const struct probed_method *probed =
        idmap_get_pointer(&finding->by_key, method_key(frame->module, frame->method));
    struct il_method il = {0};
    struct buffer loops = {0};
    if (probed && probed->is_line && method_il_read(frame->module, frame->method, &il))
        loops_ahead(&il, frame->il_offset, &loops);
    if (probed && loops_hold(&loops, probed->il_offset)) {
        enum unreached cause = finding->cause;
        finding->cause = cause ? UNREACHED_IS_RUNNING : cause;
        found(finding, frame->module, frame->method);
        finding->cause = cause;
    }
    buffer_free(&loops);
    buffer_free(&il.clauses);
}

/* This skips code that can be unloaded, since its id may be invalid by now. */
static void search_frame(struct finding *finding, uintptr_t address, FunctionID function)
{
    const struct managed_code *code = code_map_find(address - 1);
    bool is_jit = code && code->code.kind == CODE_JIT;
    struct compiled_method frame = {.only_loops = true};
    ModuleID module;
    if (!code || code->load_time > finding->time || code->code.kind == CODE_DYNAMIC ||
        (code->description && code->description->collectible_modules.size) ||
        FAILED(CLR(GetFunctionInfo, function, NULL, &module, &frame.method)) ||
        !(frame.module = modules_find(module)))
        return;
    frame.start = is_jit ? code->code.start : 0;
    frame.size = is_jit ? code->code.size : 0;
    frame.il_offset = is_jit ? il_offset_of(code, address) : 0;
    check_own_line(finding, &frame);
    hold_unloading();
    inline_search_method(&finding->search, &frame);
    unload_guard_leave();
}

/* The first look lists the functions that may matter, and the second examines only those. */
static bool look_at_stacks(struct finding *finding, struct idmap *suspects)
{
    struct idmap frames = {0};
    bool is_whole = running_methods_list(&frames);
    for (size_t i = 0; is_whole && i < frames.capacity; i++) {
        struct idmap_slot frame = frames.slots[i];
        if (!frame.key || (finding->cause && !idmap_get(suspects, frame.value)))
            continue;
        finding->has_found = false;
        search_frame(finding, frame.key, frame.value);
        is_whole =
            has_time(finding) && (!finding->has_found || idmap_put(suspects, frame.value, 1));
    }
    idmap_free(&frames);
    return is_whole;
}

static bool search_running_methods(struct finding *finding)
{
    struct idmap suspects = {0};
    finding->cause = UNREACHED_NONE;
    bool is_whole = !finding->by_key.count || look_at_stacks(finding, &suspects);
    if (is_whole && suspects.count) {
        os_thread_sleep_us(SECOND_LOOK_US);
        finding->cause = UNREACHED_IN_RUNNING_METHOD;
        is_whole = look_at_stacks(finding, &suspects);
    }
    idmap_free(&suspects);
    return is_whole;
}

static void write_note(struct client *client, const struct probed_method *methods, size_t count,
                       enum unreached cause)
{
    static const char *const reasons[] = {
        [UNREACHED_IN_DYNAMIC_METHOD] = "inlined into code that a framework generated at run time",
        [UNREACHED_IN_COLLECTIBLE_CODE] = "inlined into a collectible assembly's code",
        [UNREACHED_IN_RUNNING_METHOD] = "inlined into a loop that was running already",
        [UNREACHED_IS_RUNNING] = "in a loop that was running already, and keeps its old code",
        [UNREACHED_PERHAPS] = "inlined into code that cannot be recompiled, if there is any",
    };
    struct buffer note = {0};
    size_t marked = 0;
    for (const struct probed_method *each = methods; each < methods + count; each++) {
        if (each->unreached == cause && marked++ < MAX_NAMED) {
            buffer_add_text(&note, marked > 1 ? ", " : "Figures are lower bounds for ");
            name_definition(each->module, each->method, &note);
        }
    }
    if (marked > MAX_NAMED)
        buffer_add_format(&note, " and %zu more", marked - MAX_NAMED);
    buffer_add_format(&note,
                      ": no probe sees the calls that are %s. For exact figures, have corscope "
                      "launch the program.",
                      reasons[cause]);
    if (marked)
        client_note(client, buffer_text(&note));
    buffer_free(&note);
}

static bool mark_as_perhaps(void *value, void *context)
{
    (void)context;
    struct probed_method *probed = value;
    probed->unreached = may_be_missed(probed) ? UNREACHED_PERHAPS : UNREACHED_NONE;
    return false;
}

void unreached_find(struct client *client, struct probed_method *methods, size_t count)
{
    struct finding finding = {.search = {.found = found, .context = &finding},
                              .time = now_ns(),
                              .cpu_deadline = clock_ns(CLOCK_THREAD_CPUTIME_ID) + MAX_CPU_NS};
    bool is_needed = false;
    for (struct probed_method *each = methods; each < methods + count; each++) {
        is_needed = is_needed || may_be_missed(each);
        if (!(idmap_put_pointer(&finding.by_key, method_key(each->module, each->method), each) &&
              idmap_put_pointer(&finding.search.modules, each->module->serial, each->module)))
            each->unreached = UNREACHED_PERHAPS;
    }
    if (is_needed && !(cached_read_start() && search_dynamic_methods(&finding) &&
                       search_collectible_code(&finding) && search_running_methods(&finding)))
        idmap_sweep(&finding.by_key, mark_as_perhaps, NULL);
    inline_search_free(&finding.search);
    idmap_free(&finding.by_key);
    for (enum unreached cause = UNREACHED_NONE + 1; cause <= UNREACHED_PERHAPS; cause++)
        write_note(client, methods, count, cause);
}
