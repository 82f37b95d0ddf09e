/*
 * Carries records to each client's CLI, or to files. Collectors write with the agent's ids, and the
 * channel gives each client just the definitions that it needs, under ids of its own.
 *
 * What a CLI does not read at once waits in a bounded queue, so that it holds up no other client.
 * The channel waits for a CLI only while nobody else needs the agent. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_CORE_CHANNEL_H
#define CORSCOPE_AGENT_CORE_CHANNEL_H

#include "agent/core/client.h"
#include "shared/platform/local_socket.h"
#include "shared/rotation/definition_table.h"
#include "shared/rotation/folder.h"

/* Definitions are written here, once for all clients. */
extern struct buffer channel_definitions;

/* The body of the next RECORD_STACKS, which is a definition too. */
extern struct buffer channel_new_nodes;

/* It holds the definitions that had been written at the last channel_send(). */
struct definition_table *channel_definition_table(void);

/* One of these three opens a client's channel. This one takes the socket over. */
void channel_adopt(struct client *client, struct local_socket connected);

/* Never waits. Fails unless the listener is run by our own user or by root. */
bool channel_connect(struct client *client, struct span socket_name);

/* For an agent without a CLI. The first file is made when there is something to write. */
bool channel_write_to(struct client *client, const char *folder, struct retention keep);

/* From now on each RECORD_PROCESS begins a part. It must come first in what is sent. */
void channel_split(struct client *client);

/* A caller on this socket needs the agent too, and so ends a wait for a CLI. */
void channel_set_listener(struct local_socket listener);

/* So does one that has been accepted, and whose request has yet to come. */
void channel_expect_request(bool is_expected);

/* Those whose channel is open, and has not ended. */
client_set channel_clients(void);

/* Sends what all clients have. After a failure, a client's channel drops everything. */
void channel_send(void);

/* Goes on sending what is queued. Returns when that should be tried again. */
uint64_t channel_send_queued(void);

/* Waits until the client's queue is short. False if the CLI reads nothing for `patience`. */
bool channel_await_room(struct client *client, size_t short_size, uint64_t patience);

/* False once the CLI has gone, or has asked for the recording's end by closing its side. */
bool channel_is_wanted(const struct client *client);

/* The client gets nothing more. Its socket is closed once its queue has been sent. */
void channel_end(struct client *client);
bool channel_is_closed(const struct client *client);

/* Once all clients have ended, this sends the rest, unless a new caller needs the agent. */
void channel_await_closing(void);

/* Forgets all definitions. Every client must have ended. */
void channel_clear(void);

/* In a forked child, where nothing may be freed. */
void channel_disown(void);

#endif
