/* Reads a method's IL, and writes it again with code added. See ECMA-335 II.25.4 and III. */
#ifndef CORSCOPE_SHARED_IMAGE_IL_H
#define CORSCOPE_SHARED_IMAGE_IL_H

#include "shared/base/buffer.h"

/* The first byte of a two-byte opcode is the high byte of its value. */
enum il_opcode {
    IL_NOP = 0x00,
    IL_LDARG_0 = 0x02,
    IL_LDARG_3 = 0x05,
    IL_STLOC_0 = 0x0a,
    IL_STLOC_3 = 0x0d,
    IL_LDARG_S = 0x0e,
    IL_LDARGA_S = 0x0f,
    IL_STARG_S = 0x10,
    IL_STLOC_S = 0x13,
    IL_LDC_I4_0 = 0x16,
    IL_LDC_I4_8 = 0x1e,
    IL_LDC_I4_S = 0x1f,
    IL_LDC_I4 = 0x20,
    IL_LDC_I8 = 0x21,
    IL_DUP = 0x25,
    IL_POP = 0x26,
    IL_JMP = 0x27,
    IL_CALL = 0x28,
    IL_CALLI = 0x29,
    IL_RET = 0x2a,
    IL_BR_S = 0x2b,
    IL_BLT_UN_S = 0x37,
    IL_BR = 0x38,
    IL_BRFALSE = 0x39,
    IL_BRTRUE = 0x3a,
    IL_BLT_UN = 0x44,
    IL_SWITCH = 0x45,
    IL_LDIND_I4 = 0x4a,
    IL_LDIND_I = 0x4d,
    IL_STIND_I4 = 0x54,
    IL_STIND_I8 = 0x55,
    IL_STIND_R4 = 0x56,
    IL_STIND_R8 = 0x57,
    IL_ADD = 0x58,
    IL_AND = 0x5f,
    IL_CONV_I8 = 0x6a,
    IL_CALLVIRT = 0x6f,
    IL_NEWOBJ = 0x73,
    IL_THROW = 0x7a,
    IL_LDFLD = 0x7b,
    IL_LDFLDA = 0x7c,
    IL_STFLD = 0x7d,
    IL_LDSFLD = 0x7e,
    IL_STOBJ = 0x81,
    IL_BOX = 0x8c,
    IL_NEWARR = 0x8d,
    IL_MKREFANY = 0xc6,
    IL_CONV_I = 0xd3,
    IL_ENDFAULT = 0xdc,
    IL_LEAVE = 0xdd,
    IL_LEAVE_S = 0xde,
    IL_STIND_I = 0xdf,
    IL_CONV_U = 0xe0,
    IL_CEQ = 0xfe01,
    IL_LDFTN = 0xfe06,
    IL_LDARG = 0xfe09,
    IL_LDARGA = 0xfe0a,
    IL_STARG = 0xfe0b,
    IL_LDLOC = 0xfe0c,
    IL_LDLOCA = 0xfe0d,
    IL_STLOC = 0xfe0e,
    IL_LOCALLOC = 0xfe0f,
    IL_ENDFILTER = 0xfe11,
    IL_VOLATILE = 0xfe13,
    IL_TAIL = 0xfe14,
    IL_CONSTRAINED = 0xfe16,
    IL_RETHROW = 0xfe1a,
};

enum { IL_BRANCH_SIZE = 5 }; /* the size of a long branch */

static inline bool il_is_short_branch(uint16_t opcode)
{
    return (opcode >= IL_BR_S && opcode <= IL_BLT_UN_S) || opcode == IL_LEAVE_S;
}

static inline bool il_is_long_branch(uint16_t opcode)
{
    return (opcode >= IL_BR && opcode <= IL_BLT_UN) || opcode == IL_LEAVE;
}

/* Whether the operand is the token of a method that is called. */
static inline bool il_is_direct_call(uint16_t opcode)
{
    return opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_NEWOBJ;
}

enum { IL_CLAUSE_FILTER = 1, IL_CLAUSE_FAULT = 4 };

struct il_clause {
    uint32_t kind;
    uint32_t try_start;
    uint32_t try_end;
    uint32_t handler_start;
    uint32_t handler_end;
    uint32_t type_or_filter;
};

struct il_method {
    bool zeroes_locals;
    uint16_t max_stack;
    uint32_t locals; /* the token of their signature, or zero */
    struct span code;
    struct buffer clauses;
};

/* `body` may extend past the method's end. The caller frees the clauses, also after a failure. */
bool il_read(struct span body, struct il_method *method);

struct il_instruction {
    uint32_t offset;
    uint16_t opcode;
    struct span operand;
};

/* Reads the next instruction. An unknown or truncated instruction makes the cursor fail. */
struct il_instruction il_take(const struct il_method *method, struct cursor *c);

/* Returns the operand as an unsigned number: a token, or the index of a variable. */
static inline uint32_t il_operand(struct il_instruction instruction)
{
    struct cursor c = cursor_over(instruction.operand);
    return c.left <= sizeof(uint32_t) ? (uint32_t)cursor_uint(&c, c.left) : 0;
}

void il_add(struct buffer *code, enum il_opcode opcode, uint64_t operand);

/* Adds code that runs `skipped` unless the value on the stack is zero. Frees `skipped`. */
void il_add_unless_zero(struct buffer *code, struct buffer *skipped);

#define OUT_OF_MEMORY "the process is out of memory"

/*
 * The code to add to a method. An empty plan only converts the header to the fat format. A branch
 * in one of the parts must stay within that part.
 */
struct il_plan {
    struct buffer prologue;
    struct buffer before_return; /* runs with the result on the stack */
    struct buffer insertions;    /* see il_insert() */
    uint16_t added_stack;
    uint32_t locals; /* replaces the method's, unless zero */
    /*
     * If there is a fault block, it protects the whole body, and each return jumps to the epilogue
     * instead. `before_return` must then empty the stack, and the epilogue must return.
     */
    struct buffer fault;
    struct buffer on_exception; /* runs in a filter, and must pop the exception */
    struct buffer epilogue;
    bool drops_tail_calls; /* removes `tail.` prefixes, which a protected block cannot contain */
};

/* Adds code before an instruction, and frees `code`. Offsets must rise from call to call. */
void il_insert(struct il_plan *plan, uint32_t offset, struct buffer *code);

/*
 * Merges `inner` into `plan`, and leaves `inner` empty. The inner plan's code runs closer to the
 * method's own: after the code of `plan` on entry and at an insertion, and before it on exit.
 */
void il_plan_nest(struct il_plan *plan, struct il_plan *inner);

void il_plan_free(struct il_plan *plan);

struct il_shift {
    uint32_t old_offset;
    uint32_t new_offset;
};

/* Appends the new body, and an il_shift for each instruction. Returns NULL, or the error. */
const char *il_rewrite(const struct il_method *method, const struct il_plan *plan,
                       struct buffer *body, struct buffer *shifts);

#endif
