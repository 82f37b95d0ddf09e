/* A queue of uploads, with pauses between retries. It prints each kind of error once. */
#ifndef CORSCOPE_CLI_PUSH_SPOOL_H
#define CORSCOPE_CLI_PUSH_SPOOL_H

#include "cli/push/connection.h"
#include "cli/push/uploads.h"

/* libcurl holds pointers into its connection, so it must not be copied or moved. */
struct spool {
    const struct destination *destination;
    struct connection connection;
    struct upload_history history;
    struct buffer *waiting; /* oldest first */
    size_t bytes;
    uint64_t next_try;
    unsigned failures; /* consecutive ones */
    char *last_said;
    size_t sent;
    size_t lost; /* uploads that were refused, dropped for space or given up on */
};

/* Call curl_load() first. If `should_stop` returns true, the current request is aborted. */
void spool_open(struct spool *spool, const struct destination *destination,
                bool (*should_stop)(void *context), void *context);

/* Adds a recording's uploads, with this time stamp. */
void spool_add(struct spool *spool, const struct recording *recording, uint64_t unix_time);

/* Drops the oldest uploads until at most `bytes` are left. */
void spool_limit(struct spool *spool, size_t bytes);

/* Tries to send the oldest upload. The queue must not be empty. */
void spool_try(struct spool *spool);

void spool_close(struct spool *spool);

#endif
