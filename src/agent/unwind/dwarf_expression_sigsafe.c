/*
 * Evaluates the DWARF expressions that call frame information uses in signal frames, PLT entries,
 * functions that realign their stack, and hand-written assembly such as OpenSSL's. None of those
 * use branches, so we do not support them.
 */
#include "agent/unwind/eh_frame.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
};

struct evaluator {
    struct cursor input;
    uintptr_t stack[8];
    unsigned depth;
};

static void push(struct evaluator *state, uintptr_t value)
{
    if (state->depth < COUNT_OF(state->stack))
        state->stack[state->depth++] = value;
    else
        cursor_fail(&state->input);
}

static uintptr_t pop(struct evaluator *state)
{
    if (state->depth > 0)
        return state->stack[--state->depth];
    cursor_fail(&state->input);
    return 0;
}

/* The opcodes alternate unsigned and signed, for 1, 2, 4 and 8 bytes. */
static uintptr_t read_constant(struct cursor *input, unsigned variant)
{
    size_t size = (size_t)1 << variant / 2;
    uint64_t sign = variant % 2 ? UINT64_C(1) << (size * 8 - 1) : 0;
    return (cursor_uint(input, size) ^ sign) - sign;
}

static uintptr_t combine(struct evaluator *state, uint8_t opcode)
{
    uintptr_t right = pop(state);
    uintptr_t left = pop(state);
    switch (opcode) {
    case OP_AND:
        return left & right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_OR:
        return left | right;
    case OP_PLUS:
        return left + right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_GE:
        return (intptr_t)left >= (intptr_t)right;
    default:
        cursor_fail(&state->input);
        return 0;
    }
}

static void run_operation(struct evaluator *state, struct unwinder *unwinder)
{
    struct cursor *input = &state->input;
    uint8_t opcode = cursor_u8(input);
    uintptr_t value = 0;
    if (opcode >= OP_LIT0 && opcode <= OP_LIT31) {
        value = (uintptr_t)(opcode - OP_LIT0);
    } else if (opcode >= OP_BREG0 && opcode < OP_BREG0 + REGISTER_COUNT) {
        value = unwinder->registers[opcode - OP_BREG0] + (uintptr_t)cursor_sleb(input);
    } else if (opcode >= OP_CONST1U && opcode <= OP_CONST8S) {
        value = read_constant(input, (unsigned)(opcode - OP_CONST1U));
    } else if (opcode == OP_CONSTU || opcode == OP_CONSTS) {
        value = cursor_leb(input, opcode == OP_CONSTS);
    } else if (opcode == OP_PLUS_UCONST) {
        value = cursor_uleb(input);
        value += pop(state);
    } else if (opcode == OP_DEREF) {
        if (!memory_read_word(&unwinder->stack, pop(state), &value))
            cursor_fail(input);
    } else if (opcode == OP_DUP) {
        value = pop(state);
        push(state, value);
    } else if (opcode == OP_DROP) {
        pop(state);
        return;
    } else {
        value = combine(state, opcode);
    }
    push(state, value);
}

bool dwarf_evaluate(struct span expression, struct unwinder *unwinder, uintptr_t *value)
{
    struct evaluator state = {.input = cursor_over(expression)};
    push(&state, *value);
    while (cursor_more(&state.input))
        run_operation(&state, unwinder);
    *value = pop(&state);
    return !state.input.failed;
}
