/* Reads call frame information, as in DWARF 5 section 6.4 and the LSB's .eh_frame. Signal-safe. */
#ifndef CORSCOPE_AGENT_UNWIND_EH_FRAME_H
#define CORSCOPE_AGENT_UNWIND_EH_FRAME_H

#include "agent/unwind/libraries.h"
#include "agent/unwind/unwinder.h"

/* A function's entry (FDE), combined with the common entry (CIE) that it refers to. */
struct frame_description {
    uintptr_t start;
    uint64_t size;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint8_t pointer_encoding;
    bool is_signal_frame;
    struct span common_program;
    struct span program;
};

bool eh_frame_find(const struct library *library, uintptr_t address,
                   struct frame_description *found);
uintptr_t eh_frame_read_pointer(struct cursor *c, uint8_t encoding);

/* How to recover a caller's register from this frame's canonical frame address (CFA). */
enum rule {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_AT_OFFSET,
    RULE_IS_OFFSET,
    RULE_IN_REGISTER,
    RULE_AT_EXPRESSION,
    RULE_IS_EXPRESSION,
};

/* The operand of an expression rule is the expression's offset from the library's .eh_frame_hdr. */
struct frame_rules {
    int32_t cfa_operand;
    uint8_t cfa_register;
    bool cfa_is_expression;
    bool is_signal_frame;
    uint8_t rule[REGISTER_COUNT];
    int32_t operand[REGISTER_COUNT];
};

/* Runs the CIE's and the FDE's instructions up to `address`, to get the rules that apply there. */
bool cfi_rules_at(const struct library *library, const struct frame_description *description,
                  uintptr_t address, struct frame_rules *rules);

/* Pushes *value, evaluates the expression, and stores the result in *value. */
bool dwarf_evaluate(struct span expression, struct unwinder *unwinder, uintptr_t *value);

#endif
