/*
 * CoreCLR uses the Windows x64 unwind format on Linux too: a list of the prologue's operations,
 * last first. The format does not describe epilogues, so we recognise those by their instructions.
 */
#include "agent/unwind/managed.h"

#include "agent/unwind/guess.h"

enum {
    PUSH_REGISTER = 0,
    ALLOCATE_LARGE = 1,
    ALLOCATE_SMALL = 2,
    SET_FRAME = 3,
    SAVE_REGISTER = 4,
    SAVE_REGISTER_FAR = 5,
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR = 9,
    SET_FRAME_LARGE = 11, /* CoreCLR's own */

    FLAG_CHAINED = 4,
    MAX_CHAIN = 4,
};

/* Maps a register's number in machine code to its DWARF number. */
static const uint8_t dwarf_number[16] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

const struct runtime_function *unwind_table_find(const struct unwind_table *table, uintptr_t offset)
{
    uint32_t low = 0;
    uint32_t high = table->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const struct runtime_function *function = &table->functions[middle];
        if (offset < function->begin)
            high = middle;
        else if (offset >= function->end)
            low = middle + 1;
        else
            return function;
    }
    return NULL;
}

static bool pop(struct unwinder *unwinder, unsigned target)
{
    uintptr_t slot = unwinder->registers[REGISTER_SP];
    unwinder->registers[REGISTER_SP] += sizeof(uintptr_t);
    if (target == REGISTER_PC)
        unwinder->inputs.pc_slot = slot;
    if (target == REGISTER_FP) {
        unwinder->inputs.fp_slot = slot;
        unwinder->fp_unknown = false;
    }
    unwinder->inputs.is_irregular |= target == REGISTER_SP;
    return memory_read_word(&unwinder->stack, slot, &unwinder->registers[target]);
}

/*
 * Consumes a pop instruction and returns its register. For any other, consumes nothing and returns
 * -1.
 */
static int take_pop(struct cursor *code)
{
    struct cursor c = *code;
    uint8_t byte = cursor_u8(&c);
    unsigned extension = 0;
    if ((byte & 0xf0) == 0x40) {
        extension = (byte & 1U) << 3;
        byte = cursor_u8(&c);
    }
    if ((byte & 0xf8) != 0x58)
        return -1;
    *code = c;
    return dwarf_number[extension | (byte & 7U)];
}

/* Whether the instruction `offset` bytes into a function is a return or a tail call. */
static bool leaves_function(struct span function, size_t offset)
{
    struct cursor c = cursor_at(function, offset);
    uint8_t byte = cursor_u8(&c);
    if (byte == 0xe9 || byte == 0xeb) {
        int64_t distance = byte == 0xe9 ? (int32_t)cursor_u32(&c) : (int8_t)cursor_u8(&c);
        int64_t target = (int64_t)(function.size - c.left) + distance;
        return target <= 0 || target >= (int64_t)function.size;
    }
    /* A switch also jumps through a register, but only a tail call has the REX.W prefix. */
    bool wide = (byte & 0xf8) == 0x48;
    if ((byte & 0xf0) == 0x40)
        byte = cursor_u8(&c);
    uint8_t operand = cursor_u8(&c);
    return byte == 0xc3 || (byte == 0xff && (operand >> 3 & 7) == 4 && (wide || operand < 0xc0));
}

/*
 * Simulates the rest of an epilogue. Until the epilogue's first instruction has released the frame,
 * it unwinds like the body, and we return STEP_NO_DATA.
 */
static enum step finish_epilogue(struct unwinder *unwinder, struct span function, size_t offset)
{
    struct cursor code = cursor_at(function, offset);
    int target = take_pop(&code);
    if (target < 0 && !leaves_function(function, offset))
        return STEP_NO_DATA;
    for (; target >= 0; target = take_pop(&code)) {
        if (!pop(unwinder, (unsigned)target))
            return STEP_FAILED;
    }
    return STEP_CALLER;
}

struct operation {
    uint8_t done_at; /* the offset of the instruction after it */
    uint8_t kind;
    uint8_t target;
    uintptr_t amount;
};

