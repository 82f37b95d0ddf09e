/* The stream of records to the CLI. Once the agent's thread runs, only it may use this. */
#ifndef CORSCOPE_AGENT_CHANNEL_H
#define CORSCOPE_AGENT_CHANNEL_H

#include "agent/own_socket.h"
#include "recording/chunk.h"

/* Records written here go out with the next channel_send(). */
extern struct buffer channel_out;

/* Never waits. Fails unless the listener is run by our own user or by root. */
bool channel_connect(struct span socket_name);

void channel_adopt(struct own_socket connected);
void channel_close(void);

/* In a forked child, where nothing may be freed. */
void channel_disown(void);

/* After a failure, here or in writing, the channel drops everything and is no longer wanted. */
void channel_send(void);

/* False once the CLI has gone, or has asked for the recording's end by closing its side. */
bool channel_is_wanted(void);

/* Tells the user something that bears on how far the recording can be trusted. */
void channel_note(const char *text);

#endif
