/* What the application's threads share with the agent's. It also runs under ThreadSanitizer. */
#include "agent/core/callback_guard.h"
#include "agent/events/event_aggregate.h"
#include "agent/requests/request_queue.h"
#include "agent/unwind/code_map.h"
#include "shared/platform/os_thread.h"
#include "unit.h"

#include <pthread.h>
#include <sched.h>

enum { WRITERS = 4, ENTRIES = 30000 };

struct numbered {
    uint32_t writer;
    uint32_t number;
    uint32_t size;
    uint8_t bytes[];
};

static struct ring ring;
static uint32_t next_number[WRITERS];

static void *write_entries(void *argument)
{
    uint32_t writer = (uint32_t)(uintptr_t)argument;
    for (uint32_t number = 0; number < ENTRIES; number++) {
        uint64_t chance = hash_u64(idmap_pair(writer + 1, number));
        uint32_t size = (uint32_t)(chance % (chance >> 56 ? 200 : 100000));
        struct numbered *entry;
        while (!(entry = ring_reserve(&ring, sizeof(*entry) + size, 0)))
            sched_yield();
        *entry = (struct numbered){writer, number, size};
        memset(entry->bytes, (uint8_t)number, size);
        ring_commit(entry);
    }
    return NULL;
}

static void check_entry(const void *content)
{
    const struct numbered *entry = content;
    assert_int_equal(entry->number, next_number[entry->writer]++);
    if (entry->size) {
        assert_int_equal(entry->bytes[0], (uint8_t)entry->number);
        assert_int_equal(memcmp(entry->bytes, entry->bytes + 1, entry->size - 1), 0);
    }
}

static void run_writers(void *(*write)(void *), bool (*read_until_done)(void))
{
    pthread_t writers[WRITERS];
    for (uintptr_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&writers[i], NULL, write, (void *)i), 0);
    while (!read_until_done())
        sched_yield();
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
}

static bool all_have_reached(uint32_t count)
{
    for (size_t i = 0; i < WRITERS; i++) {
        if (next_number[i] < count)
            return false;
    }
    return true;
}

static bool read_entries(void)
{
    ring_drain(&ring, check_entry);
    return all_have_reached(ENTRIES);
}

TEST(a_ring_delivers_every_entry_whole_and_in_order)
{
    assert_true(ring_start(&ring, (size_t)4 * RING_BLOCK_SIZE));
    run_writers(write_entries, read_entries);
    assert_true(ring.head == ring.tail && ring.head > 20 * ring.capacity);
    ring_stop(&ring);
}

static void ignore_entry(const void *entry)
{
    (void)entry;
}

TEST(a_ring_keeps_room_and_stops_at_an_unfinished_entry)
{
    assert_true(ring_start(&ring, (size_t)4 * RING_BLOCK_SIZE));
    void *unfinished = ring_reserve(&ring, 8, 0);
    for (void *entry; (entry = ring_reserve(&ring, 1000, ring.capacity / 2));)
        ring_commit(entry);
    assert_in_range(ring.head, ring.capacity / 2 - 1008, ring.capacity / 2);
    assert_null(ring_reserve(&ring, RING_MAX_ENTRY + 1, 0));
    assert_false(ring_drain(&ring, ignore_entry));
    assert_int_equal(ring.tail, 0);
    ring_commit(unfinished);
    assert_true(ring_drain(&ring, ignore_entry));
    assert_int_equal(ring.tail, ring.head);
    ring_stop(&ring);
}

enum { QUEUED = 200000 };

static void *queue_entries(void *argument)
{
    for (uint32_t number = 0; number < QUEUED; number++)
        assert_true(request_queue_put(&(struct numbered){(uint32_t)(uintptr_t)argument, number, 0},
                                      sizeof(struct numbered)));
    return NULL;
}

/* It pauses now and then, so that the queue overflows and recovers many times. */
static bool read_queue(void)
{
    static uint64_t reads;
    os_thread_sleep_us(hash_u64(++reads) % 2 ? 5000 : 0);
    request_queue_drain(check_entry);
    return all_have_reached(QUEUED);
}

TEST(the_queue_of_requests_keeps_its_order_when_it_overflows)
{
    memset(next_number, 0, sizeof(next_number));
    assert_true(request_queue_start());
    queue_entries(NULL);
    request_queue_drain(check_entry);
    assert_int_equal(next_number[0], QUEUED);
    next_number[0] = 0;
    run_writers(queue_entries, read_queue);
    request_queue_stop();
}

enum { KEYS = 2000 };

static struct event_aggregate sums[KEYS];
static uint64_t summed;

static struct event_aggregate nth_aggregate(uint32_t writer, uint32_t number)
{
    uint64_t chance = hash_u64(idmap_pair(writer + 1, number));
    uint64_t duration = chance >> 48;
    return (struct event_aggregate){
        {.kind = AGGREGATE_THROW, .stack = chance % (number % 2 ? 3 : KEYS)},
        0,
        1,
        duration,
        duration};
}

static void add_to(struct event_aggregate *sum, const struct event_aggregate *aggregate)
{
    sum->count += aggregate->count;
    sum->amount += aggregate->amount;
    sum->largest = aggregate->largest > sum->largest ? aggregate->largest : sum->largest;
}