static struct operation read_operation(struct cursor *c, uint8_t frame)
{
    struct operation operation = {.done_at = cursor_u8(c)};
    uint8_t byte = cursor_u8(c);
    uintptr_t argument = byte >> 4;
    operation.kind = byte & 0xf;
    operation.target = dwarf_number[argument];
    switch (operation.kind) {
    case PUSH_REGISTER:
        break;
    case ALLOCATE_SMALL:
        operation.amount = argument * 8 + 8;
        break;
    case ALLOCATE_LARGE:
        operation.amount = argument ? cursor_u32(c) : cursor_u16(c) * (uintptr_t)8;
        break;
    case SET_FRAME:
    case SET_FRAME_LARGE:
        operation.amount =
            (operation.kind == SET_FRAME ? frame >> 4U : cursor_u32(c)) * (uintptr_t)16;
        operation.target = dwarf_number[frame & 0xf];
        break;
    case SAVE_REGISTER:
    case SAVE_VECTOR:
        operation.amount = cursor_u16(c) * (uintptr_t)8;
        break;
    case SAVE_REGISTER_FAR:
    case SAVE_VECTOR_FAR:
        operation.amount = cursor_u32(c);
        break;
    default:
        cursor_fail(c);
    }
    return operation;
}

static bool undo_operation(struct unwinder *unwinder, struct operation operation)
{
    uintptr_t *registers = unwinder->registers;
    struct step_inputs *inputs = &unwinder->inputs;
    switch (operation.kind) {
    case PUSH_REGISTER:
        return pop(unwinder, operation.target);
    case ALLOCATE_SMALL:
    case ALLOCATE_LARGE:
        registers[REGISTER_SP] += operation.amount;
        return true;
    case SET_FRAME:
    case SET_FRAME_LARGE:
        inputs->is_irregular |= operation.target != REGISTER_FP || inputs->fp_slot;
        inputs->from_fp = true;
        if (unwinder->fp_unknown && !guess_frame_pointer(unwinder, operation.amount))
            return false;
        registers[REGISTER_SP] = registers[operation.target] - operation.amount;
        return true;
    case SAVE_REGISTER:
    case SAVE_REGISTER_FAR:
        inputs->is_irregular |= operation.target == REGISTER_FP || operation.target == REGISTER_SP;
        return memory_read_word(&unwinder->stack, registers[REGISTER_SP] + operation.amount,
                                &registers[operation.target]);
    default:
        return true;
    }
}

/* Undoes as much of the prologue as had run `offset` bytes into the function. */
static enum step undo_prologue(struct unwinder *unwinder, struct span data, uint32_t info,
                               size_t offset)
{
    for (int link = 0; link < MAX_CHAIN; link++) {
        struct cursor c = cursor_at(data, info);
        unsigned flags = cursor_u8(&c) >> 3;
        cursor_skip(&c, 1);
        size_t slots = cursor_u8(&c);
        uint8_t frame = cursor_u8(&c);
        struct cursor operations = cursor_over(cursor_bytes(&c, slots * 2));
        while (cursor_more(&operations)) {
            struct operation operation = read_operation(&operations, frame);
            if (operations.failed ||
                (offset >= operation.done_at && !undo_operation(unwinder, operation)))
                return STEP_FAILED;
        }
        if (!(flags & FLAG_CHAINED))
            return c.failed ? STEP_FAILED : STEP_CALLER;
        /* Cold code is chained to the main function, whose frame it runs in. */
        cursor_skip(&c, slots % 2 * 2 + offsetof(struct runtime_function, unwind_info));
        info = cursor_u32(&c);
        offset = SIZE_MAX;
    }
    return STEP_FAILED;
}

/* Its unwind data describes the older frame by operations that are done before it starts. */
bool managed_is_replacement(const struct unwind_table *table,
                            const struct runtime_function *function)
{
    struct cursor c = cursor_at(table->data, function->unwind_info);
    cursor_skip(&c, 2);
    size_t slots = cursor_u8(&c);
    uint8_t frame = cursor_u8(&c);
    for (c = cursor_over(cursor_bytes(&c, slots * 2)); cursor_more(&c);) {
        if (read_operation(&c, frame).done_at == 0)
            return !c.failed;
    }
    return false;
}

enum step managed_step(struct unwinder *unwinder, const struct unwind_table *table,
                       uintptr_t code_base)
{
    size_t offset = unwinder->registers[REGISTER_PC] - code_base;
    const struct runtime_function *function = unwind_table_find(table, offset);
    if (!function)
        return STEP_NO_DATA;
    offset -= function->begin;

    enum step step = STEP_NO_DATA;
    if (unwinder->interrupted) {
        struct span code = {(const uint8_t *)(code_base + function->begin),
                            function->end - function->begin};
        step = finish_epilogue(unwinder, code, offset);
    }
    if (step == STEP_NO_DATA)
        step = undo_prologue(unwinder, table->data, function->unwind_info, offset);
    unwinder->interrupted = false;
    return step == STEP_CALLER && pop(unwinder, REGISTER_PC) ? STEP_CALLER : STEP_FAILED;
}
