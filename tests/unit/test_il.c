/* The IL reader and rewriter, on made-up bodies and on every method of the assemblies named. */
#include "unit.h"

#include "shared/image/il.h"
#include "shared/image/members.h"
#include "shared/image/pe.h"
#include "shared/image/signature.h"

/* A body in a form that does not depend on where its instructions lie. */
struct listing {
    struct il_method method;
    struct il_instruction *each;
    uint32_t *index_at; /* by offset, plus one */
};

static struct listing list(struct span body)
{
    struct listing listing = {0};
    assert_true(il_read(body, &listing.method));
    listing.index_at = xcalloc(listing.method.code.size + 1, sizeof(*listing.index_at));
    struct cursor c = cursor_over(listing.method.code);
    while (cursor_more(&c)) {
        arrput(listing.each, il_take(&listing.method, &c));
        listing.index_at[arrlast(listing.each).offset] = (uint32_t)arrlenu(listing.each);
    }
    assert_false(c.failed);
    return listing;
}

static void listing_free(struct listing *listing)
{
    buffer_free(&listing->method.clauses);
    arrfree(listing->each);
    free(listing->index_at);
}

static uint16_t long_form(uint16_t opcode)
{
    return opcode >= IL_BR_S && opcode <= IL_BLT_UN_S ? (uint16_t)(opcode + IL_BR - IL_BR_S)
           : opcode == IL_LEAVE_S                     ? IL_LEAVE
                                                      : opcode;
}

static uint32_t *targets_of(struct il_instruction is)
{
    uint16_t opcode = long_form(is.opcode);
    uint32_t *targets = NULL;
    if ((opcode < IL_BR || opcode > IL_SWITCH) && opcode != IL_LEAVE)
        return NULL;
    int64_t next = (int64_t)(is.offset + 1 + is.operand.size);
    for (struct cursor c = cursor_at(is.operand, opcode == IL_SWITCH ? 4 : 0); cursor_more(&c);)
        arrput(targets,
               (uint32_t)(next + (c.left == 1 ? (int8_t)cursor_u8(&c) : (int32_t)cursor_u32(&c))));
    return targets;
}

static void add_padding(struct buffer *code, uint64_t size)
{
    while (size-- > 0)
        buffer_add_byte(code, IL_NOP);
}

/* Padding of any size stands for probes, and pushes short branches out of their range. */
static struct il_plan random_plan(const struct listing *old, uint32_t *inserted)
{
    struct il_plan plan = {.added_stack = 3};
    add_padding(&plan.prologue, random_below(9));
    add_padding(&plan.before_return, random_below(200));
    for (size_t i = 0; i < arrlenu(old->each); i++) {
        struct buffer code = {0};
        inserted[i] = random_below(10) ? 0 : (uint32_t)random_below(150);
        add_padding(&code, inserted[i]);
        il_insert(&plan, old->each[i].offset, &code);
    }
    if (random_below(2)) {
        il_add(&plan.fault, IL_ENDFAULT, 0);
        il_add(&plan.epilogue, IL_RET, 0);
        if (random_below(2))
            il_add(&plan.on_exception, IL_POP, 0);
    }
    return plan;
}

static uint32_t moved(const struct listing *old, const struct il_shift *shifts, uint32_t offset,
                      uint32_t end)
{
    assert_true(offset == old->method.code.size || old->index_at[offset]);
    return old->index_at[offset] ? shifts[old->index_at[offset] - 1].new_offset : end;
}

static struct il_instruction instruction_at(const struct listing *listing, size_t offset)
{
    assert_true(offset < listing->method.code.size && listing->index_at[offset]);
    return listing->each[listing->index_at[offset] - 1];
}