static void sum_aggregate(const void *content)
{
    struct event_aggregate aggregate = aggregate_unpack(content);
    add_to(&sums[aggregate.key.stack], &aggregate);
    summed += aggregate.count;
}

static void *add_aggregates(void *argument)
{
    for (uint32_t number = 0; number < ENTRIES; number++) {
        struct event_aggregate aggregate = nth_aggregate((uint32_t)(uintptr_t)argument, number);
        aggregate_add(&aggregate);
    }
    return NULL;
}

static void read_event_queue_entry(const void *content)
{
    const struct event_queue_entry *entry = content;
    entry->read(entry->content);
}

static bool read_aggregates(void)
{
    aggregates_evict_all();
    ring_drain(&event_queue, read_event_queue_entry);
    return summed + event_queue_lost >= (uint64_t)WRITERS * ENTRIES;
}

TEST(aggregates_add_up_exactly_under_contention)
{
    assert_true(ring_start(&event_queue, EVENT_QUEUE_SIZE) && aggregates_start());
    aggregate_table->read = sum_aggregate;
    run_writers(add_aggregates, read_aggregates);
    static struct event_aggregate expected[KEYS];
    for (uint32_t i = 0; i < WRITERS * ENTRIES; i++) {
        struct event_aggregate aggregate = nth_aggregate(i / ENTRIES, i % ENTRIES);
        add_to(&expected[aggregate.key.stack], &aggregate);
    }
    assert_memory_equal(sums, expected, sizeof(sums));
    aggregates_stop();
    ring_stop(&event_queue);
}

TEST(what_a_full_event_queue_cannot_take_is_counted)
{
    assert_true(ring_start(&event_queue, (size_t)4 * RING_BLOCK_SIZE) && aggregates_start());
    aggregate_table->read = sum_aggregate;
    summed = 0;
    add_aggregates(NULL);
    read_aggregates();
    assert_true(event_queue_lost > 0);
    assert_int_equal(summed + event_queue_lost, ENTRIES);
    aggregates_stop();
    ring_stop(&event_queue);
}

enum { ROUNDS = 3000, LASTING_CODE = 0x10000, CODE_SIZE = 16 };

static atomic_uint rounds_done;
static atomic_uint mistakes;
static struct managed_code *passing[ROUNDS];

static struct managed_code *insert_code(uintptr_t start)
{
    struct managed_code *entry = managed_code_new(
        (struct code){.kind = CODE_JIT, .start = start, .size = CODE_SIZE}, (struct span){0});
    code_map_insert(entry);
    return entry;
}

static void *find_code(__attribute__((unused)) void *argument)
{
    for (uintptr_t i = 0; rounds_done < ROUNDS; i++) {
        const struct managed_code *other = code_map_find(LASTING_CODE + i % 4 * CODE_SIZE);
        mistakes += other ? other->code.start != LASTING_CODE + i % 4 * CODE_SIZE : i % 4 == 0;
        if (i % 64 == 0)
            sched_yield();
    }
    return NULL;
}

static bool replace_code(void)
{
    unsigned round = rounds_done;
    if (round >= 2)
        code_map_remove(passing[round - 2]);
    passing[round] = insert_code(LASTING_CODE + (uintptr_t)(1 + round % 3) * CODE_SIZE);
    return ++rounds_done == ROUNDS;
}

static void free_code(struct managed_code *entry)
{
    free(entry);
}

TEST(a_reader_finds_lasting_code_while_its_neighbours_come_and_go)
{
    assert_true(code_map_start());
    insert_code(LASTING_CODE);
    run_writers(find_code, replace_code);
    assert_int_equal(mistakes, 0);
    code_map_stop(free_code);
    for (size_t i = 0; i < ROUNDS - 2; i++)
        free(passing[i]);
}

static unsigned *session_counts;
static atomic_uint entered;
static unsigned counted;

static void *call_back(void *argument)
{
    while (rounds_done < ROUNDS / 10) {
        IN_SESSION(session_counts[(uintptr_t)argument]++; entered++);
        sched_yield();
    }
    return NULL;
}

static bool run_session(void)
{
    session_counts = calloc(WRITERS, sizeof(*session_counts));
    callback_guard.open = true;
    while (entered == counted)
        sched_yield();
    callback_guard.open = false;
    while (!callback_guard_wait())
        continue;
    for (size_t i = 0; i < WRITERS; i++)
        counted += session_counts[i];
    free(session_counts);
    return ++rounds_done == ROUNDS / 10;
}

TEST(a_closed_callback_guard_lets_no_thread_near_the_sessions_memory)
{
    rounds_done = 0;
    run_writers(call_back, run_session);
    assert_int_equal(counted, entered);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_delivers_every_entry_whole_and_in_order),
        cmocka_unit_test(a_ring_keeps_room_and_stops_at_an_unfinished_entry),
        cmocka_unit_test(the_queue_of_requests_keeps_its_order_when_it_overflows),
        cmocka_unit_test(aggregates_add_up_exactly_under_contention),
        cmocka_unit_test(what_a_full_event_queue_cannot_take_is_counted),
        cmocka_unit_test(a_reader_finds_lasting_code_while_its_neighbours_come_and_go),
        cmocka_unit_test(a_closed_callback_guard_lets_no_thread_near_the_sessions_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
