#include "cli/target/clients.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "cli/target/agent_socket.h"
#include "cli/target/process_lock.h"
#include "shared/base/clock.h"
#include "shared/format/client_list.h"

#include <unistd.h>

#define ANSWER_TIMEOUT_NS NS_PER_S

enum { MAX_COMMAND_SIZE = 300 };

/* A server's address may hold a password, as in https://user:password@host. */
static char *command_to_show(const char *command)
{
    struct buffer shown = {0};
    for (const char *scheme; (scheme = strstr(command, "://"));) {
        const char *host = scheme + strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, " "));
        buffer_add(&shown, command, (size_t)(host - command));
        command = at ? at + 1 : host;
    }
    buffer_add_text(&shown, command);
    if (shown.size > MAX_COMMAND_SIZE) {
        buffer_truncate(&shown, MAX_COMMAND_SIZE);
        buffer_add_text(&shown, "...");
    }
    char *text = text_from_bytes(buffer_span(&shown));
    buffer_free(&shown);
    return text;
}

static bool describe(pid_t pid, int uses, struct attached_client *client)
{
    struct process process;
    bool exists = process_open(&process, pid);
    if (exists) {
        char *user = user_name(process.uid);
        *client = (struct attached_client){pid, text_from_bytes(span_of_string(user)),
                                           command_to_show(process.command), uses};
        free(user);
    }
    process_close(&process);
    return exists;
}

static void client_free(struct attached_client *client)
{
    free(client->user);
    free(client->command);
}

char *clients_own_settings(void)
{
    struct buffer settings = {0};
    struct attached_client self;
    if (!describe(getpid(), 0, &self))
        return xstrdup("");
    client_list_describe(&settings,
                         (struct listed_client){(uint64_t)self.pid, span_of_string(self.user),
                                                span_of_string(self.command)});
    client_free(&self);
    return buffer_take(&settings);
}

void clients_mark_tracing(pid_t pid)
{
    process_lock_try(process_lock_open(pid, LOCK_OF_TRACERS), ACCESS_SHARED);
}

/* One command may use both an agent and a trace, so we merge its entries. */
static void add(struct attached_client **clients, struct attached_client client)
{
    for (struct attached_client *known = *clients; known < *clients + arrlenu(*clients); known++) {
        if (known->pid == client.pid && strcmp(known->command, client.command) == 0) {
            known->uses |= client.uses;
            client_free(&client);
            return;
        }
    }
    arrput(*clients, client);
}

static struct attached_client from_environment(const struct process *process, int uses)
{
    const char *folder = process_variable(process, AGENT_FOLDER_VARIABLE);
    char *user = user_name(process->uid);
    char *command = xformat("corscope env -o %s", folder ? folder : "?");
    struct attached_client client = {0, text_from_bytes(span_of_string(user)),
                                     command_to_show(command), uses};
    free(user);
    free(command);
    return client;
}

static void ask_agent(const struct diagnostics *diagnostics, enum agent_role role,
                      struct attached_client **clients)
{
    struct agent_socket socket = agent_socket_of(diagnostics, role);
    int fd = agent_socket_connect(&socket);
    free(socket.name);
    if (fd < 0)
        return;
    struct buffer answer = {0};
    send(fd, LIST_CLIENTS_REQUEST, sizeof(LIST_CLIENTS_REQUEST), MSG_NOSIGNAL);
    for (uint64_t deadline = now_ns() + ANSWER_TIMEOUT_NS;
         answer.size < MAX_SETTINGS_SIZE && ipc_receive(fd, &answer, deadline) == 0;)
        continue;
    close(fd);
    struct cursor list = cursor_over(buffer_span(&answer));
    for (struct listed_client listed; cursor_more(&list) && client_list_next(&list, &listed);) {
        add(clients, listed.pid
                         ? (struct attached_client){(pid_t)listed.pid, text_from_bytes(listed.user),
                                                    text_from_bytes(listed.command), 1 << role}
                         : from_environment(diagnostics->process, 1 << role));
    }
    buffer_free(&answer);
}

static void add_lock_holders(pid_t pid, enum process_lock lock, int uses,
                             struct attached_client **clients)
{
    pid_t *holders = process_lock_holders(pid, lock);
    for (size_t i = 0; i < arrlenu(holders); i++) {
        /* The debugger's helper process holds the lock, and the user knows only its parent. */
        pid_t holder = uses == USES_DEBUGGER ? process_parent(holders[i]) : holders[i];
        struct attached_client client;
        if (holder > 1 && describe(holder, uses, &client))
            add(clients, client);
    }
    arrfree(holders);
}

struct attached_client *clients_list(const struct diagnostics *diagnostics)
{
    struct attached_client *clients = NULL;
    for (enum agent_role role = 0; role < ROLE_COUNT; role++)
        ask_agent(diagnostics, role, &clients);
    add_lock_holders(diagnostics->process->pid, LOCK_OF_TRACERS, USES_TRACE, &clients);
    add_lock_holders(diagnostics->process->pid, LOCK_OF_DEBUGGER, USES_DEBUGGER, &clients);
    return clients;
}

void clients_free(struct attached_client *clients)
{
    for (size_t i = 0; i < arrlenu(clients); i++)
        client_free(&clients[i]);
    arrfree(clients);
}

size_t clients_count(const struct attached_client *clients, int uses)
{
    size_t count = 0;
    for (size_t i = 0; i < arrlenu(clients); i++)
        count += (clients[i].uses & uses) != 0;
    return count;
}

char *client_text(const struct attached_client *client)
{
    return client->pid ? xformat("%s, pid %d: %s", client->user, client->pid, client->command)
                       : xformat("%s, in the process itself: %s", client->user, client->command);
}

char *clients_text(const struct attached_client *clients, int uses)
{
    struct buffer texts = {0};
    for (size_t i = 0; i < arrlenu(clients); i++) {
        char *text = client_text(&clients[i]);
        if (clients[i].uses & uses)
            buffer_add_format(&texts, "%s%s", texts.size ? "; " : "", text);
        free(text);
    }
    return texts.size ? buffer_take(&texts) : xstrdup("");
}

struct attached_client *clients_list_by_pid(pid_t pid)
{
    struct process process;
    struct attached_client *clients = NULL;
    if (process_open(&process, pid)) {
        struct diagnostics diagnostics;
        diagnostics_locate(&diagnostics, &process);
        clients = clients_list(&diagnostics);
        diagnostics_close(&diagnostics);
    }
    process_close(&process);
    return clients;
}

char *clients_name_those_using(pid_t pid, int uses)
{
    struct attached_client *clients = clients_list_by_pid(pid);
    char *text = clients_count(clients, uses) ? clients_text(clients, uses) : NULL;
    clients_free(clients);
    return text;
}