static void check_clauses(const struct listing *old, const struct listing *new,
                          const struct il_plan *plan, const struct il_shift *shifts, uint32_t end)
{
    const struct il_clause *before = (const void *)old->method.clauses.data;
    const struct il_clause *after = (const void *)new->method.clauses.data;
    size_t count = old->method.clauses.size / sizeof(*before);
    size_t added = (size_t)(plan->fault.size > 0) + (plan->on_exception.size > 0);
    assert_int_equal(new->method.clauses.size / sizeof(*after), count + added);
    for (size_t i = 0; i < count; i++) {
        struct il_clause is = before[i];
        struct il_clause expected = {is.kind,
                                     moved(old, shifts, is.try_start, end),
                                     moved(old, shifts, is.try_end, end),
                                     moved(old, shifts, is.handler_start, end),
                                     moved(old, shifts, is.handler_end, end),
                                     is.kind == IL_CLAUSE_FILTER
                                         ? moved(old, shifts, is.type_or_filter, end)
                                         : is.type_or_filter};
        assert_memory_equal(&after[i], &expected, sizeof(expected));
    }
    for (size_t i = count; i < count + added; i++) {
        assert_int_equal(after[i].try_start, plan->prologue.size);
        assert_int_equal(after[i].try_end, i == count ? end : after[count].handler_end);
        assert_int_equal(instruction_at(new, after[i].handler_start).opcode,
                         after[i].kind == IL_CLAUSE_FAULT ? IL_ENDFAULT : IL_POP);
    }
}

static void check_instruction(const struct listing *old, struct il_instruction before,
                              struct il_instruction after, const struct il_shift *shifts)
{
    uint32_t *old_targets = targets_of(before);
    uint32_t *new_targets = targets_of(after);
    assert_int_equal(long_form(after.opcode), long_form(before.opcode));
    assert_int_equal(arrlenu(new_targets), arrlenu(old_targets));
    for (size_t n = 0; n < arrlenu(old_targets) && n < arrlenu(new_targets); n++)
        assert_int_equal(new_targets[n], moved(old, shifts, old_targets[n], 0));
    assert_true(old_targets || span_equal(before.operand, after.operand));
    arrfree(old_targets);
    arrfree(new_targets);
}

static void check_with_probes(const struct listing *old)
{
    uint32_t *inserted = xcalloc(arrlenu(old->each), sizeof(*inserted));
    struct il_plan plan = random_plan(old, inserted);
    struct buffer body = {0};
    struct buffer moves = {0};
    const char *failure = il_rewrite(&old->method, &plan, &body, &moves);
    assert_true(!failure || strstr(failure, "tail call"));
    if (!failure) {
        struct listing new = list(buffer_span(&body));
        const struct il_shift *shifts = (const void *)moves.data;
        uint32_t end = 0;
        for (size_t i = 0; i < arrlenu(old->each); i++) {
            struct il_instruction before = old->each[i];
            bool returns =
                before.opcode == IL_RET && !(i > 1 && old->each[i - 2].opcode == IL_TAIL);
            struct il_instruction after = instruction_at(
                &new, shifts[i].new_offset + inserted[i] + (returns ? plan.before_return.size : 0));
            end = after.offset + (after.opcode > UINT8_MAX ? 2 : 1) + (uint32_t)after.operand.size;
            struct cursor distance = cursor_over(after.operand);
            assert_int_equal(shifts[i].old_offset, before.offset);
            if (returns && plan.fault.size)
                assert_true(after.opcode == IL_LEAVE &&
                            end + cursor_u32(&distance) + 1 == new.method.code.size);
            else
                check_instruction(old, before, after, shifts);
        }
        check_clauses(old, &new, &plan, shifts, end);
        assert_int_equal(new.method.max_stack, old->method.max_stack + 3);
        listing_free(&new);
    }
    buffer_free(&body);
    buffer_free(&moves);
    il_plan_free(&plan);
    free(inserted);
}

