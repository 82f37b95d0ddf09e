#include "agent/session/control.h"

#include "agent/core/channel.h"
#include "agent/core/main_slot.h"
#include "agent/core/sandbox.h"
#include "agent/session/membership.h"
#include "agent/unwind/libraries.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"
#include "shared/format/client_list.h"
#include "shared/platform/process_identity.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#define REQUEST_TIMEOUT_NS (2 * NS_PER_S)

enum { BACKLOG = 2 * MAX_CLIENTS, ERROR_PAUSE_US = 200000, CALLER_POLL_MS = 100 };

static struct own_socket listener;
static char file_path[PATH_MAX]; /* empty for an abstract socket */
static bool is_exclusive;

/* Those that have connected, and have yet to send all of their settings. */
static struct caller {
    struct own_socket socket;
    struct buffer request;
    uint64_t deadline;
} callers[BACKLOG];

static void remove_file(void)
{
    if (file_path[0])
        unlink(file_path);
}

static void leave_forked_child_alone(void)
{
    file_path[0] = 0;
    own_socket_close(&listener);
    for (size_t i = 0; i < BACKLOG; i++)
        own_socket_close(&callers[i].socket);
}

static bool bind_file(int fd, struct span path)
{
    if (path.size >= sizeof(file_path))
        return false;
    char folder_path[PATH_MAX] = {0};
    memcpy(file_path, path.data, path.size);
    memcpy(folder_path, file_path, path_folder(file_path).size);
    int folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address;
    socklen_t size = address_in_folder(folder, path_base(file_path), &address);
    /* The file takes the socket's mode, so it is never open to others. */
    bool bound =
        folder >= 0 && fchmod(fd, 0600) == 0 && bind(fd, (struct sockaddr *)&address, size) == 0;
    if (folder >= 0)
        close(folder);
    if (!bound)
        memset(file_path, 0, sizeof(file_path));
    return bound;
}

static bool bind_abstract(int fd, struct span name)
{
    struct sockaddr_un address;
    socklen_t size = abstract_address(name, &address);
    return bind(fd, (struct sockaddr *)&address, size) == 0;
}

bool control_listen(struct span address)
{
    listener = own_socket_of(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    bool bound = span_starts_with(address, "/") ? bind_file(listener.fd, address)
                                                : bind_abstract(listener.fd, address);
    if (!bound || listen(listener.fd, BACKLOG) != 0) {
        own_socket_close(&listener);
        return false;
    }
    is_exclusive |= main_slot_is_borrowed();
    channel_set_listener(listener);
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
    return own_socket_is_intact(listener);
}

static void hang_up(struct caller *caller)
{
    own_socket_close(&caller->socket);
    buffer_free(&caller->request);
}

void control_close(void)
{
    own_socket_close(&listener);
    remove_file();
    file_path[0] = 0;
    for (size_t i = 0; i < BACKLOG; i++)
        hang_up(&callers[i]);
    channel_expect_request(false);
}

/*
 * Returns none, with errno set, once no one is waiting. A file is guarded by its mode alone: it
 * serves other user namespaces, where even root has no id.
 */
static struct own_socket accept_trusted(void)
{
    errno = EBADF;
    for (int strangers = 0; strangers < BACKLOG && own_socket_is_intact(listener); strangers++) {
        int fd = accept4(listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0)
            break;
        struct own_socket client = own_socket_of(fd);
        if (file_path[0] || own_socket_peer_is_trusted(client))
            return client;
        own_socket_close(&client);
    }
    return (struct own_socket){0};
}

static void list_clients(struct own_socket caller)
{
    struct buffer list = {0};
    FOR_EACH_CLIENT (client, membership_recording())
        client_list_add(&list, client->settings);
    send(caller.fd, list.data, list.size, MSG_NOSIGNAL);
    buffer_free(&list);
}

/* The CLI asks for the list of clients next, so that it can name them. */
static void refuse(struct own_socket caller, const char *reason)
{
    struct buffer out = {0};
    chunk_begin(&out);
    record_write(&out, RECORD_REFUSAL, span_of_string(reason));
    if (chunk_seal(&out, 0))
        send(caller.fd, out.data, out.size, MSG_NOSIGNAL);
    buffer_free(&out);
}

static struct client *make_client(const char *settings)
{
    enum { ATTEMPTS = 50, PAUSE_US = 2000 };
    /* The slot of a client that has just left is free a moment later. */
    for (int attempt = 0;; attempt++) {
        channel_send_queued();
        membership_free_departed();
        struct client *client = client_new(settings, true);
        if (client || attempt == ATTEMPTS || membership_recording() == ALL_CLIENTS)
            return client;
        usleep(PAUSE_US);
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
    caller->socket = (struct own_socket){0};
    if (membership_join(client))
        channel_send();
}

static void read_request(struct caller *caller)
{
    char piece[4096];
    ssize_t count = own_socket_is_intact(caller->socket) ? 1 : 0;
    while (count > 0 && caller->request.size < MAX_SETTINGS_SIZE &&
           (count = recv(caller->socket.fd, piece, sizeof(piece), 0)) > 0) {
        buffer_add(&caller->request, piece, (size_t)count);
        if (!piece[count - 1] && !caller->request.failed) {
            answer(caller);
            break;
        }
    }
    if (count >= 0 || errno != EAGAIN || now_ns() > caller->deadline)
        hang_up(caller);
}

static void accept_callers(bool may_pause)
{
    for (struct caller *caller = callers; caller < callers + BACKLOG; caller++) {
        if (caller->socket.inode)
            continue;
        *caller = (struct caller){accept_trusted(), .deadline = now_ns() + REQUEST_TIMEOUT_NS};
        if (caller->socket.inode)
            continue;
        if (errno == EAGAIN)
            return;
        break;
    }
    /* The process is out of descriptors or we are of room, and the listener stays readable. */
    if (may_pause)
        usleep(ERROR_PAUSE_US);
}

void control_serve(int timeout_ms)
{
    struct pollfd polled[1 + BACKLOG] = {
        {.fd = listener.inode ? listener.fd : -1, .events = POLLIN}};
    nfds_t count = 1;
    for (size_t i = 0; i < BACKLOG; i++) {
        if (callers[i].socket.inode)
            polled[count++] = (struct pollfd){.fd = callers[i].socket.fd, .events = POLLIN};
    }
    poll(polled, count, timeout_ms && count > 1 ? CALLER_POLL_MS : timeout_ms);
    /* accept4() builds a socket even when no one is waiting. */
    if (polled[0].revents) {
        /* The application may have added a filter, which would kill it for our answer. */
        sandbox_examine();
        if (sandbox_allows(SANDBOX_AGENT))
            accept_callers(timeout_ms != 0);
        else
            control_close();
    }
    /* Answering one caller may send, which must not wait for a CLI while another caller waits. */
    channel_expect_request(count > 1 || polled[0].revents);
    bool has_pending = false;
    for (size_t i = 0; i < BACKLOG; i++) {
        if (callers[i].socket.inode)
            read_request(&callers[i]);
        has_pending |= callers[i].socket.inode != 0;
    }
    channel_expect_request(has_pending);
}
