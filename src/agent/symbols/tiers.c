#include "agent/symbols/tiers.h"

#include "agent/core/process.h"
#include "agent/symbols/machine_code.h"
#include "agent/symbols/runtime_entries.h"
#include "shared/image/nibbles.h"

static bool is_instrumented(struct span code)
{
    size_t offset = 0;
    for (uintptr_t target;
         (target = machine_code_next_branch(code, (uintptr_t)code.data, BRANCH_CALL, &offset));) {
        if (runtime_entries_is_instrumentation(target))
            return true;
    }
    return false;
}

/* Where a variable lives for a stretch of the code. */
struct live_range {
    uint32_t start;
    uint32_t size;
    bool is_on_stack;
};

/* The kinds of place are the runtime's VarLocType, and each has this many numbers after it. */
static struct live_range take_range(struct nibbles *n)
{
    enum { FIRST_WITH_VARIABLE_FIRST = 11, ON_STACK = 3, ADDRESS_ON_STACK = 4 };
    static const uint8_t operands[] = {1, 1, 1, 2, 2, 2, 3, 3, 2, 1, 1};
    bool is_variable_first = process_runtime_major() >= FIRST_WITH_VARIABLE_FIRST;
    uint32_t numbers[3];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = nibbles_unsigned(n);
    uint32_t place = nibbles_unsigned(n);
    n->failed |= place >= COUNT_OF(operands);
    for (size_t i = 0; !n->failed && i < operands[place]; i++)
        nibbles_unsigned(n);
    return (struct live_range){numbers[is_variable_first], numbers[is_variable_first + 1],
                               place == ON_STACK || place == ADDRESS_ON_STACK};
}

/*
 * Unoptimised code keeps every argument and local on the stack, from the prologue to the end.
 * Returns how many variables the body keeps there, or -1 if it keeps any elsewhere.
 */
static int count_variables_on_stack(const struct managed_code *body, struct span variables)
{
    struct nibbles n = {.bytes = variables};
    uint32_t prologue = managed_prologue_size(&body->unwind);
    int on_stack = 0;
    bool has_arguments = false;
    for (uint32_t count = nibbles_unsigned(&n); count && !n.failed; count--) {
        struct live_range range = take_range(&n);
        has_arguments |= !range.start;
        if (!range.start || !range.size || n.failed)
            continue;
        if (!range.is_on_stack || range.start < prologue)
            return -1;
        on_stack++;
    }
    return has_arguments && !on_stack ? -1 : on_stack;
}

/* The flag is in the first field of the runtime's MethodDesc, which a FunctionID points to. */
static bool takes_part_in_tiering(FunctionID function)
{
    enum { IS_ELIGIBLE = 0x8000 };
    uint16_t flags = 0;
    memory_read(&(struct memory){0}, function, &flags, sizeof(flags));
    return flags & IS_ELIGIBLE;
}

static bool is_never_optimised(const struct method_description *method)
{
    enum { IMPLEMENTATION_COLUMN = 1, NO_OPTIMIZATION = 0x40 };
    const struct metadata *metadata = &method->module->metadata;
    return method->module->is_debug_build ||
           (metadata_cell(metadata, TABLE_METHOD_DEF, token_row(method->token),
                          IMPLEMENTATION_COLUMN) &
            NO_OPTIMIZATION);
}

enum code_tier tier_of(const struct managed_code *body, const struct method_description *method,
                       const struct jit_debug_info *info)
{
    /* The JIT gives up optimising a method that would come to far more code than this. */
    enum { HUGE_BODY = 16 << 10 };
    struct span code = {(const uint8_t *)body->code.start, body->code.size};
    if (is_instrumented(code))
        return TIER_INSTRUMENTED;
    if (info->has_patchpoints || is_never_optimised(method))
        return TIER_UNOPTIMISED;
    if (!machine_code_sets_frame_pointer(code) ||
        (body->unwind.count && managed_is_replacement(&body->unwind, body->unwind.functions)))
        return TIER_OPTIMISED;
    int on_stack = count_variables_on_stack(body, buffer_span(&info->variables));
    if (on_stack < 0)
        return TIER_OPTIMISED;
    if (!info->is_present)
        return TIER_UNKNOWN;
    bool is_first = body->code.start == body->first_body;
    if ((is_first && takes_part_in_tiering(body->function_id)) ||
        (on_stack && code.size > HUGE_BODY))
        return TIER_UNOPTIMISED;
    /* Optimised code may need its few variables on the stack. .NET 8 may not optimise a .cctor. */
    bool is_initializer =
        span_is(metadata_method_name(&method->module->metadata, method->token), ".cctor");
    return on_stack || is_initializer ? TIER_UNKNOWN : TIER_OPTIMISED;
}
