/* Sends one request at a time to Pyroscope, and tells what came of it. */
#ifndef CORSCOPE_CLI_PUSH_CONNECTION_H
#define CORSCOPE_CLI_PUSH_CONNECTION_H

#include "cli/push/curl.h"
#include "cli/push/destination.h"
#include "shared/base/buffer.h"

/* It must not move. */
struct connection {
    CURL *handle;
    struct curl_slist *headers;
    struct buffer reply;
    char error[CURL_ERROR_SIZE];
    bool (*should_stop)(void *context); /* asked about once a second during a request */
    void *context;
};

struct outcome {
    enum { UPLOAD_TAKEN, UPLOAD_POSTPONED, UPLOAD_REFUSED } kind;
    char *reason;         /* unless it was taken. Free it. */
    uint64_t retry_after; /* if the server asked for a pause */
};

/* After curl_load(), and with the last two members set. */
void connection_open(struct connection *connection, const struct destination *destination);
struct outcome connection_send(struct connection *connection, struct span body);
void connection_close(struct connection *connection);

#endif
