/*
 * Carries records to each client's CLI, or to files. Collectors write with the agent's ids, and the
 * channel gives each client just the definitions that it needs, under ids of its own.
 *
 * What a CLI does not read at once waits in a bounded queue, so that it delays no other client. The
 * channel waits for a CLI only while no other client needs the agent. Agent's thread only.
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

/* The table has the definitions that had been written by the last channel_send(). */
struct definition_table *channel_definition_table(void);

/* Each of the next three functions opens a client's channel. This one takes over the socket. */
void channel_adopt(struct client *client, struct local_socket connected);

/* Never waits. Fails unless the listener is run by our own user or by root. */
bool channel_connect(struct client *client, struct span socket_name);

/*
 * Writes to files, for an agent without a CLI. It creates none until there is something to write.
 */
bool channel_write_to(struct client *client, const char *folder, struct retention keep);

/* Makes each later RECORD_PROCESS begin a new part. That record must come first in its send. */
void channel_split(struct client *client);

/* The channel stops waiting for a CLI when someone connects to this socket. */
void channel_set_listener(struct local_socket socket);

/* The channel also does not wait while an accepted caller has yet to send its request. */
void channel_expect_request(bool is_expected);

/* Returns the clients whose channel is open and has not ended. */
client_set channel_clients(void);

/*
 * Sends every client's records. After a failure, that client's channel discards all further ones.
 */
void channel_send(void);

/* Goes on sending what is queued. Returns when that should be tried again. */
uint64_t channel_send_queued(void);

/* Waits until the client's queue is short. Fails if the CLI reads nothing for `patience` ns. */
bool channel_await_room(struct client *client, size_t short_size, uint64_t patience);

/* Returns false once the CLI has gone, or has closed its side to end the recording. */
bool channel_is_wanted(const struct client *client);

/* Accepts no more records for the client, and closes its socket once its queue has been sent. */
void channel_end(struct client *client);
bool channel_is_closed(const struct client *client);

/* Once all clients have ended, this sends the rest, unless a new caller needs the agent. */
void channel_await_closing(void);

/* Forgets all definitions. Every client must have ended. */
void channel_clear(void);

/* Closes the sockets in a forked child. It frees nothing, since that is unsafe there. */
void channel_disown(void);

#endif
