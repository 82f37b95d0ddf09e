#include "shared/image/il.h"

enum {
    FORMAT_MASK = 3,
    TINY = 2,
    FAT = 3,
    MORE_SECTIONS = 8,
    ZERO_LOCALS = 0x10,
    TINY_MAX_STACK = 8,

    SECTION_CLAUSES = 1,
    SECTION_KIND_MASK = 0x3f,
    SECTION_FAT = 0x40,
    SECTION_MORE = 0x80,
    TWO_BYTE_PREFIX = 0xfe,
};

/* The size of each opcode's operand, sixteen to a row; `-` is no opcode and `s` the switch. */
static const char one_byte_operands[] = "0000000000000011"
                                        "1111000000000001"
                                        "4848-00444011111"
                                        "1111111144444444"
                                        "44444s0000000000"
                                        "0000000000000000"
                                        "0000000000000004"
                                        "4444440--4044444"
                                        "4400000000004404"
                                        "0000000000000000"
                                        "000444----------"
                                        "---00000000-----"
                                        "--40--4---------"
                                        "4000000000000410"
                                        "0---------------"
                                        "----------------";
static const char two_byte_operands[] = "00000044-2222220"
                                        "-0100440010-400-";

static int operand_code(uint16_t opcode)
{
    if (opcode <= UINT8_MAX)
        return one_byte_operands[opcode];
    return (opcode & UINT8_MAX) < sizeof(two_byte_operands) - 1
               ? two_byte_operands[opcode & UINT8_MAX]
               : '-';
}

struct il_instruction il_take(const struct il_method *method, struct cursor *c)
{
    struct il_instruction instruction = {.offset = (uint32_t)(method->code.size - c->left)};
    instruction.opcode = cursor_u8(c);
    if (instruction.opcode == TWO_BYTE_PREFIX)
        instruction.opcode = (uint16_t)(TWO_BYTE_PREFIX << 8 | cursor_u8(c));
    int code = operand_code(instruction.opcode);
    struct cursor peek = *c;
    if (code == '-')
        cursor_fail(c);
    else
        instruction.operand = cursor_bytes(c, code == 's' ? (cursor_u32(&peek) + UINT64_C(1)) * 4
                                                          : (uint64_t)(code - '0'));
    return instruction;
}

void il_add(struct buffer *code, enum il_opcode opcode, uint64_t operand)
{
    if (opcode > UINT8_MAX)
        buffer_add_byte(code, TWO_BYTE_PREFIX);
    buffer_add_byte(code, (uint8_t)opcode);
    buffer_add(code, &operand, (size_t)(operand_code((uint16_t)opcode) - '0'));
}

static void read_clauses(struct cursor *c, bool fat, struct buffer *clauses)
{
    size_t offset_size = fat ? 4 : 2;
    size_t length_size = fat ? 4 : 1;
    while (c->left >= 3 * offset_size + 2 * length_size + 4) {
        struct il_clause clause = {.kind = (uint32_t)cursor_uint(c, offset_size)};
        clause.try_start = (uint32_t)cursor_uint(c, offset_size);
        clause.try_end = clause.try_start + (uint32_t)cursor_uint(c, length_size);
        clause.handler_start = (uint32_t)cursor_uint(c, offset_size);
        clause.handler_end = clause.handler_start + (uint32_t)cursor_uint(c, length_size);
        clause.type_or_filter = cursor_u32(c);
        buffer_add(clauses, &clause, sizeof(clause));
    }
}

bool il_read(struct span body, struct il_method *method)
{
    *method = (struct il_method){.max_stack = TINY_MAX_STACK};
    struct cursor c = cursor_over(body);
    uint8_t flags = cursor_u8(&c);
    if ((flags & FORMAT_MASK) == TINY) {
        method->code = cursor_bytes(&c, flags >> 2);
        return !c.failed;
    }
    uint64_t header_size = (cursor_u8(&c) >> 4) * UINT64_C(4);
    method->zeroes_locals = flags & ZERO_LOCALS;
    method->max_stack = cursor_u16(&c);
    uint32_t code_size = cursor_u32(&c);
    method->locals = cursor_u32(&c);
    if ((flags & FORMAT_MASK) != FAT || header_size < 12)
        return false;
    cursor_skip(&c, header_size - 12);
    method->code = cursor_bytes(&c, code_size);
    for (bool more = flags & MORE_SECTIONS; more && !c.failed;) {
        cursor_skip(&c, (c.left - body.size) % 4);
        uint8_t kind = cursor_u8(&c);
        uint64_t size = cursor_uint(&c, 3) & (kind & SECTION_FAT ? UINT32_MAX : UINT8_MAX);
        /*
         * Some compilers leave the section's 4-byte header out of its size. The size is then a
         * multiple of 12.
         */
        struct cursor clauses = cursor_over(cursor_bytes(&c, size % 12 ? size - 4 : size));
        if ((kind & SECTION_KIND_MASK) != SECTION_CLAUSES)
            return false;
        read_clauses(&clauses, kind & SECTION_FAT, &method->clauses);
        more = kind & SECTION_MORE;
    }
    return !c.failed && !method->clauses.failed;
}
