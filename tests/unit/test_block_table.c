#include "agent/native/block_table.h"
#include "unit.h"

enum { ADDRESSES = 3 * BLOCK_WAYS };

/* A block's size is its index here, and its time counts the blocks that were added before it. */
static struct model {
    uintptr_t address;
    uint64_t time; /* zero while it is free */
    uint64_t visited_time;
    struct block_id id;
} blocks[ADDRESSES];

static void visit(struct block_id id, const struct native_birth *birth)
{
    struct model *block = &blocks[birth->size];
    assert_int_equal(birth->time, block->time);
    assert_int_not_equal(block->visited_time, block->time);
    block->visited_time = block->time;
    block->id = id;
}

/* All the addresses are in one group, so that it is often full. */
static void choose_addresses(void)
{
    uintptr_t address = 16 * (1 + random_below(1 << 30));
    uint32_t group = block_group_of(address);
    for (size_t count = 0; count < ADDRESSES; address += 16) {
        if (block_group_of(address) == group)
            blocks[count++].address = address;
    }
}

TEST(each_block_is_visited_once_and_known_until_it_is_freed)
{
    assert_true(block_table_start());
    choose_addresses();
    size_t alive = 0;
    for (uint64_t time = 1; time < 5000; time++) {
        size_t index = random_below(ADDRESSES);
        struct model *block = &blocks[index];
        if (block->time || random_below(2)) {
            block_table_remove(block->address);
            alive -= block->time != 0;
            block->time = 0;
        } else {
            struct native_birth birth = {.time = time, .size = index};
            assert_int_equal(block_table_add(block->address, &birth), alive < BLOCK_WAYS);
            block->time = alive < BLOCK_WAYS ? time : 0;
            alive += block->time != 0;
        }
        assert_int_equal(block_table_may_have(block->address), alive > 0);
        if (random_below(4))
            continue;
        block_table_each_new(visit);
        for (size_t i = 0; i < ADDRESSES; i++) {
            assert_true(!blocks[i].time || blocks[i].visited_time == blocks[i].time);
            assert_true(!blocks[i].id.tag ||
                        block_table_has(blocks[i].id) == (blocks[i].time != 0));
        }
    }
    block_table_stop();
    assert_false(block_table_may_have(blocks[0].address));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_block_is_visited_once_and_known_until_it_is_freed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
