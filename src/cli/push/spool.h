/* Uploads that wait their turn, and the pauses between tries. It says what goes wrong, once. */
#ifndef CORSCOPE_CLI_PUSH_SPOOL_H
#define CORSCOPE_CLI_PUSH_SPOOL_H

#include "cli/push/connection.h"
#include "cli/push/uploads.h"

/* It must not move. */
struct spool {
    const struct destination *destination;
    struct connection connection;
    struct upload_history history;
    struct buffer *waiting; /* oldest first */
    size_t bytes;
    uint64_t next_try;
    unsigned failures; /* in a row */
    char *last_said;
    size_t sent;
    size_t lost; /* refused, pushed out or given up on */
};

/* After curl_load(). `should_stop` can break off a request. */
void spool_open(struct spool *spool, const struct destination *destination,
                bool (*should_stop)(void *context), void *context);

/* Adds a recording's uploads, with this time stamp. */
void spool_add(struct spool *spool, const struct recording *recording, uint64_t unix_time);

/* Drops the oldest until no more than this is left. */
void spool_limit(struct spool *spool, size_t bytes);

/* Tries the oldest, of which there must be one. */
void spool_try(struct spool *spool);

void spool_close(struct spool *spool);

#endif
