/* Interprets DWARF call frame instructions, to get the unwind rules for an address. */
#include "agent/unwind/eh_frame.h"

enum {
    /* These three carry an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,

    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_GNU_ARGS_SIZE = 0x2e,

    MAX_REMEMBERED = 4,
};

struct interpreter {
    const struct library *library;
    const struct frame_description *description;
    struct cursor input;
    uintptr_t location;
    struct frame_rules *rules;
    struct frame_rules initial;
    struct frame_rules remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

static int32_t read_scaled(struct interpreter *state, bool is_signed)
{
    return (int32_t)(cursor_leb(&state->input, is_signed) *
                     (uint64_t)state->description->data_alignment);
}

static int32_t read_expression(struct interpreter *state)
{
    uintptr_t address = (uintptr_t)state->input.at;
    cursor_block(&state->input);
    return (int32_t)(address - state->library->eh_frame_header);
}

static uint8_t read_tracked_register(struct interpreter *state)
{
    uint64_t number = cursor_uleb(&state->input);
    if (number < REGISTER_COUNT)
        return (uint8_t)number;
    cursor_fail(&state->input);
    return 0;
}

/* We ignore rules for registers that we do not track, such as vector registers. */
static void set_rule(struct interpreter *state, uint64_t number, enum rule rule, int32_t operand)
{
    if (number < REGISTER_COUNT) {
        state->rules->rule[number] = (uint8_t)rule;
        state->rules->operand[number] = operand;
    }
}

static void run_register_instruction(struct interpreter *state, uint8_t opcode, uint64_t number)
{
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_rule(state, number, RULE_AT_OFFSET, read_scaled(state, opcode != CFA_OFFSET_EXTENDED));
        break;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_rule(state, number, RULE_IS_OFFSET, read_scaled(state, opcode != CFA_VAL_OFFSET));
        break;
    case CFA_RESTORE_EXTENDED:
        if (number < REGISTER_COUNT)
            set_rule(state, number, state->initial.rule[number], state->initial.operand[number]);
        break;
    case CFA_UNDEFINED:
        set_rule(state, number, RULE_UNDEFINED, 0);
        break;
    case CFA_SAME_VALUE:
        set_rule(state, number, RULE_SAME, 0);
        break;
    case CFA_REGISTER:
        set_rule(state, number, RULE_IN_REGISTER, read_tracked_register(state));
        break;
    case CFA_EXPRESSION:
        set_rule(state, number, RULE_AT_EXPRESSION, read_expression(state));
        break;
    case CFA_VAL_EXPRESSION:
        set_rule(state, number, RULE_IS_EXPRESSION, read_expression(state));
        break;
    default:
        cursor_fail(&state->input);
    }
}

static void run_cfa_instruction(struct interpreter *state, uint8_t opcode)
{
    struct frame_rules *rules = state->rules;
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER)
        rules->cfa_register = read_tracked_register(state);
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        rules->cfa_operand = (int32_t)cursor_uleb(&state->input);
    else if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
        rules->cfa_operand = read_scaled(state, true);
    else if (opcode == CFA_DEF_CFA_EXPRESSION)
        rules->cfa_operand = read_expression(state);
    rules->cfa_is_expression = opcode == CFA_DEF_CFA_EXPRESSION;
}

static void run_instruction(struct interpreter *state)
{
    struct cursor *input = &state->input;
    uint8_t byte = cursor_u8(input);
    uint8_t low_bits = byte & 0x3f;
    uint8_t opcode = byte == low_bits ? byte : byte & 0xc0;
    switch (opcode) {
    case CFA_NOP:
        break;
    case CFA_ADVANCE_LOC:
        state->location += low_bits * state->description->code_alignment;
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        state->location += cursor_uint(input, (size_t)1 << (opcode - CFA_ADVANCE_LOC1)) *
                           state->description->code_alignment;
        break;
    case CFA_SET_LOC:
        state->location = eh_frame_read_pointer(input, state->description->pointer_encoding);
        break;
    case CFA_OFFSET:
        run_register_instruction(state, CFA_OFFSET_EXTENDED, low_bits);
        break;
    case CFA_RESTORE:
        run_register_instruction(state, CFA_RESTORE_EXTENDED, low_bits);
        break;
    case CFA_REMEMBER_STATE:
        if (state->remembered_count < MAX_REMEMBERED)
            state->remembered[state->remembered_count++] = *state->rules;
        else
            cursor_fail(input);
        break;
    case CFA_RESTORE_STATE:
        if (state->remembered_count > 0)
            *state->rules = state->remembered[--state->remembered_count];
        else
            cursor_fail(input);
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        run_cfa_instruction(state, opcode);
        break;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(input);
        break;
    default:
        run_register_instruction(state, opcode, cursor_uleb(input));
    }
}

static bool run(struct interpreter *state, struct span program, uintptr_t address)
{
    state->input = cursor_over(program);
    while (cursor_more(&state->input) && state->location <= address)
        run_instruction(state);
    return !state->input.failed;
}

bool cfi_rules_at(const struct library *library, const struct frame_description *description,
                  uintptr_t address, struct frame_rules *rules)
{
    *rules = (struct frame_rules){.is_signal_frame = description->is_signal_frame};
    struct interpreter state = {
        .library = library,
        .description = description,
        .location = description->start,
        .rules = rules,
    };
    if (!run(&state, description->common_program, address))
        return false;
    state.initial = *rules;
    return run(&state, description->program, address);
}