static void check_unchanged(const struct il_method *old)
{
    struct buffer body = {0};
    struct buffer shifts = {0};
    struct il_method new;
    assert_null(il_rewrite(old, &(struct il_plan){0}, &body, &shifts));
    assert_true(il_read(buffer_span(&body), &new));
    assert_true(span_equal(new.code, old->code) &&
                span_equal(buffer_span(&new.clauses), buffer_span(&old->clauses)));
    assert_true(new.max_stack == old->max_stack &&new.locals == old->locals &&new.zeroes_locals ==
                old->zeroes_locals);
    buffer_free(&new.clauses);
    buffer_free(&body);
    buffer_free(&shifts);
}

static void check_signatures(const struct metadata *metadata, uint32_t method, uint32_t locals)
{
    struct method_signature signature;
    assert_true(signature_read(metadata_signature(metadata, method), &signature));
    struct span blob = metadata_signature(metadata, locals);
    struct span types;
    uint32_t count;
    assert_true(!locals || (signature_read_locals(blob, &count, &types) &&
                            types.data + types.size == blob.data + blob.size));
}

static void for_each_body(const char *path,
                          void (*check)(const struct metadata *, uint32_t, struct span))
{
    struct buffer file = read_fixture(path);
    struct pe pe;
    struct metadata metadata = {0};
    assert_true(pe_open(&pe, buffer_span(&file), PE_FLAT) &&
                metadata_open(&metadata, pe_metadata(&pe)));
    unsigned count = 0;
    for (uint32_t row = 1; row <= metadata.tables[TABLE_METHOD_DEF].count; row++) {
        uint32_t address = metadata_method(&metadata, row).address;
        if (address)
            check(&metadata, TABLE_METHOD_DEF << 24 | row, pe_from_address(&pe, address));
        count += address > 0;
    }
    print_message("%u bodies in %s\n", count, path);
    assert_true(count > 0);
    buffer_free(&file);
}

static void round_trip(const struct metadata *metadata, uint32_t method, struct span body)
{
    struct listing old = list(body);
    check_unchanged(&old.method);
    check_with_probes(&old);
    check_signatures(metadata, method, old.method.locals);
    listing_free(&old);
}

static void damage(const struct metadata *metadata, uint32_t method, struct span body)
{
    for (int round = 0; round < 40; round++) {
        struct span damaged = mutate(span_slice(body, 0, body.size < 400 ? body.size : 400));
        struct span blob = mutate(metadata_signature(metadata, method));
        struct il_method read;
        struct method_signature signature;
        struct buffer out = {0};
        struct buffer shifts = {0};
        /* Whatever is accepted must come out well-formed. */
        if (il_read(damaged, &read) && !il_rewrite(&read, &(struct il_plan){0}, &out, &shifts)) {
            struct listing again = list(buffer_span(&out));
            assert_true(span_equal(again.method.code, read.code));
            listing_free(&again);
        }
        if (signature_read(blob, &signature))
            signature_spell_parameters(metadata, &signature, &out);
        buffer_free(&read.clauses);
        buffer_free(&out);
        buffer_free(&shifts);
        free((void *)damaged.data);
        free((void *)blob.data);
    }
}

static char **assemblies;

TEST(every_body_round_trips)
{
    for_each_body(PROGRAM_FILES "/../portable/Workloads.dll", round_trip);
    for (char **path = assemblies; *path; path++)
        for_each_body(*path, round_trip);
}

TEST(damaged_bodies_are_refused_or_kept)
{
    for_each_body(PROGRAM_FILES "/../portable/Workloads.dll", damage);
}

static const char *attach_error_in(struct span code, bool wrapped)
{
    struct il_plan plan = {0};
    struct buffer body = {0};
    struct buffer shifts = {0};
    if (wrapped)
        il_add(&plan.fault, IL_ENDFAULT, 0);
    const char *failure = il_rewrite(&(struct il_method){.code = code}, &plan, &body, &shifts);
    il_plan_free(&plan);
    buffer_free(&body);
    buffer_free(&shifts);
    return failure ? failure : "";
}

