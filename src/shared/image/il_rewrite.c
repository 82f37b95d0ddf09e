#include "shared/image/il.h"

enum { FAT_HEADER = 0x3003, MORE_SECTIONS = 8, ZERO_LOCALS = 0x10, FAT_CLAUSES = 0x41 };
enum { MAX_CLAUSES = ((1 << 24) - 4) / 24, MAX_WIDENING_PASSES = 16 };

/* The added filter rejects every exception, but IL requires a handler for it all the same. */
static const uint8_t filter_end[] = {0x16 /* ldc.i4.0 */, 0xfe, IL_ENDFILTER & 0xff};
static const uint8_t unused_handler[] = {IL_POP, 0xfe, IL_RETHROW & 0xff};

#define MALFORMED "its IL is malformed"

struct placed {
    struct il_instruction is;
    uint32_t new_offset;
    struct span inserted;
    bool widened;
    bool ends_tail_call;
};

struct rewriting {
    const struct il_method *method;
    const struct il_plan *plan;
    struct placed *each; /* has one more element, which marks the end of the code */
    size_t count;
    bool sound;
};

void il_add_unless_zero(struct buffer *code, struct buffer *skipped)
{
    il_add(code, IL_BRFALSE, skipped->size);
    buffer_add_span(code, buffer_span(skipped));
    code->failed |= skipped->failed;
    buffer_free(skipped);
}

void il_insert(struct il_plan *plan, uint32_t offset, struct buffer *code)
{
    buffer_add_uleb(&plan->insertions, offset);
    buffer_add_block(&plan->insertions, buffer_span(code));
    plan->insertions.failed |= code->failed;
    buffer_free(code);
}

#define PARTS_OF(plan)                                                                  \
    {                                                                                   \
        &(plan)->prologue, &(plan)->before_return, &(plan)->insertions, &(plan)->fault, \
            &(plan)->on_exception, &(plan)->epilogue                                    \
    }

void il_plan_free(struct il_plan *plan)
{
    struct buffer *parts[] = PARTS_OF(plan);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_free(parts[i]);
}

static void append(struct buffer *to, const struct buffer *from)
{
    buffer_add_span(to, buffer_span(from));
    to->failed |= from->failed;
}

/* Swaps the buffers afterwards, so that `from` holds nothing but memory to free. */
static void prepend(struct buffer *to, struct buffer *from)
{
    append(from, to);
    struct buffer old = *to;
    *to = *from;
    *from = old;
}

static uint64_t next_insertion(struct cursor insertions)
{
    return cursor_more(&insertions) ? cursor_uleb(&insertions) : UINT64_MAX;
}

static void merge_insertions(struct il_plan *plan, const struct il_plan *inner)
{
    struct buffer outer = plan->insertions;
    struct cursor lists[] = {cursor_over(buffer_span(&outer)),
                             cursor_over(buffer_span(&inner->insertions))};
    plan->insertions = (struct buffer){.failed = outer.failed || inner->insertions.failed};
    while (cursor_more(&lists[0]) || cursor_more(&lists[1])) {
        uint64_t offsets[] = {next_insertion(lists[0]), next_insertion(lists[1])};
        uint64_t lowest = offsets[0] < offsets[1] ? offsets[0] : offsets[1];
        struct buffer code = {0};
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            if (offsets[i] == lowest) {
                cursor_uleb(&lists[i]);
                buffer_add_span(&code, cursor_block(&lists[i]));
            }
        }
        il_insert(plan, (uint32_t)lowest, &code);
    }
    buffer_free(&outer);
}

void il_plan_nest(struct il_plan *plan, struct il_plan *inner)
{
    append(&plan->prologue, &inner->prologue);
    merge_insertions(plan, inner);
    prepend(&plan->before_return, &inner->before_return);
    prepend(&plan->fault, &inner->fault);
    prepend(&plan->on_exception, &inner->on_exception);
    prepend(&plan->epilogue, &inner->epilogue);
    if (inner->added_stack > plan->added_stack)
        plan->added_stack = inner->added_stack;
    il_plan_free(inner);
    *inner = (struct il_plan){0};
}

static bool is_whole(const struct il_plan *plan)
{
    const struct buffer *parts[] = PARTS_OF(plan);
    bool whole = true;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        whole &= !parts[i]->failed;
    return whole;
}

/* Where the added blocks start, which follow the body in this order. */
struct blocks {
    uint32_t filter;
    uint32_t handler;
    uint32_t fault;
    uint32_t epilogue;
};

