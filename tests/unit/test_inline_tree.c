/* The JIT's record of inlining: random trees, written as the runtime writes them. */
#include "shared/image/inline_tree.h"
#include "unit.h"

enum { MOST_NODES = 24, MOST_MAPPINGS = 60, ROUNDS = 500 };

#define FIRST_IL_OFFSET ((uint32_t)-2)

struct writer {
    struct buffer bytes;
    bool has_half;
};

static void put_nibble(struct writer *out, uint64_t nibble)
{
    if (out->has_half)
        out->bytes.data[out->bytes.size - 1] |= (uint8_t)(nibble << 4);
    else
        buffer_add_byte(&out->bytes, (uint8_t)nibble);
    out->has_half = !out->has_half;
}

static void put_unsigned(struct writer *out, uint32_t value)
{
    unsigned shift = 30;
    while (shift && !(value >> shift))
        shift -= 3;
    for (; shift; shift -= 3)
        put_nibble(out, 8 | (value >> shift & 7));
    put_nibble(out, value & 7);
}

static void put_change(struct writer *out, uint32_t *last, uint32_t value)
{
    int32_t change = (int32_t)(value - *last);
    put_unsigned(out, change < 0 ? (uint32_t)-change << 1 | 1 : (uint32_t)change << 1);
    *last = value;
}

struct example {
    uint32_t node_count;
    uint32_t mapping_count;
    struct inline_node nodes[MOST_NODES];
    struct inline_mapping mappings[MOST_MAPPINGS];
};

static struct example random_example(void)
{
    struct example it = {.node_count = 2 + (uint32_t)random_below(MOST_NODES - 1),
                         .mapping_count = (uint32_t)random_below(MOST_MAPPINGS + 1)};
    for (uint32_t i = 0; i < it.node_count; i++)
        it.nodes[i] = (struct inline_node){random_below(UINT64_MAX), (uint32_t)random_below(i),
                                           (uint32_t)random_below(5000)};
    for (uint32_t i = 0, offset = 0; i < it.mapping_count; i++)
        it.mappings[i] = (struct inline_mapping){offset += (uint32_t)random_below(20),
                                                 (uint32_t)random_below(it.node_count),
                                                 (uint32_t)random_below(5000)};
    return it;
}

static uint32_t next_child(const struct example *it, uint32_t parent, uint32_t after)
{
    for (uint32_t i = after + 1; i < it->node_count; i++) {
        if (it->nodes[i].parent == parent)
            return i;
    }
    return 0;
}

static struct buffer encode(const struct example *it)
{
    struct writer out = {0};
    put_unsigned(&out, it->node_count);
    put_unsigned(&out, it->mapping_count);
    uint32_t call_offset = FIRST_IL_OFFSET, child = 0, sibling = 0;
    for (uint32_t i = 0; i < it->node_count; i++) {
        for (unsigned shift = 0; shift < 64; shift += 4)
            put_nibble(&out, it->nodes[i].method >> shift & 15);
        put_change(&out, &call_offset, it->nodes[i].call_offset);
        put_change(&out, &child, next_child(it, i, i));
        put_change(&out, &sibling, i ? next_child(it, it->nodes[i].parent, i) : 0);
    }
    struct inline_mapping last = {.il_offset = FIRST_IL_OFFSET};
    for (uint32_t i = 0; i < it->mapping_count; i++) {
        put_unsigned(&out, it->mappings[i].native_offset - last.native_offset);
        last.native_offset = it->mappings[i].native_offset;
        put_change(&out, &last.node, it->mappings[i].node);
        put_change(&out, &last.il_offset, it->mappings[i].il_offset);
        put_unsigned(&out, 2);
    }
    return out.bytes;
}

TEST(a_tree_reads_back_as_it_was_written)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct example it = random_example();
        struct buffer bytes = encode(&it);
        assert_null(inline_tree_decode(buffer_span(&bytes), it.nodes->method + 1));
        struct inline_tree *tree = inline_tree_decode(buffer_span(&bytes), it.nodes->method);
        assert_non_null(tree);
        assert_int_equal(tree->node_count, it.node_count);
        assert_memory_equal(tree->nodes, it.nodes, it.node_count * sizeof(*it.nodes));
        uint32_t offset = (uint32_t)random_below(700);
        const struct inline_mapping *expected = NULL, *found = inline_tree_find(tree, offset);
        for (uint32_t i = 0; i < it.mapping_count && it.mappings[i].native_offset <= offset; i++)
            expected = &it.mappings[i];
        if (expected)
            assert_memory_equal(found, expected, sizeof(*found));
        else
            assert_null(found);
        free(tree);
        buffer_free(&bytes);
    }
}

TEST(damaged_bytes_give_no_tree_or_one_that_is_safe_to_climb)
{
    size_t accepted = 0;
    for (int round = 0; round < 10 * ROUNDS; round++) {
        struct example it = random_example();
        struct buffer bytes = encode(&it);
        struct span damaged = mutate(buffer_span(&bytes));
        struct inline_tree *tree = inline_tree_decode(damaged, it.nodes->method);
        for (uint32_t i = 1; tree && i < tree->node_count; i++)
            assert_true(tree->nodes[i].parent < i);
        for (uint32_t i = 0; tree && i < tree->mapping_count; i++)
            assert_true(tree->mappings[i].node < tree->node_count);
        accepted += tree != NULL;
        free(tree);
        free((void *)damaged.data);
        buffer_free(&bytes);
    }
    assert_in_range(accepted, 1, 5 * ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_reads_back_as_it_was_written),
        cmocka_unit_test(damaged_bytes_give_no_tree_or_one_that_is_safe_to_climb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
