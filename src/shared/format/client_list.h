/*
 * An agent's answer to LIST_CLIENTS_REQUEST. For each client it passes on what that client said of
 * itself in its settings.
 */
#ifndef CORSCOPE_SHARED_FORMAT_CLIENT_LIST_H
#define CORSCOPE_SHARED_FORMAT_CLIENT_LIST_H

#include "shared/format/settings.h"

#define LIST_CLIENTS_REQUEST "list-clients"

/* A pid of zero stands for the agent itself, writing files as `corscope env` told it to. */
struct listed_client {
    uint64_t pid;
    struct span user;
    struct span command;
};

static inline void client_list_describe(struct buffer *settings, struct listed_client client)
{
    buffer_add_format(settings, "pid=%d,", (int)client.pid);
    settings_add_bytes(settings, "user", client.user);
    settings_add_bytes(settings, "command", client.command);
}

static inline void client_list_add(struct buffer *list, const char *settings)
{
    buffer_add_uleb(list, settings_number(settings_find(settings, "pid")));
    static const char *const texts[] = {"user", "command"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct buffer text = {0};
        settings_bytes(settings_find(settings, texts[i]), &text);
        buffer_add_block(list, buffer_span(&text));
        buffer_free(&text);
    }
}

/* False at the end. */
static inline bool client_list_next(struct cursor *list, struct listed_client *client)
{
    client->pid = cursor_uleb(list);
    client->user = cursor_block(list);
    client->command = cursor_block(list);
    return !list->failed;
}

#endif
