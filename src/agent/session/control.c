#include "agent/session/control.h"

#include "agent/core/channel.h"
#include "agent/core/main_slot.h"
#include "agent/session/session.h"
#include "shared/base/path.h"
#include "shared/format/agent_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

enum { BACKLOG = 8, SETTINGS_TIMEOUT_MS = 2000, ERROR_PAUSE_US = 200000 };

static struct own_socket listener;
static char file_path[PATH_MAX]; /* empty for an abstract socket */

static void remove_file(void)
{
    if (file_path[0])
        unlink(file_path);
}

static void leave_forked_child_alone(void)
{
    file_path[0] = 0;
    own_socket_close(&listener);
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
    pthread_atfork(NULL, NULL, leave_forked_child_alone);
    (void)atexit(remove_file);
    return true;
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

static void refuse(struct own_socket client, const char *reason)
{
    struct buffer out = {0};
    chunk_begin(&out);
    record_write(&out, RECORD_REFUSAL, span_of_string(reason));
    if (chunk_seal(&out, 0))
        send(client.fd, out.data, out.size, MSG_NOSIGNAL);
    buffer_free(&out);
    own_socket_close(&client);
}

static bool await_caller(int timeout_ms)
{
    return poll(&(struct pollfd){.fd = listener.fd, .events = POLLIN}, 1, timeout_ms) == 1;
}

static void refuse_latecomer(void)
{
    /* accept4() builds a socket even when no one is waiting. */
    if (!await_caller(0))
        return;
    /* If the first CLI has just left, the next one only has to wait a moment. */
    struct own_socket client = channel_is_wanted() ? accept_trusted() : (struct own_socket){0};
    if (client.inode)
        refuse(client, "another corscope is recording it. Wait for that one to end");
}

static bool read_settings(struct own_socket client, char *settings, size_t capacity)
{
    for (size_t size = 0; size == 0 || settings[size - 1];) {
        struct pollfd readable = {.fd = client.fd, .events = POLLIN};
        if (size == capacity || poll(&readable, 1, SETTINGS_TIMEOUT_MS) != 1 ||
            !own_socket_is_intact(client))
            return false;
        ssize_t count = recv(client.fd, settings + size, capacity - size, 0);
        if (count <= 0)
            return false;
        size += (size_t)count;
    }
    return true;
}

static void serve_next(int timeout_ms)
{
    await_caller(timeout_ms);
    char settings[MAX_SETTINGS_SIZE];
    struct own_socket client = accept_trusted();
    if (!client.inode)
        usleep(errno == EAGAIN ? 0 : ERROR_PAUSE_US);
    else if (!read_settings(client, settings, sizeof(settings)))
        own_socket_close(&client);
    else if (!session_run(client, settings, refuse_latecomer))
        refuse(client,
               "it is exiting, or its last recording is still being cleared away. Try again");
}

void control_serve(void)
{
    if (!main_slot_is_borrowed()) {
        while (own_socket_is_intact(listener))
            serve_next(-1);
        return;
    }
    /* It costs the process its background GC, so this agent serves one CLI at most, and leaves. */
    serve_next(SETTINGS_TIMEOUT_MS);
    own_socket_close(&listener);
    remove_file();
    file_path[0] = 0;
    if (main_slot_is_borrowed())
        main_slot_return();
}
