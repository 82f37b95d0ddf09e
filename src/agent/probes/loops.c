#include "agent/probes/loops.h"

/* A loop runs from the target of a backward branch to that branch. */
struct loop {
    uint32_t start;
    uint32_t end;
};

void loops_ahead(const struct il_method *method, uint32_t offset, struct buffer *loops)
{
    struct buffer found = {0};
    for (struct cursor c = cursor_over(method->code); cursor_more(&c);) {
        struct il_instruction next = il_take(method, &c);
        int64_t distance = il_is_short_branch(next.opcode)  ? (int8_t)il_operand(next)
                           : il_is_long_branch(next.opcode) ? (int32_t)il_operand(next)
                                                            : 0;
        int64_t target = (int64_t)(method->code.size - c.left) + distance;
        if (distance < 0)
            buffer_add(&found, &(struct loop){(uint32_t)target, next.offset}, sizeof(struct loop));
    }
    /* A reachable loop leads back to its start, which makes the loops after that reachable. */
    const struct loop *all = (const void *)found.data;
    for (size_t i = found.size / sizeof(*all); i-- > 0 && all[i].end >= offset;) {
        offset = all[i].start < offset ? all[i].start : offset;
        buffer_add(loops, &all[i], sizeof(*all));
    }
    buffer_free(&found);
}

bool loops_hold(const struct buffer *loops, uint32_t offset)
{
    const struct loop *all = (const void *)loops->data;
    for (size_t i = 0; i < loops->size / sizeof(*all); i++) {
        if (all[i].start <= offset && offset <= all[i].end)
            return true;
    }
    return false;
}
