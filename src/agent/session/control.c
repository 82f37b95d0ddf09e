#include "agent/session/control.h"

#include "agent/core/channel.h"
#include "agent/core/main_slot.h"
#include "agent/core/sandbox.h"
#include "agent/session/membership.h"
#include "agent/unwind/libraries.h"
#include "shared/base/clock.h"
#include "shared/format/client_list.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/process_identity.h"

#include <pthread.h>
#include <stdlib.h>

#define REQUEST_TIMEOUT_NS (2 * NS_PER_S)

enum { BACKLOG = 2 * MAX_CLIENTS, ERROR_PAUSE_US = 200000, CALLER_POLL_MS = 100 };

_Static_assert((int)BACKLOG <= MAX_AWAITED_SOCKETS, "one wait must cover all callers");

static struct local_listener listener;
static bool is_exclusive;

/* The CLIs that have connected, and have yet to send all of their settings. */
static struct caller {
    struct local_socket socket;
    struct buffer request;
    uint64_t deadline;
} callers[BACKLOG];

static void remove_file(void)
{
    local_listener_remove_file(&listener);
}

static void leave_forked_child_alone(void)
{
    listener.path[0] = 0;
    local_socket_close(&listener.socket);
    for (size_t i = 0; i < BACKLOG; i++)
        local_socket_close(&callers[i].socket);
}

bool control_listen(struct span address)
{
    if (!local_listener_open(&listener, address, BACKLOG))
        return false;
    is_exclusive |= main_slot_is_held();
    channel_set_listener(listener.socket);
    pthread_atfork(NULL, NULL, leave_forked_child_alone);
    (void)atexit(remove_file);
    return true;
}

void control_listen_as(enum agent_role role)
{
    const struct library *self = libraries_find((uintptr_t)control_listen_as);
    struct process_identity process;
    if (!self || !process_identity_of_self(&process))
        return;
    struct buffer name = {0};
    agent_socket_name(&name, &process, self->loaded_build_id, role);
    is_exclusive = role == ROLE_HEAP_WALKER;
    if (!name.failed)
        control_listen(buffer_span(&name));
    buffer_free(&name);
}

bool control_is_listening(void)
{
    return local_socket_is_intact(listener.socket);
}

static void hang_up(struct caller *caller)
{
    local_socket_close(&caller->socket);
    buffer_free(&caller->request);
}

void control_close(void)
{
    local_socket_close(&listener.socket);
    remove_file();
    listener.path[0] = 0;
    for (size_t i = 0; i < BACKLOG; i++)
        hang_up(&callers[i]);
    channel_expect_request(false);
}

static void list_clients(struct local_socket caller)
{
    struct buffer list = {0};
    FOR_EACH_CLIENT (client, membership_recording())
        client_list_add(&list, client->settings);
    local_socket_send(caller, buffer_span(&list));
    buffer_free(&list);
}

/* After a refusal the CLI asks for the list of clients, so that it can name them to the user. */
static void refuse(struct local_socket caller, const char *reason)
{
    struct buffer out = {0};
    chunk_begin(&out);
    record_write(&out, RECORD_REFUSAL, span_of_string(reason));
    if (chunk_seal(&out, 0))
        local_socket_send(caller, buffer_span(&out));
    buffer_free(&out);
}

static struct client *make_client(const char *settings)
{
    enum { ATTEMPTS = 50, PAUSE_US = 2000 };
    /* We retry, because the slot of a client that has just left becomes free a moment later. */
    for (int attempt = 0;; attempt++) {
        channel_send_queued();
        membership_free_departed();
        struct client *client = client_new(settings, true);
        if (client || attempt == ATTEMPTS || membership_recording() == ALL_CLIENTS)
            return client;
        os_thread_sleep_us(PAUSE_US);
    }
}

static void answer(struct caller *caller)
{
    const char *settings = buffer_text(&caller->request);
    if (strcmp(settings, LIST_CLIENTS_REQUEST) == 0) {
        list_clients(caller->socket);
        return;
    }
    if (is_exclusive && membership_recording()) {
        refuse(caller->socket, REFUSAL_EXCLUSIVE);
        return;
    }
    struct client *client = make_client(settings);
    if (!client) {
        refuse(caller->socket, REFUSAL_FULL);
        return;
    }
    channel_adopt(client, caller->socket);
    caller->socket = (struct local_socket){0};
    if (membership_join(client))
        channel_send();
}

static void read_request(struct caller *caller)
{
    char piece[4096];
    ssize_t count = local_socket_is_intact(caller->socket) ? 1 : SOCKET_ENDED;
    while (count > 0 && caller->request.size < MAX_SETTINGS_SIZE &&
           (count = local_socket_receive(caller->socket, piece, sizeof(piece))) > 0) {
        buffer_add(&caller->request, piece, (size_t)count);
        if (!piece[count - 1] && !caller->request.failed) {
            answer(caller);
            break;
        }
    }
    if (count != SOCKET_NOT_READY || now_ns() > caller->deadline)
        hang_up(caller);
}

static void accept_callers(bool may_pause)
{
    for (struct caller *caller = callers; caller < callers + BACKLOG; caller++) {
        if (local_socket_is_open(caller->socket))
            continue;
        bool is_idle;
        *caller = (struct caller){local_listener_accept(&listener, &is_idle),
                                  .deadline = now_ns() + REQUEST_TIMEOUT_NS};
        if (local_socket_is_open(caller->socket))
            continue;
        if (is_idle)
            return;
        break;
    }
    /* We have no descriptor or no room for the caller. Without a pause, we would spin on it. */
    if (may_pause)
        os_thread_sleep_us(ERROR_PAUSE_US);
}

void control_serve(int timeout_ms)
{
    struct local_socket pending[BACKLOG];
    size_t count = 0;
    for (size_t i = 0; i < BACKLOG; i++) {
        if (local_socket_is_open(callers[i].socket))
            pending[count++] = callers[i].socket;
    }
    bool has_new_caller = local_sockets_wait(listener.socket, pending, count, READY_TO_RECEIVE,
                                             timeout_ms && count ? CALLER_POLL_MS : timeout_ms);
    /* Trying to accept is costly even when nobody is waiting, so we try only if someone is. */
    if (has_new_caller) {
        /* The application may have added restrictions, under which our answer would kill it. */
        sandbox_examine();
        if (sandbox_allows_agent())
            accept_callers(timeout_ms != 0);
        else
            control_close();
    }
    /* Answering a caller may send records, and that must not block while another caller waits. */
    channel_expect_request(count || has_new_caller);
    bool has_pending = false;
    for (size_t i = 0; i < BACKLOG; i++) {
        if (local_socket_is_open(callers[i].socket))
            read_request(&callers[i]);
        has_pending |= local_socket_is_open(callers[i].socket);
    }
    channel_expect_request(has_pending);
}