static struct blocks blocks_of(const struct rewriting *r)
{
    size_t filter_size = r->plan->on_exception.size;
    struct blocks at = {.filter = r->each[r->count].new_offset};
    at.handler = at.filter + (uint32_t)(filter_size ? filter_size + sizeof(filter_end) : 0);
    at.fault = at.handler + (filter_size ? (uint32_t)sizeof(unused_handler) : 0);
    at.epilogue = at.fault + (uint32_t)r->plan->fault.size;
    return at;
}

/* Returns the new offset of an instruction, or of the code that was inserted before it. */
static uint32_t moved(struct rewriting *r, int64_t offset)
{
    size_t low = 0;
    for (size_t high = r->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (r->each[middle].is.offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    r->sound &= r->each[low].is.offset == offset;
    return r->each[low].new_offset;
}

static int64_t distance_of(struct rewriting *r, const struct placed *branch, int64_t old_distance)
{
    int64_t target = branch[1].is.offset + old_distance;
    r->sound &= target < (int64_t)r->method->code.size;
    return (int64_t)moved(r, target) - branch[1].new_offset;
}

static int64_t branch_distance(struct rewriting *r, const struct placed *branch)
{
    struct cursor c = cursor_over(branch->is.operand);
    return distance_of(r, branch, c.left == 1 ? (int8_t)cursor_u8(&c) : (int32_t)cursor_u32(&c));
}

static bool is_dropped(const struct rewriting *r, uint16_t opcode)
{
    return opcode == IL_TAIL && r->plan->drops_tail_calls;
}

static const char *decode(struct rewriting *r, struct buffer *all)
{
    bool in_tail_call = false;
    struct cursor c = cursor_over(r->method->code);
    struct cursor insertions = cursor_over(buffer_span(&r->plan->insertions));
    for (; cursor_more(&c); r->count++) {
        struct placed placed = {.is = il_take(r->method, &c)};
        uint16_t opcode = is_dropped(r, placed.is.opcode) ? IL_NOP : placed.is.opcode;
        if (r->plan->fault.size && (opcode == IL_TAIL || opcode == IL_JMP))
            return "its explicit tail calls may recur, and would then overflow the stack under a "
                   "probe";
        placed.ends_tail_call = in_tail_call && opcode == IL_RET;
        in_tail_call = opcode == IL_TAIL || (in_tail_call && opcode != IL_RET);
        struct cursor next = insertions;
        if (cursor_more(&next) && cursor_uleb(&next) == placed.is.offset) {
            placed.inserted = cursor_block(&next);
            insertions = next;
        }
        buffer_add(all, &placed, sizeof(placed));
    }
    struct placed end = {.is.offset = (uint32_t)r->method->code.size};
    buffer_add(all, &end, sizeof(end));
    r->each = (void *)all->data;
    if (all->failed || !is_whole(r->plan))
        return OUT_OF_MEMORY;
    return c.failed || !r->count || cursor_more(&insertions) ? MALFORMED : NULL;
}

static size_t new_size(const struct rewriting *r, const struct placed *placed)
{
    if (placed->is.opcode == IL_RET && !placed->ends_tail_call)
        return r->plan->before_return.size + (r->plan->fault.size ? IL_BRANCH_SIZE : 1);
    return placed->widened ? IL_BRANCH_SIZE : placed[1].is.offset - placed->is.offset;
}

/* Widening a branch can push others out of range. After a few passes, this widens them all. */
static void lay_out(struct rewriting *r)
{
    for (unsigned pass = 0, widened = 1; widened; pass++) {
        size_t offset = r->plan->prologue.size;
        for (size_t i = 0; i <= r->count; i++) {
            r->each[i].new_offset = (uint32_t)offset;
            offset += i < r->count ? r->each[i].inserted.size + new_size(r, &r->each[i]) : 0;
        }
        r->sound &= offset < INT32_MAX;
        widened = 0;
        for (struct placed *placed = r->each; placed < r->each + r->count; placed++) {
            if (!il_is_short_branch(placed->is.opcode) || placed->widened)
                continue;
            int64_t distance = branch_distance(r, placed);
            placed->widened =
                distance < INT8_MIN || distance > INT8_MAX || pass == MAX_WIDENING_PASSES;
            widened += placed->widened;
        }
    }
}

static void add_u32(struct buffer *out, uint64_t value)
{
    buffer_add(out, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void write_instruction(struct rewriting *r, const struct placed *placed, struct buffer *out)
{
    uint16_t opcode = placed->is.opcode;
    buffer_add_span(out, placed->inserted);
    if (opcode == IL_RET && !placed->ends_tail_call) {
        buffer_add_span(out, buffer_span(&r->plan->before_return));
        il_add(out, r->plan->fault.size ? IL_LEAVE : IL_RET,
               blocks_of(r).epilogue - placed[1].new_offset);
    } else if (il_is_short_branch(opcode) || il_is_long_branch(opcode)) {
        if (placed->widened)
            opcode = opcode == IL_LEAVE_S ? IL_LEAVE : (uint16_t)(opcode - IL_BR_S + IL_BR);
        il_add(out, opcode, (uint64_t)branch_distance(r, placed));
    } else if (is_dropped(r, opcode)) {
        il_add(out, IL_NOP, 0);
        il_add(out, IL_NOP, 0);
    } else if (opcode == IL_SWITCH) {
        struct cursor c = cursor_over(placed->is.operand);
        buffer_add_byte(out, IL_SWITCH);
        for (add_u32(out, cursor_u32(&c)); cursor_more(&c);)
            add_u32(out, (uint64_t)distance_of(r, placed, (int32_t)cursor_u32(&c)));
    } else {
        buffer_add(out, r->method->code.data + placed->is.offset,
                   placed[1].is.offset - placed->is.offset);
    }
}

static void write_clause(struct il_clause clause, struct buffer *out)
{
    const uint32_t fields[] = {clause.kind,
                               clause.try_start,
                               clause.try_end - clause.try_start,
                               clause.handler_start,
                               clause.handler_end - clause.handler_start,
                               clause.type_or_filter};
    buffer_add(out, fields, sizeof(fields));
}

/* The format lists inner clauses first, so the added clauses, which are outermost, go last. */
static void write_clauses(struct rewriting *r, size_t count, struct buffer *out)
{
    add_u32(out, FAT_CLAUSES | (4 + count * sizeof(struct il_clause)) << 8);
    const struct il_clause *clauses = (const void *)r->method->clauses.data;
    for (size_t i = 0; i < r->method->clauses.size / sizeof(*clauses); i++) {
        struct il_clause old = clauses[i];
        write_clause((struct il_clause){old.kind, moved(r, old.try_start), moved(r, old.try_end),
                                        moved(r, old.handler_start), moved(r, old.handler_end),
                                        old.kind & IL_CLAUSE_FILTER ? moved(r, old.type_or_filter)
                                                                    : old.type_or_filter},
                     out);
    }
    uint32_t start = r->each->new_offset;
    struct blocks at = blocks_of(r);
    if (r->plan->on_exception.size)
        write_clause(
            (struct il_clause){IL_CLAUSE_FILTER, start, at.filter, at.handler, at.fault, at.filter},
            out);
    if (r->plan->fault.size)
        write_clause((struct il_clause){IL_CLAUSE_FAULT, start, at.fault, at.fault, at.epilogue, 0},
                     out);
}

static void write_body(struct rewriting *r, struct buffer *out)
{
    const struct il_method *method = r->method;
    const struct il_plan *plan = r->plan;
    size_t start = out->size;
    size_t clauses = method->clauses.size / sizeof(struct il_clause) + (plan->fault.size > 0) +
                     (plan->on_exception.size > 0);
    uint32_t max_stack = (uint32_t)method->max_stack + plan->added_stack;
    r->sound &= clauses <= MAX_CLAUSES && max_stack <= UINT16_MAX;
    add_u32(out, FAT_HEADER | (clauses ? MORE_SECTIONS : 0U) |
                     (method->zeroes_locals ? ZERO_LOCALS : 0U) | max_stack << 16);
    add_u32(out, blocks_of(r).epilogue + plan->epilogue.size);
    add_u32(out, plan->locals ? plan->locals : method->locals);
    buffer_add_span(out, buffer_span(&plan->prologue));
    for (size_t i = 0; i < r->count; i++)
        write_instruction(r, &r->each[i], out);
    if (plan->on_exception.size) {
        buffer_add_span(out, buffer_span(&plan->on_exception));
        buffer_add(out, filter_end, sizeof(filter_end));
        buffer_add(out, unused_handler, sizeof(unused_handler));
    }
    buffer_add_span(out, buffer_span(&plan->fault));
    buffer_add_span(out, buffer_span(&plan->epilogue));
    if (clauses) {
        buffer_add(out, "\0\0\0", (start - out->size) % 4);
        write_clauses(r, clauses, out);
    }
}

const char *il_rewrite(const struct il_method *method, const struct il_plan *plan,
                       struct buffer *body, struct buffer *shifts)
{
    struct rewriting r = {.method = method, .plan = plan, .sound = true};
    struct buffer all = {0};
    const char *failure = decode(&r, &all);
    if (!failure) {
        lay_out(&r);
        write_body(&r, body);
        for (size_t i = 0; i < r.count; i++)
            buffer_add(shifts, &(struct il_shift){r.each[i].is.offset, r.each[i].new_offset},
                       sizeof(struct il_shift));
        failure = body->failed || shifts->failed ? OUT_OF_MEMORY : r.sound ? NULL : MALFORMED;
    }
    buffer_free(&all);
    return failure;
}
