#include "agent/unwind/walk.h"

#include "agent/code_map.h"
#include "agent/unwind/guess.h"

struct code marker_code[CODE_STUB + 1] = {
    [CODE_UNKNOWN] = {.kind = CODE_UNKNOWN},
    [CODE_TRUNCATED] = {.kind = CODE_TRUNCATED},
    [CODE_STUB] = {.kind = CODE_STUB},
};

struct walk {
    struct unwinder unwinder;
    struct rule_cache *cache;
    struct library *met[4]; /* checked against the loader once per walk */
    unsigned met_count;
};

static struct frame marker(enum code_kind kind)
{
    return (struct frame){&marker_code[kind], 0};
}

static struct library *find_library(struct walk *walk, uintptr_t address)
{
    for (size_t i = 0; i < COUNT_OF(walk->met) && walk->met[i]; i++) {
        if (library_contains(walk->met[i], address))
            return walk->met[i];
    }
    struct library *library = libraries_find(address);
    if (library)
        walk->met[walk->met_count++ % COUNT_OF(walk->met)] = library;
    return library;
}

/* Names the current frame and undoes it, if its code and unwind data are known. */
static enum step step_by_data(struct walk *walk, struct frame *frame)
{
    struct unwinder *unwinder = &walk->unwinder;
    uintptr_t pc = unwinder->registers[REGISTER_PC];
    uintptr_t inside = unwinder->interrupted ? pc : pc - 1;

    /*
     * Managed code never ends in a call, so the pc itself finds it. That also serves the frame that
     * the runtime fakes for a hardware exception, whose pc can be a method's first instruction.
     */
    struct managed_code *managed = code_map_find(pc);
    if (managed) {
        uintptr_t start = managed->code.start;
        *frame = (struct frame){&managed->code, pc == start ? 0 : inside - start};
        enum step step = managed_step(unwinder, &managed->unwind, start);
        /* What lies outside an image's function table is its import thunks. */
        if (step == STEP_NO_DATA && managed->code.kind == CODE_READY_TO_RUN)
            *frame = marker(CODE_UNKNOWN);
        return step;
    }
    struct library *library = find_library(walk, inside);
    if (library) {
        *frame = (struct frame){&library->code, inside - library->code.start};
        return native_step(unwinder, library, inside, walk->cache);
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

static enum step step(struct walk *walk, struct frame *frame)
{
    struct unwinder *unwinder = &walk->unwinder;
    uintptr_t sp = unwinder->registers[REGISTER_SP];
    /* Only a leaf can hold its return address in a register and so share its caller's sp. */
    uintptr_t lowest_sp = unwinder->interrupted ? sp : sp + 1;
    enum step result = step_by_data(walk, frame);
    if (result == STEP_NO_DATA)
        result = step_by_guess(unwinder, frame);
    /* A signal frame may lead to another stack. */
    if (result == STEP_CALLER && !unwinder->interrupted &&
        unwinder->registers[REGISTER_SP] < lowest_sp)
        return STEP_FAILED;
    return result;
}

uint32_t walk_stack(const ucontext_t *context, struct rule_cache *cache,
                    struct frame frames[MAX_WALK_FRAMES])
{
    struct unwinder start = {.interrupted = true};
    machine_read_registers(context, start.registers);
    return walk_from(&start, cache, frames);
}

uint32_t walk_from(const struct unwinder *start, struct rule_cache *cache,
                   struct frame frames[MAX_WALK_FRAMES])
{
    struct walk walk = {.unwinder = *start, .cache = cache};
    uint32_t depth = 0;
    enum step result = STEP_CALLER;
    while (result == STEP_CALLER && depth < MAX_STACK_DEPTH)
        result = step(&walk, &frames[depth++]);

    if (result == STEP_CALLER)
        frames[depth++] = marker(CODE_TRUNCATED);
    else if (result != STEP_ROOT && frames[depth - 1].code->kind != CODE_UNKNOWN)
        frames[depth++] = marker(CODE_UNKNOWN);
    return depth;
}