/* Each part of a plan gets one byte that names the plan, in place of real code. */
static struct il_plan marked_plan(uint8_t mark, struct buffer *expected_at, uint32_t offsets)
{
    struct il_plan plan = {.added_stack = (uint16_t)(mark * 5 % 7)};
    struct buffer *parts[] = {&plan.prologue, &plan.before_return, &plan.fault, &plan.on_exception,
                              &plan.epilogue};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_add_byte(parts[i], mark);
    for (uint32_t offset = 0; offset < offsets; offset++) {
        struct buffer code = {0};
        if (random_below(3))
            continue;
        buffer_add_byte(&code, mark);
        buffer_add_byte(&expected_at[offset], mark);
        il_insert(&plan, offset, &code);
    }
    return plan;
}

TEST(nested_plans_enter_in_order_and_exit_in_reverse)
{
    enum { OFFSETS = 150 };
    static const uint8_t nops[OFFSETS];
    for (int round = 0; round < 100; round++) {
        struct buffer expected_at[OFFSETS] = {0};
        struct il_plan plan = {0};
        for (uint8_t mark = 1; mark <= 3; mark++) {
            struct il_plan inner = marked_plan(mark, expected_at, OFFSETS);
            il_plan_nest(&plan, &inner);
            assert_int_equal(inner.prologue.size + inner.fault.size + inner.insertions.size, 0);
        }
        assert_int_equal(plan.added_stack, 5);
        const struct buffer *exits[] = {&plan.before_return, &plan.fault, &plan.on_exception,
                                        &plan.epilogue};
        for (size_t i = 0; i < COUNT_OF(exits); i++)
            assert_true(span_is(buffer_span(exits[i]), "\3\2\1"));

        struct buffer expected = {0};
        buffer_add_text(&expected, "\1\2\3");
        for (size_t offset = 0; offset < OFFSETS; offset++) {
            buffer_add_span(&expected, buffer_span(&expected_at[offset]));
            buffer_add_byte(&expected, IL_NOP);
            buffer_free(&expected_at[offset]);
        }
        struct buffer body = {0};
        struct buffer shifts = {0};
        struct il_method new;
        assert_null(
            il_rewrite(&(struct il_method){.code = {nops, OFFSETS}}, &plan, &body, &shifts));
        assert_true(il_read(buffer_span(&body), &new) && new.code.size > expected.size);
        assert_memory_equal(new.code.data, expected.data, expected.size);
        buffer_free(&new.clauses);
        buffer_free(&expected);
        buffer_free(&body);
        buffer_free(&shifts);
        il_plan_free(&plan);
    }
}

#define CODE(text) ((struct span){(const uint8_t *)(text), sizeof(text) - 1})

TEST(what_cannot_be_rewritten_has_its_reason)
{
    const struct span tail_call = CODE("\xfe\x14\x28\x01\0\0\x06\x2a");
    assert_non_null(strstr(attach_error_in(tail_call, true), "tail call"));
    assert_string_equal(attach_error_in(tail_call, false), "");
    assert_non_null(strstr(attach_error_in(CODE("\x27\x01\0\0\x06"), true), "tail call"));
    assert_non_null(strstr(attach_error_in(CODE("\x2b\x01\x1f\x07\x2a"), false), "malformed"));
    assert_non_null(strstr(attach_error_in(CODE("\x24\x2a"), false), "malformed"));
}

TEST(typed_parameter_lists_take_one_form)
{
    struct buffer out = {0};
    signature_normalise("( System.Int32, out Shop.Line[], List<String>, in decimal? )", &out);
    assert_string_equal(buffer_text(&out), "(int,refLine[],List<string>,refdecimal?)");
    buffer_free(&out);
}

int main(int argc, char **argv)
{
    (void)argc;
    assemblies = argv + 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_body_round_trips),
        cmocka_unit_test(damaged_bodies_are_refused_or_kept),
        cmocka_unit_test(nested_plans_enter_in_order_and_exit_in_reverse),
        cmocka_unit_test(what_cannot_be_rewritten_has_its_reason),
        cmocka_unit_test(typed_parameter_lists_take_one_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
