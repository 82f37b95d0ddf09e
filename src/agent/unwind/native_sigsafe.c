#include "agent/unwind/native.h"

#include "agent/unwind/guess.h"

static bool evaluate(struct unwinder *unwinder, const struct library *library, int32_t operand,
                     uintptr_t *value)
{
    struct cursor c = library_cursor(library, library->eh_frame_header + (uintptr_t)operand);
    struct span expression = cursor_block(&c);
    return !c.failed && dwarf_evaluate(expression, unwinder, value);
}

static bool recover(struct unwinder *unwinder, const struct library *library, enum rule rule,
                    int32_t operand, uintptr_t cfa, uintptr_t *value)
{
    switch (rule) {
    case RULE_AT_OFFSET:
        return memory_read_word(&unwinder->stack, cfa + (uintptr_t)operand, value);
    case RULE_IS_OFFSET:
        *value = cfa + (uintptr_t)operand;
        return true;
    case RULE_IN_REGISTER:
        *value = unwinder->registers[operand];
        return true;
    case RULE_AT_EXPRESSION:
        return evaluate(unwinder, library, operand, &cfa) &&
               memory_read_word(&unwinder->stack, cfa, value);
    case RULE_IS_EXPRESSION:
        *value = cfa;
        return evaluate(unwinder, library, operand, value);
    default:
        return true;
    }
}

/* For a function with a frame pointer, returns a lower bound on the distance from sp up to fp. */
static uintptr_t least_frame_size(const struct library *library, uintptr_t start, uintptr_t address,
                                  const struct frame_rules *rules)
{
    int32_t lowest_save = -rules->cfa_operand;
    for (int i = 0; i < REGISTER_COUNT; i++) {
        if (rules->rule[i] == RULE_AT_OFFSET && rules->operand[i] < lowest_save)
            lowest_save = rules->operand[i];
    }
    struct cursor code = library_cursor(library, start);
    code = cursor_over(cursor_bytes(&code, address - start));
    return guess_local_size(code) - (uintptr_t)lowest_save - (uintptr_t)rules->cfa_operand;
}

static bool is_regular(const struct frame_rules *rules)
{
    return !rules->cfa_is_expression && !rules->is_signal_frame &&
           (rules->cfa_register == REGISTER_SP || rules->cfa_register == REGISTER_FP) &&
           rules->rule[REGISTER_SP] == RULE_SAME && rules->rule[REGISTER_PC] == RULE_AT_OFFSET &&
           (rules->rule[REGISTER_FP] == RULE_SAME || rules->rule[REGISTER_FP] == RULE_AT_OFFSET);
}

enum step native_step(struct unwinder *unwinder, const struct library *library, uintptr_t address)
{
    struct frame_description function;
    struct frame_rules rules;
    if (!eh_frame_find(library, address, &function) ||
        !cfi_rules_at(library, &function, address, &rules) || rules.rule[REGISTER_PC] == RULE_SAME)
        return STEP_NO_DATA;
    if (rules.rule[REGISTER_PC] == RULE_UNDEFINED)
        return STEP_ROOT;

    struct step_inputs *inputs = &unwinder->inputs;
    inputs->is_irregular = !is_regular(&rules);
    inputs->from_fp = rules.cfa_register == REGISTER_FP && !rules.cfa_is_expression;
    if (unwinder->fp_unknown && inputs->from_fp &&
        !guess_frame_pointer(unwinder, least_frame_size(library, function.start, address, &rules)))
        return STEP_FAILED;

    uintptr_t cfa = unwinder->registers[rules.cfa_register] + (uintptr_t)rules.cfa_operand;
    if (rules.cfa_is_expression && !evaluate(unwinder, library, rules.cfa_operand, &cfa))
        return STEP_FAILED;

    uintptr_t caller[REGISTER_COUNT];
    memcpy(caller, unwinder->registers, sizeof(caller));
    caller[REGISTER_SP] = cfa;
    for (int i = 0; i < REGISTER_COUNT; i++) {
        /*
         * In an epilogue, a rule may be stale for a register that is already restored. So we fail
         * only if we cannot read the return address.
         */
        if (rules.rule[i] != RULE_SAME &&
            !recover(unwinder, library, rules.rule[i], rules.operand[i], cfa, &caller[i]) &&
            i == REGISTER_PC)
            return STEP_FAILED;
    }
    memcpy(unwinder->registers, caller, sizeof(caller));
    unwinder->interrupted = rules.is_signal_frame;
    inputs->pc_slot = cfa + (uintptr_t)rules.operand[REGISTER_PC];
    if (rules.rule[REGISTER_FP] == RULE_AT_OFFSET)
        inputs->fp_slot = cfa + (uintptr_t)rules.operand[REGISTER_FP];
    unwinder->fp_unknown &= rules.rule[REGISTER_FP] == RULE_SAME;
    return STEP_CALLER;
}
