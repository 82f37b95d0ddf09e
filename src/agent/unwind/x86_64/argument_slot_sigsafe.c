#include "agent/unwind/argument_slot.h"

/* The frame pointer points to its own saved value, which lies just below the return address. */
enum { FP_DEPTH = 2 * sizeof(uintptr_t) };

/* The store follows the prologue, and the instructions that fill the frame with zeros. */
enum { SEARCHED_BYTES = 320 };

/* Whether the prologue has `mov rbp, rsp` or `lea rbp, [rsp + N]`. */
static bool sets_frame_pointer(struct span code)
{
    enum { LONGEST_PROLOGUE = 48 };
    for (size_t at = 0; at < LONGEST_PROLOGUE; at++) {
        struct span rest = span_from(code, at);
        if (span_starts_with(rest, "\x48\x8b\xec") || span_starts_with(rest, "\x48\x8d\x6c\x24") ||
            span_starts_with(rest, "\x48\x8d\xac\x24"))
            return true;
    }
    return false;
}

/* Finds the first `mov [rbp - N], rdi`. */
static struct argument_slot find_store(struct span code)
{
    enum { REX_W = 0x48, MOV = 0x89, RDI_TO_RBP_NEAR = 0x7d, RDI_TO_RBP_FAR = 0xbd };
    if (!sets_frame_pointer(code))
        return (struct argument_slot){.is_funclet = true};
    for (size_t at = 0; at < SEARCHED_BYTES && at < code.size; at++) {
        struct cursor c = cursor_at(code, at);
        if (cursor_uint(&c, 2) != (MOV << 8 | REX_W))
            continue;
        uint8_t operands = cursor_u8(&c);
        if (operands != RDI_TO_RBP_NEAR && operands != RDI_TO_RBP_FAR)
            continue;
        int64_t distance =
            operands == RDI_TO_RBP_NEAR ? (int8_t)cursor_u8(&c) : (int32_t)cursor_u32(&c);
        if (!c.failed && distance < 0 && distance % (int64_t)sizeof(uintptr_t) == 0)
            return (struct argument_slot){(uint32_t)(FP_DEPTH - distance),
                                          (uint32_t)(code.size - c.left), false};
    }
    return (struct argument_slot){0};
}

struct argument_slot argument_slot_of(const struct managed_code *code,
                                      const struct runtime_function *function)
{
    if (code->code.kind != CODE_JIT || !managed_is_replacement(&code->unwind, function))
        return find_store((struct span){(const uint8_t *)code->code.start + function->begin,
                                        function->end - function->begin});
    const struct managed_code *first = code_map_find(code->first_body);
    if (!first || first == code || first->function_id != code->function_id)
        return (struct argument_slot){0};
    struct span original = {(const uint8_t *)first->code.start, first->code.size};
    return (struct argument_slot){.depth = find_store(original).depth};
}
