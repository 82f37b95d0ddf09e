#include "target/diagnostics.h"

#include "base/clock.h"
#include "base/path.h"
#include "recording/agent_protocol.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#define MAGIC "DOTNET_IPC_V1"

enum {
    HEADER_SIZE = 20,
    ATTACH_PROFILER = 0x03 | 0x01 << 8, /* the command set, then the id */
    PROCESS_INFO_2 = 0x04 | 0x04 << 8,
    REPLY_OK = 0xff | 0x00 << 8,
    ATTACH_TIMEOUT_MS = 10000,
};

static char *temporary_folder(const struct process *process)
{
    const char *folder = process_variable(process, "TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    return xformat("%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
}

/* A relative TMPDIR counts from where the process works. */
static char *from_root(const struct process *process, const char *path)
{
    char root[PATH_MAX] = {0};
    char cwd[PATH_MAX] = {0};
    char *root_link = xformat("/proc/%d/root", process->pid);
    char *cwd_link = xformat("/proc/%d/cwd", process->pid);
    bool relative = path[0] != '/' && readlink(root_link, root, sizeof(root) - 1) > 0 &&
                    readlink(cwd_link, cwd, sizeof(cwd) - 1) > 0;
    free(root_link);
    free(cwd_link);
    size_t skipped =
        strcmp(root, "/") != 0 && strncmp(cwd, root, strlen(root)) == 0 ? strlen(root) : 0;
    return relative ? xformat("%s/%s", cwd + skipped, path) : xstrdup(path);
}

void diagnostics_locate(struct diagnostics *diagnostics, const struct process *process)
{
    char *folder = temporary_folder(process);
    char *path = xformat("%sdotnet-diagnostic-%d-%" PRIu64 "-socket", folder, process->own_pid,
                         process->start_ticks);
    /* The runtime cuts a path that does not fit a socket address, and listens at what is left. */
    const size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    bool too_long = strlen(path) > longest;
    if (too_long)
        path[longest] = 0;
    char *full = from_root(process, path);
    struct span full_folder = path_folder(full);
    *diagnostics = (struct diagnostics){
        .process = process,
        .folder_path = xformat("%.*s", (int)full_folder.size, full),
        .name = xstrdup(full + full_folder.size),
        .path_too_long = too_long,
    };
    diagnostics->folder =
        file_open_in(process->root, diagnostics->folder_path, O_PATH | O_DIRECTORY);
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
    /* Anyone may have made a socket of that name, in /tmp or in the abstract namespace. */
    struct ucred peer = {0};
    socklen_t peer_size = sizeof(peer);
    int error = connect(fd, (const struct sockaddr *)address, size) == 0 &&
                        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0
                    ? (peer.pid == pid ? 0 : EADDRINUSE)
                    : errno;
    if (!error)
        return fd;
    close(fd);
    return error == EAGAIN ? -ETIMEDOUT : -error;
}

static int receive(int fd, struct buffer *reply, size_t size, uint64_t deadline)
{
    while (reply->size < size) {
        uint8_t piece[4096];
        uint64_t now = now_ns();
        struct pollfd readable = {.fd = fd, .events = POLLIN};
        if (now >= deadline || poll(&readable, 1, (int)((deadline - now) / NS_PER_MS) + 1) == 0)
            return -ETIMEDOUT;
        ssize_t count = read(fd, piece, sizeof(piece));
        if (count == 0 || (count < 0 && errno != EAGAIN))
            return -ECONNRESET;
        buffer_add(reply, piece, count > 0 ? (size_t)count : 0);
        must(!reply->failed);
    }
    return 0;
}

/* Leaves the reply's payload in `message`, where the request's was. */
static int exchange(const struct diagnostics *diagnostics, uint16_t command, struct buffer *message,
                    unsigned timeout_ms, bool *accepted)
{
    if (diagnostics->folder < 0)
        return -ENOENT;
    struct sockaddr_un address;
    socklen_t address_size = address_in_folder(diagnostics->folder, diagnostics->name, &address);
    int fd = connect_to_process(diagnostics->process->pid, &address, address_size);
    if (fd < 0)
        return fd;

    struct buffer request = {0};
    const uint16_t fields[] = {(uint16_t)(HEADER_SIZE + message->size), command, 0};
    buffer_add(&request, MAGIC, sizeof(MAGIC));
    buffer_add(&request, fields, sizeof(fields));
    buffer_add_span(&request, buffer_span(message));
    int error = send(fd, request.data, request.size, MSG_NOSIGNAL) == (ssize_t)request.size
                    ? 0
                    : -ECONNRESET;
    buffer_free(&request);

    uint64_t deadline = now_ns() + timeout_ms * NS_PER_MS;
    buffer_truncate(message, 0);
    if (!error)
        error = receive(fd, message, HEADER_SIZE, deadline);
    struct cursor header = cursor_at(buffer_span(message), sizeof(MAGIC));
    size_t size = cursor_u16(&header);
    *accepted = cursor_u16(&header) == REPLY_OK;
    if (!error)
        error = span_starts_with(buffer_span(message), MAGIC) ? receive(fd, message, size, deadline)
                                                              : -EPROTO;
    buffer_drop_front(message, HEADER_SIZE);
    close(fd);
    return error;
}

static struct span take_string(struct cursor *c)
{
    return cursor_bytes(c, (uint64_t)cursor_u32(c) * sizeof(WCHAR));
}

int diagnostics_runtime_version(const struct diagnostics *diagnostics, unsigned timeout_ms,
                                char **version)
{
    struct buffer message = {0};
    bool accepted = false;
    int error = exchange(diagnostics, PROCESS_INFO_2, &message, timeout_ms, &accepted);
    /* The pid and a cookie, then the command line, system, processor and entry assembly. */
    struct cursor c = cursor_at(buffer_span(&message), sizeof(uint64_t) + sizeof(GUID));
    for (int i = 0; i < 4; i++)
        take_string(&c);
    struct span units = take_string(&c);
    if (!error && accepted && units.size) {
        struct buffer text = {0};
        buffer_add_utf16(&text, (const void *)units.data, units.size / sizeof(WCHAR));
        buffer_truncate(&text, strcspn(buffer_text(&text), "+"));
        *version = buffer_take(&text);
    }
    buffer_free(&message);
    return error;
}

static void add_sized(struct buffer *out, size_t count, struct span bytes)
{
    uint32_t field = (uint32_t)count;
    buffer_add(out, &field, sizeof(field));
    buffer_add_span(out, bytes);
}

int diagnostics_attach_profiler(const struct diagnostics *diagnostics, const GUID *class_id,
                                const char *path, struct span client_data, HRESULT *result)
{
    struct buffer message = {0};
    struct buffer units = {0};
    const uint32_t timeout = ATTACH_TIMEOUT_MS;
    text_to_utf16(&units, path);
    buffer_add(&message, &timeout, sizeof(timeout));
    buffer_add(&message, class_id, sizeof(*class_id));
    add_sized(&message, units.size / sizeof(WCHAR), buffer_span(&units));
    add_sized(&message, client_data.size, client_data);
    bool accepted;
    int error = exchange(diagnostics, ATTACH_PROFILER, &message, ATTACH_TIMEOUT_MS, &accepted);
    struct cursor c = cursor_over(buffer_span(&message));
    *result = (HRESULT)cursor_u32(&c);
    buffer_free(&units);
    buffer_free(&message);
    return error ? error : c.failed ? -EPROTO : 0;
}
