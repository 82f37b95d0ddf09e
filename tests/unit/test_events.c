#include "agent/events/id_cache.h"
#include "agent/events/stack_packing.h"
#include "cli/analysis/deadlocks.h"
#include "unit.h"

TEST(a_key_in_use_keeps_its_id_while_memory_stays_bounded)
{
    struct id_cache ids;
    const uint64_t hot = hash_u64(1);
    assert_true(id_cache_start(&ids));
    id_cache_put(&ids, hot, 1);
    for (uint32_t id = 2; id < 5 * ID_CACHE_GENERATION_SIZE; id++) {
        assert_false(id_cache_has(&ids, hash_u64(id)));
        id_cache_announce(&ids, hash_u64(id));
        assert_true(id_cache_has(&ids, hash_u64(id)));
        id_cache_put(&ids, hash_u64(id), id);
        if (id % (ID_CACHE_GENERATION_SIZE / 2) == 0)
            assert_int_equal(id_cache_get(&ids, hot), 1);
    }
    assert_int_equal(id_cache_get(&ids, hash_u64(2)), 0);
    assert_true(ids.young.count + ids.old.count <= (size_t)2 * ID_CACHE_GENERATION_SIZE);
    id_cache_stop(&ids);
}

TEST(packed_stacks_come_out_as_they_went_in_though_some_are_dropped)
{
    static struct stack_history sent, received;
    static struct frame frames[MAX_WALK_FRAMES];
    static uint8_t packed[MAX_PACKED_STACK];
    static struct code codes[40];
    for (int round = 0; round < 3000; round++) {
        /* Stacks end at the array's end, so those that are changed little share their roots. */
        uint32_t depth = 1 + (uint32_t)random_below(round % 100 ? 80 : MAX_WALK_FRAMES);
        depth = round ? depth : MAX_WALK_FRAMES;
        struct frame *stack = frames + MAX_WALK_FRAMES - depth;
        for (uint64_t i = round ? random_below(depth + 1) : depth; i-- > 0;)
            stack[i] = (struct frame){&codes[random_below(COUNT_OF(codes))], random_below(9)};
        stack_pack(&sent, stack, depth, packed);
        if (random_below(10) == 0)
            stack_history_forget(&sent);
        else
            assert_memory_equal(stack_unpack(&received, packed, depth), stack,
                                depth * sizeof(*stack));
    }
    stack_pack(&sent, frames, MAX_WALK_FRAMES, packed);
    assert_int_equal(stack_pack(&sent, frames, MAX_WALK_FRAMES, packed), sizeof(uint16_t));
}

TEST(the_frames_of_a_recursion_take_a_byte_each_wherever_their_code_lies)
{
    enum { DEPTH = 40, FRAMES = 4 };
    static struct stack_history sent;
    static uint8_t packed[MAX_PACKED_STACK];
    static struct code code;
    for (int round = 0; round < 3000; round++) {
        struct frame frames[FRAMES];
        struct frame stack[DEPTH];
        for (size_t i = 0; i < FRAMES; i++)
            frames[i] = (struct frame){&code, random_below(1 << 20)};
        for (size_t i = 0; i < DEPTH; i++)
            stack[i] = frames[i % FRAMES];
        stack_history_forget(&sent);
        assert_in_range(stack_pack(&sent, stack, DEPTH, packed), DEPTH,
                        sizeof(uint16_t) + DEPTH + sizeof(frames));
    }
}

static bool is_on_cycle(const uint32_t *owners, uint32_t count, uint32_t thread)
{
    for (uint32_t steps = 0, id = owners[thread]; id && steps < count; steps++, id = owners[id]) {
        if (id == thread)
            return true;
    }
    return false;
}

TEST(deadlocks_are_exactly_the_cycles)
{
    enum { THREADS = 12 };
    for (int round = 0; round < 2000; round++) {
        struct recorded_process process = {0};
        uint32_t owners[THREADS + 1] = {0};
        for (uint32_t id = 1; id <= THREADS; id++) {
            arrput(process.threads, ((struct recorded_thread){.tid = 100 - id}));
            owners[id] = (uint32_t)random_below(THREADS + 1);
            if (owners[id])
                arrput(process.events.lock_owners,
                       ((struct recorded_lock_owner){id, owners[id], 0}));
        }
        int listed[THREADS + 1] = {0};
        struct deadlock *deadlocks = deadlocks_find(&process);
        for (size_t i = 0; i < arrlenu(deadlocks); i++) {
            const struct recorded_lock_owner *waits = deadlocks[i].waits;
            for (size_t n = 0, count = arrlenu(waits); n < count; n++) {
                assert_int_equal(waits[n].owner, waits[(n + 1) % count].waiter);
                listed[waits[n].waiter]++;
            }
        }
        for (uint32_t id = 1; id <= THREADS; id++)
            assert_int_equal(listed[id], is_on_cycle(owners, THREADS, id));
        deadlocks_free(deadlocks);
        process_free(&process);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_in_use_keeps_its_id_while_memory_stays_bounded),
        cmocka_unit_test(packed_stacks_come_out_as_they_went_in_though_some_are_dropped),
        cmocka_unit_test(the_frames_of_a_recursion_take_a_byte_each_wherever_their_code_lies),
        cmocka_unit_test(deadlocks_are_exactly_the_cycles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
