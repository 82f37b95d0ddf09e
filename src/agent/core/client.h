/*
 * A client is a command that is using the agent. All clients share the runtime's callbacks, the
 * sampler and the definitions, and each gets its own stream of records. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_CORE_CLIENT_H
#define CORSCOPE_AGENT_CORE_CLIENT_H

#include "shared/format/agent_protocol.h"
#include "shared/format/record_encoder.h"

/* A bit for each client, by its index. */
typedef unsigned client_set;

#define ALL_CLIENTS ((1U << MAX_CLIENTS) - 1)

struct client {
    unsigned index;
    bool is_attached;        /* false for the client that launched the process */
    char *settings;          /* as agent_protocol.h describes them; NULL while the slot is free */
    struct buffer out;       /* records with the agent's ids, which the next channel_send() takes */
    const char *warnings[8]; /* those that clients_warn_once() has given it */
};

extern struct client clients[MAX_CLIENTS];

static inline client_set client_bit(const struct client *client)
{
    return 1U << client->index;
}

/* The set's first client at `index` or later, or NULL. */
static inline struct client *client_from(client_set set, unsigned index)
{
    return set >> index ? &clients[index + (unsigned)__builtin_ctz(set >> index)] : NULL;
}

#define FOR_EACH_CLIENT(each, set)                             \
    for (struct client * (each) = client_from(set, 0); (each); \
         (each) = client_from(set, (each)->index + 1))

/* Returns NULL if all slots are taken, or memory has run out. */
struct client *client_new(const char *settings, bool is_attached);
void client_free(struct client *client);

/* Tells the user something that bears on how far the recording can be trusted. */
void client_note(struct client *client, const char *text);

/* `notes` holds texts that each end in a NUL. Writes each as a note, and empties the buffer. */
void client_write_notes(struct client *client, struct buffer *notes);

/* Writes a note for each client that has not had it yet. `text` must be a string constant. */
void clients_warn_once(client_set set, const char *text);

/* Writes a batch of the client's as one record, unless it is empty. Its kind has no head. */
void client_write_batch(struct client *client, struct record_batch *batch);

#endif
