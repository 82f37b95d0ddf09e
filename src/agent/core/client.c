#include "agent/core/client.h"

#include <stdlib.h>

struct client clients[MAX_CLIENTS] = {{.index = 0}, {.index = 1}, {.index = 2}, {.index = 3},
                                      {.index = 4}, {.index = 5}, {.index = 6}, {.index = 7}};

struct client *client_new(const char *settings, bool is_attached)
{
    for (unsigned index = 0; index < MAX_CLIENTS; index++) {
        struct client *client = &clients[index];
        if (client->settings)
            continue;
        *client = (struct client){
            .index = index, .is_attached = is_attached, .settings = strdup(settings)};
        return client->settings ? client : NULL;
    }
    return NULL;
}

void client_free(struct client *client)
{
    free(client->settings);
    client->settings = NULL;
    buffer_free(&client->out);
}

void client_note(struct client *client, const char *text)
{
    record_write_fields(&client->out, RECORD_NOTE, &(struct bytes_record){span_of_string(text)});
}

void client_write_notes(struct client *client, struct buffer *notes)
{
    for (struct cursor c = cursor_over(buffer_span(notes)); cursor_more(&c);) {
        struct span note = cursor_string(&c);
        if (note.data)
            client_note(client, (const char *)note.data);
    }
    buffer_truncate(notes, 0);
}

void clients_warn_once(client_set set, const char *text)
{
    FOR_EACH_CLIENT (client, set) {
        size_t i = 0;
        while (i < COUNT_OF(client->warnings) && client->warnings[i] && client->warnings[i] != text)
            i++;
        if (i < COUNT_OF(client->warnings) && !client->warnings[i]) {
            client->warnings[i] = text;
            client_note(client, text);
        }
    }
}

void client_write_batch(struct client *client, struct record_batch *batch)
{
    if (batch->count)
        record_batch_write(batch, NULL, &client->out);
}
