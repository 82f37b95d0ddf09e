/* The stream of records to the CLI, or to files. Once the agent's thread runs, it is for that. */
#ifndef CORSCOPE_AGENT_CORE_CHANNEL_H
#define CORSCOPE_AGENT_CORE_CHANNEL_H

#include "shared/platform/linux/own_socket.h"
#include "shared/rotation/folder.h"
#include "shared/rotation/splitter.h"

/* Records written here go out with the next channel_send(). */
extern struct buffer channel_out;

/* Never waits. Fails unless the listener is run by our own user or by root. */
bool channel_connect(struct span socket_name);

/* For an agent without a CLI. The first file is made when there is something to write. */
bool channel_write_to(const char *folder, struct retention keep);

/* From now on each RECORD_PROCESS begins a part. It must come first in what is sent. */
struct definition_table *channel_split(void);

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

/* Writes texts that each end in a NUL as notes, and empties them. */
void channel_write_notes(struct buffer *notes);

/* Writes entries that were gathered elsewhere as one record, if there are any, and empties them. */
void channel_write_batch(enum record_kind kind, struct buffer *batch);

#endif
