#include "agent/unwind/walk.h"

#include "agent/unwind/code_map.h"
#include "agent/unwind/guess.h"
#include "agent/unwind/native.h"

struct code marker_code[CODE_KINDS_END] = {
    [CODE_UNKNOWN] = {.kind = CODE_UNKNOWN},
    [CODE_TRUNCATED] = {.kind = CODE_TRUNCATED},
    [CODE_STUB] = {.kind = CODE_STUB},
    [CODE_ASYNC_BEGIN] = {.kind = CODE_ASYNC_BEGIN},
    [CODE_ASYNC_END] = {.kind = CODE_ASYNC_END},
    [CODE_CALLER_UNKNOWN] = {.kind = CODE_CALLER_UNKNOWN},
    [CODE_AWAITING] = {.kind = CODE_AWAITING},
    [CODE_RUNTIME_WORK] = {.kind = CODE_RUNTIME_WORK},
};

struct walk {
    struct unwinder unwinder;
    struct unwind_cache *cache; /* or NULL */
    bool used_cache;
    struct library *checked[4]; /* libraries that this walk has already checked with the loader */
    unsigned checked_count;
};

static struct frame marker(enum code_kind kind)
{
    return (struct frame){&marker_code[kind], 0};
}

static struct library *find_checked(const struct walk *walk, uintptr_t address)
{
    for (size_t i = 0; i < COUNT_OF(walk->checked) && walk->checked[i]; i++) {
        if (library_contains(walk->checked[i], address))
            return walk->checked[i];
    }
    return NULL;
}

static struct library *check_library(struct walk *walk, uintptr_t address)
{
    struct library *library = libraries_find(address);
    if (library)
        walk->checked[walk->checked_count++ % COUNT_OF(walk->checked)] = library;
    return library;
}

/* Identifies the current frame's code, and unwinds the frame if we have its unwind data. */
static enum step step_by_data(struct walk *walk, struct frame *frame)
{
    struct unwinder *unwinder = &walk->unwinder;
    uintptr_t pc = unwinder->registers[REGISTER_PC];
    uintptr_t inside = unwinder->interrupted ? pc : pc - 1;
    unwinder->inputs = (struct step_inputs){0};

    /*
     * Managed code never ends in a call, so we can look up the pc itself. That also works for the
     * frame that the runtime fakes for a hardware exception, whose pc can be a method's first
     * instruction.
     */
    struct library *library = find_checked(walk, inside);
    struct managed_code *managed = library ? NULL : code_map_find(pc);
    if (managed) {
        uintptr_t start = managed->code.start;
        *frame = (struct frame){&managed->code, pc == start ? 0 : inside - start};
        enum step step = managed_step(unwinder, &managed->unwind, start);
        /* Code in an image that its function table does not cover is an import thunk. */
        if (step == STEP_NO_DATA && managed->code.kind == CODE_READY_TO_RUN)
            *frame = marker(CODE_UNKNOWN);
        return step;
    }
    library = library ? library : check_library(walk, inside);
    if (library) {
        *frame = (struct frame){&library->code, inside - library->code.start};
        return native_step(unwinder, library, inside);
    }
    *frame = (struct frame){&marker_code[CODE_UNKNOWN], inside};
    return STEP_NO_DATA;
}

static enum step step_by_guess(struct unwinder *unwinder, struct frame *frame)
{
    bool nameless = frame->code->kind == CODE_UNKNOWN;
    if (unwinder->interrupted && guess_from_stack_top(unwinder)) {
        if (nameless)
            frame->code = &marker_code[CODE_STUB];
        return STEP_CALLER;
    }
    return guess_from_frame_pointer(unwinder) ? STEP_CALLER : STEP_FAILED;
}

static bool may_unload(const struct code *code)
{
    return code->kind == CODE_LIBRARY && !((const struct library *)code)->is_permanent;
}

static bool is_still_loaded(struct walk *walk, const struct cached_step *step)
{
    if (!step->may_unload)
        return true;
    uintptr_t address = step->code->start + step->offset;
    const struct library *library = find_checked(walk, address);
    library = library ? library : check_library(walk, address);
    return library == (const struct library *)step->code;
}

static enum step step_by_best_means(struct walk *walk, struct frame *frame)
{
    struct unwinder *unwinder = &walk->unwinder;
    const struct cached_step *step = walk->cache ? unwind_cache_find(walk->cache, unwinder) : NULL;
    if (step && is_still_loaded(walk, step)) {
        *frame = (struct frame){step->code, step->offset};
        walk->used_cache = true;
        return cached_step_take(step, unwinder);
    }
    struct step_start start = step_start_of(unwinder);
    enum step result = step_by_data(walk, frame);
    if (walk->cache && (result == STEP_CALLER || result == STEP_ROOT))
        unwind_cache_add(walk->cache, start, unwinder, *frame, may_unload(frame->code));
    return result == STEP_NO_DATA ? step_by_guess(unwinder, frame) : result;
}

static enum step step(struct walk *walk, struct frame *frame)
{
    struct unwinder *unwinder = &walk->unwinder;
    uintptr_t sp = unwinder->registers[REGISTER_SP];
    /*
     * The caller's sp must be higher, except that an interrupted leaf may hold its return address
     * in a register and so share its caller's sp.
     */
    uintptr_t lowest_sp = unwinder->interrupted ? sp : sp + 1;
    enum step result = step_by_best_means(walk, frame);
    /* A signal frame may lead to another stack. */
    if (result == STEP_CALLER && !unwinder->interrupted &&
        unwinder->registers[REGISTER_SP] < lowest_sp)
        return STEP_FAILED;
    return result;
}

uint32_t walk_stack(const machine_context *interrupted, struct unwind_cache *cache,
                    struct frame frames[MAX_WALK_FRAMES], walk_observer *observe, void *context)
{
    struct unwinder start = {.interrupted = true};
    machine_read_registers(interrupted, start.registers);
    return walk_from(&start, cache, frames, observe, context);
}

uint32_t walk_from(const struct unwinder *start, struct unwind_cache *cache,
                   struct frame frames[MAX_WALK_FRAMES], walk_observer *observe, void *context)
{
    return walk_innermost(start, cache, MAX_STACK_DEPTH, frames, observe, context);
}

uint32_t walk_innermost(const struct unwinder *start, struct unwind_cache *cache, uint32_t limit,
                        struct frame *frames, walk_observer *observe, void *context)
{
    struct walk walk = {.unwinder = *start, .cache = cache};
    if (cache)
        unwind_cache_forget_removed_code(cache);
    uint32_t depth = 0;
    enum step result = STEP_CALLER;
    for (uint32_t observed = 0; result == STEP_CALLER && depth < limit;) {
        if (observe && depth == observed) {
            observe(&walk.unwinder, context);
            observed++;
        }
        result = step(&walk, &frames[depth++]);
        /*
         * That step may have needed a register that an earlier cached step did not restore, so
         * start again without the cache.
         */
        if (walk.used_cache && walk.unwinder.inputs.is_irregular) {
            walk = (struct walk){.unwinder = *start};
            depth = 0;
            result = STEP_CALLER;
        }
    }

    if (result == STEP_CALLER)
        frames[depth++] = marker(CODE_TRUNCATED);
    else if (result != STEP_ROOT && frames[depth - 1].code->kind != CODE_UNKNOWN)
        frames[depth++] = marker(CODE_UNKNOWN);
    return depth;
}
