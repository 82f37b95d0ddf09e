#include "cli/target/diagnostics.h"

#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/support/socket_peer.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"
#include "shared/format/agent_protocol.h"
#include "shared/platform/linux/socket_address.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { ATTACH_TIMEOUT_MS = 10000 };

static char *temporary_folder(const struct process *process)
{
    const char *folder = process_variable(process, "TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    return xformat("%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
}

void diagnostics_locate(struct diagnostics *diagnostics, const struct process *process)
{
    char *folder = temporary_folder(process);
    char *path = xformat("%sdotnet-diagnostic-%d-%" PRIu64 "-socket", folder, process->own_pid,
                         process->start_ticks);
    /* If the path does not fit a socket address, the runtime truncates it and listens there. */
    const size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    bool too_long = strlen(path) > longest;
    if (too_long)
        path[longest] = 0;
    char *full = process_absolute_path(process->pid, path);
    struct span full_folder = path_folder(full);
    *diagnostics = (struct diagnostics){
        .process = process,
        .folder_path = xformat("%.*s", (int)full_folder.size, full),
        .name = xstrdup(full + full_folder.size),
        .path_too_long = too_long,
    };
    diagnostics->folder = file_locate_folder_in(process->root, diagnostics->folder_path);
    free(folder);
    free(path);
    free(full);
}

void diagnostics_close(struct diagnostics *diagnostics)
{
    if (diagnostics->folder >= 0)
        close(diagnostics->folder);
    free(diagnostics->folder_path);
    free(diagnostics->name);
}

int connect_to_process(pid_t pid, const struct sockaddr_un *address, socklen_t size)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;
    /*
     * Anyone can create a socket of that name, in /tmp or the abstract namespace, so we check who
     * is listening.
     */
    struct socket_peer peer = {0};
    int error =
        connect(fd, (const struct sockaddr *)address, size) == 0 && socket_peer_identify(fd, &peer)
            ? (peer.pid == pid ? 0 : EADDRINUSE)
            : errno;
    if (!error)
        return fd;
    close(fd);
    return error == EAGAIN ? -ETIMEDOUT : -error;
}

int diagnostics_send(const struct diagnostics *diagnostics, enum ipc_command command,
                     struct span payload)
{
    if (diagnostics->folder < 0)
        return -ENOENT;
    struct sockaddr_un address;
    socklen_t address_size = address_in_folder(diagnostics->folder, diagnostics->name, &address);
    int fd = connect_to_process(diagnostics->process->pid, &address, address_size);
    int error = fd < 0 ? 0 : ipc_send(fd, command, payload);
    if (error)
        close(fd);
    return error ? error : fd;
}

int diagnostics_ask(const struct diagnostics *diagnostics, enum ipc_command command,
                    struct span payload, unsigned timeout_ms, struct buffer *input,
                    struct ipc_reply *reply)
{
    *reply = (struct ipc_reply){0};
    int fd = diagnostics_send(diagnostics, command, payload);
    if (fd < 0)
        return fd;
    uint64_t deadline = now_ns() + timeout_ms * NS_PER_MS;
    int error;
    do {
        error = ipc_receive(fd, input, deadline);
        error = error ? error : ipc_parse_reply(buffer_span(input), reply);
    } while (error == -EAGAIN);
    if (!error)
        return fd;
    close(fd);
    *reply = (struct ipc_reply){0};
    return error;
}

static int close_connection(int fd_or_error)
{
    return fd_or_error < 0 ? fd_or_error : (close(fd_or_error), 0);
}

static struct span take_string(struct cursor *c)
{
    return cursor_bytes(c, (uint64_t)cursor_u32(c) * sizeof(WCHAR));
}

int diagnostics_runtime_version(const struct diagnostics *diagnostics, unsigned timeout_ms,
                                char **version)
{
    struct buffer message = {0};
    struct ipc_reply reply;
    int error = close_connection(diagnostics_ask(diagnostics, IPC_PROCESS_INFO_2, (struct span){0},
                                                 timeout_ms, &message, &reply));
    /* Skip the pid and a cookie, then the command line, system, processor and entry assembly. */
    struct cursor c = cursor_at(reply.payload, sizeof(uint64_t) + sizeof(GUID));
    for (int i = 0; i < 4; i++)
        take_string(&c);
    struct span units = take_string(&c);
    if (reply.accepted && units.size) {
        struct buffer text = {0};
        buffer_add_utf16(&text, (const void *)units.data, units.size / sizeof(WCHAR));
        buffer_truncate(&text, strcspn(buffer_text(&text), "+"));
        *version = buffer_take(&text);
    }
    buffer_free(&message);
    return error;
}

int diagnostics_attach_profiler(const struct diagnostics *diagnostics, const GUID *class_id,
                                const char *path, struct span client_data, HRESULT *result)
{
    struct buffer request = {0};
    const uint32_t timeout = ATTACH_TIMEOUT_MS;
    const uint32_t data_size = (uint32_t)client_data.size;
    buffer_add(&request, &timeout, sizeof(timeout));
    buffer_add(&request, class_id, sizeof(*class_id));
    ipc_add_string(&request, path);
    buffer_add(&request, &data_size, sizeof(data_size));
    buffer_add_span(&request, client_data);
    struct buffer input = {0};
    struct ipc_reply reply;
    int error =
        close_connection(diagnostics_ask(diagnostics, IPC_ATTACH_PROFILER, buffer_span(&request),
                                         ATTACH_TIMEOUT_MS, &input, &reply));
    struct cursor c = cursor_over(reply.payload);
    *result = (HRESULT)cursor_u32(&c);
    buffer_free(&request);
    buffer_free(&input);
    return error ? error : c.failed ? -EPROTO : 0;
}
