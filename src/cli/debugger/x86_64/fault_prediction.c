#include "cli/debugger/fault_prediction.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/x86_64/context_layout.h"

enum { MAX_SIZE = 15, NULL_AREA = 64 << 10 };
enum { REX_B = 1, REX_X = 2, REX_W = 8 };

struct opcode {
    uint8_t map; /* 0 for one byte, 1 after 0F, and so on */
    uint8_t code;
    uint8_t rex;
    bool is_short; /* its operands have 16 bits */
    bool is_evex;
};

static struct opcode read_opcode(struct cursor *c)
{
    struct opcode opcode = {0};
    uint8_t byte;
    while ((byte = cursor_u8(c)) && strchr("\x66\xf0\xf2\xf3", byte))
        opcode.is_short |= byte == 0x66;
    if ((byte & 0xf0) == 0x40) {
        opcode.rex = byte & 0xf;
        byte = cursor_u8(c);
    }
    if (byte == 0xc5) {
        cursor_skip(c, 1);
        opcode.map = 1;
    } else if (byte == 0xc4 || byte == 0x62) {
        uint8_t first = cursor_u8(c);
        cursor_skip(c, byte == 0xc4 ? 1 : 2);
        opcode.is_evex = byte == 0x62;
        opcode.map = first & 7;
        opcode.rex = (uint8_t)~first >> 5;
    } else if (byte == 0x0f) {
        opcode.map = !cursor_more(c) ? 1 : *c->at == 0x38 ? 2 : *c->at == 0x3a ? 3 : 1;
        cursor_skip(c, opcode.map > 1);
    }
    opcode.code = opcode.map ? cursor_u8(c) : byte;
    return opcode;
}

/* Whether a ModRM byte follows, whose operand is read or written. */
static bool uses_operand(struct opcode opcode)
{
    uint8_t code = opcode.code;
    if (opcode.map == 0)
        return code < 0x40 ? (code & 7) < 4
               : (code & 0xf0) == 0x80
                   ? code != 0x8d
                   : strchr("\x63\x69\x6b\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff", code) !=
                         NULL;
    /*
     * The exceptions are prefetches and no-ops, system instructions, vzeroupper, jumps, cpuid and
     * bswap.
     */
    return opcode.map > 1 || !((code >= 0x18 && code <= 0x1f) || code < 0x10 || code == 0x77 ||
                               (code & 0xf0) == 0x80 || code == 0xa2 || (code & 0xf8) == 0xc8);
}

static uint64_t read_address(struct cursor *c, uint8_t modrm, uint8_t rex, uint64_t pc,
                             const uint64_t registers[16])
{
    const uint8_t *start = c->at;
    uint8_t mode = modrm >> 6;
    uint8_t base = modrm & 7;
    uint64_t address = 0;
    bool has_index = base == RSP;
    if (has_index) {
        uint8_t sib = cursor_u8(c);
        uint8_t index = (sib >> 3 & 7) | (rex & REX_X ? 8 : 0);
        address = index == RSP ? 0 : registers[index] << (sib >> 6);
        base = sib & 7;
    }
    bool has_base = mode != 0 || base != RBP;
    address += has_base ? registers[base | (rex & REX_B ? 8 : 0)] : 0;
    if (mode == 1)
        address += (uint64_t)(int8_t)cursor_u8(c);
    else if (mode == 2 || !has_base)
        address += (uint64_t)(int32_t)cursor_u32(c);
    return has_base || has_index ? address : address + pc + (uint64_t)(c->at - start);
}

static struct cursor read_code(uint64_t pc, uint8_t bytes[MAX_SIZE])
{
    size_t size = MAX_SIZE;
    while (size && !debuggee_read(pc, bytes, size))
        size--;
    return cursor_over((struct span){bytes, size});
}

bool instruction_will_fault(const struct thread_context *context)
{
    uint64_t pc = thread_context_pc(context);
    const uint64_t *registers = &context->words[REGISTERS_WORD];
    uint8_t bytes[MAX_SIZE];
    struct cursor c = read_code(pc, bytes);
    struct opcode opcode = read_opcode(&c);
    bool copies = opcode.map == 0 && (opcode.code == 0xa4 || opcode.code == 0xa5);
    if (copies || (opcode.map == 0 && (opcode.code == 0xaa || opcode.code == 0xab)))
        return registers[RDI] < NULL_AREA || (copies && registers[RSI] < NULL_AREA);
    uint8_t modrm = cursor_u8(&c);
    if (c.failed || !uses_operand(opcode))
        return false;
    bool is_register = modrm >> 6 == 3;
    uint64_t address =
        is_register ? 0
                    : read_address(&c, modrm, opcode.rex, pc + (size_t)(c.at - bytes), registers);
    if (!is_register && address < NULL_AREA)
        return true;
    if (opcode.map != 0 || opcode.code != 0xf7 || (modrm >> 3 & 7) < 6)
        return false;
    uint64_t divisor = is_register ? registers[(modrm & 7) | (opcode.rex & REX_B ? 8 : 0)] : 0;
    uint64_t all_ones = opcode.rex & REX_W ? UINT64_MAX : UINT32_MAX;
    if (!is_register)
        debuggee_read(address, &divisor, opcode.rex & REX_W ? sizeof(uint64_t) : sizeof(uint32_t));
    /* Only the most negative integer overflows when divided by -1. */
    return (divisor & all_ones) == 0 ||
           ((divisor & all_ones) == all_ones && (registers[0] & all_ones) == all_ones / 2 + 1);
}

static size_t immediate_size(struct opcode opcode, uint8_t modrm)
{
    uint8_t code = opcode.code;
    bool is_test = (modrm >> 3 & 7) < 2;
    if (opcode.map != 0)
        return opcode.map == 3 ||
               (opcode.map == 1 && strchr("\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6", code));
    if (code == 0x69 || code == 0x81 || code == 0xc7 || (code == 0xf7 && is_test))
        return opcode.is_short ? 2 : 4;
    return (code && strchr("\x6b\x80\x83\xc0\xc1\xc6", code)) || (code == 0xf6 && is_test);
}

uint32_t instruction_defuse(struct thread_context *context)
{
    enum { WIDEST = 32 };
    uint64_t *registers = &context->words[REGISTERS_WORD];
    uint8_t bytes[MAX_SIZE];
    struct cursor c = read_code(thread_context_pc(context), bytes);
    struct opcode opcode = read_opcode(&c);
    uint8_t modrm = cursor_u8(&c);
    uint8_t operation = modrm >> 3 & 7;
    bool jumps_or_divides = opcode.map == 0 && ((opcode.code == 0xff && operation >= 2) ||
                                                ((opcode.code & 0xfe) == 0xf6 && operation >= 6));
    if (!cursor_more(&c) || !uses_operand(opcode) || modrm >> 6 == 3 || opcode.is_evex ||
        jumps_or_divides)
        return 0;
    uint8_t base = ((modrm & 7) == RSP ? *c.at & 7 : modrm & 7) | (opcode.rex & REX_B ? 8 : 0);
    struct cursor again = c;
    uint64_t scratch = (registers[RSP] - WIDEST) & ~(uint64_t)(WIDEST - 1);
    uint64_t original = registers[base];
    registers[base] += scratch - read_address(&c, modrm, opcode.rex, 0, registers);
    if (read_address(&again, modrm, opcode.rex, 0, registers) == scratch && !c.failed)
        return (uint32_t)((size_t)(c.at - bytes) + immediate_size(opcode, modrm));
    registers[base] = original;
    return 0;
}
