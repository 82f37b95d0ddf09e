#include "shared/platform/local_socket.h"
#include "shared/platform/os_process.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"
#include "unit.h"

#include <stdatomic.h>

TEST(discarding_zeroes_from_any_offset_and_spares_what_is_before)
{
    size_t size = 3 * page_size();
    uint8_t *pages = pages_reserve(size);
    for (int round = 0; round < 50; round++) {
        size_t start = round ? random_below(size) : 0;
        memset(pages, 1, size);
        assert_true(pages_discard(pages + start, size - start));
        assert_ptr_equal(memchr(pages, 0, size), pages + start);
        assert_null(memchr(pages + start, 1, size - start));
    }
    pages_release(pages, size);
}

static bool note_if_holder(struct mapping mapping, void *context)
{
    struct mapping *sought = context;
    if (mapping.start <= sought->start && sought->start < mapping.end)
        *sought = mapping;
    return true;
}

static struct mapping mapping_at(uintptr_t address)
{
    struct mapping found = {.start = address};
    assert_true(os_process_each_mapping(note_if_holder, &found));
    return found;
}

TEST(mappings_tell_code_from_data_and_released_pages_are_unreadable)
{
    void *page = pages_reserve(page_size());
    struct mapping data = mapping_at((uintptr_t)page);
    struct mapping code = mapping_at((uintptr_t)mapping_at);
    assert_true(data.is_readable && data.is_writable && !data.is_executable);
    assert_true(code.is_readable && !code.is_writable && code.is_executable);
    assert_true(data.is_anonymous && !code.is_anonymous);
    assert_true(page_is_readable((uintptr_t)page));
    pages_release(page, page_size());
    assert_false(page_is_readable((uintptr_t)page));
    assert_false(page_is_readable(0));
}

static pthread_mutex_t held_by_test = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t waiter;

static void *wait_for_test(void *unused)
{
    os_thread_set_name("a name of 15 ch");
    waiter = os_thread_id();
    pthread_mutex_lock(&held_by_test);
    pthread_mutex_unlock(&held_by_test);
    return unused;
}

TEST(a_waiting_thread_is_listed_and_can_be_examined)
{
    pthread_t thread;
    pthread_mutex_lock(&held_by_test);
    assert_true(os_thread_start(&thread, wait_for_test, NULL, 1 << 20));
    uintptr_t sp;
    uintptr_t pc;
    while (!waiter || !os_thread_is_asleep_or_gone(waiter) ||
           !os_thread_read_position(waiter, &sp, &pc))
        os_thread_sleep_us(1000);
    assert_true(mapping_at(sp).is_writable && mapping_at(pc).is_executable);
    assert_false(os_thread_is_asleep_or_gone(os_thread_id()));

    char name[THREAD_NAME_SIZE];
    assert_true(os_thread_read_name(waiter, name));
    assert_string_equal(name, "a name of 15 ch");
    struct buffer tids = {0};
    os_threads_list(&tids);
    assert_int_equal(tids.size, os_threads_count() * sizeof(uint32_t));
    assert_non_null(memmem(tids.data, tids.size, &(pid_t){waiter}, sizeof(pid_t)));
    buffer_free(&tids);
    assert_true(os_thread_exists(waiter) && os_thread_cpu_ns(waiter) > 0);

    pthread_mutex_unlock(&held_by_test);
    assert_true(os_thread_join_unless_stuck(thread, 60, 60));
    while (!os_thread_has_ended(waiter))
        os_thread_sleep_us(1000);
    assert_false(os_thread_exists(waiter));
    assert_int_equal(os_thread_cpu_ns(waiter), 0);
}

TEST(a_socket_tells_no_data_yet_from_the_end)
{
    struct buffer name = {0};
    buffer_add_format(&name, "corscope-test-%d", os_process_id());
    struct local_listener listener = {0};
    assert_false(local_socket_is_open(local_socket_connect(buffer_span(&name))));
    assert_true(local_listener_open(&listener, buffer_span(&name), 1));
    bool is_idle;
    assert_false(local_socket_is_open(local_listener_accept(&listener, &is_idle)));
    assert_true(is_idle);

    struct local_socket client = local_socket_connect(buffer_span(&name));
    assert_true(local_sockets_wait(listener.socket, NULL, 0, READY_TO_RECEIVE, 0));
    struct local_socket server = local_listener_accept(&listener, &is_idle);
    char room[8];
    assert_int_equal(local_socket_receive(server, room, sizeof(room)), SOCKET_NOT_READY);
    assert_int_equal(local_socket_send(client, span_of_string("abc")), 3);
    assert_int_equal(local_socket_receive(server, room, sizeof(room)), 3);
    assert_false(local_socket_peer_has_closed(server));

    local_socket_close(&client);
    assert_true(local_socket_peer_has_closed(server));
    assert_int_equal(local_socket_receive(server, room, sizeof(room)), SOCKET_ENDED);
    assert_int_equal(local_socket_send(server, span_of_string("abc")), SOCKET_ENDED);
    local_socket_close(&server);
    local_socket_close(&listener.socket);
    buffer_free(&name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(discarding_zeroes_from_any_offset_and_spares_what_is_before),
        cmocka_unit_test(mappings_tell_code_from_data_and_released_pages_are_unreadable),
        cmocka_unit_test(a_waiting_thread_is_listed_and_can_be_examined),
        cmocka_unit_test(a_socket_tells_no_data_yet_from_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
