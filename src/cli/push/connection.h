/* Sends one request at a time to Pyroscope, and reports the outcome. */
#ifndef CORSCOPE_CLI_PUSH_CONNECTION_H
#define CORSCOPE_CLI_PUSH_CONNECTION_H

#include "cli/push/destination.h"
#include "cli/support/curl.h"
#include "shared/base/buffer.h"

/* libcurl holds pointers into this struct, so it must not be copied or moved. */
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
    char *reason;         /* set unless the server took the upload; the caller frees it */
    uint64_t retry_after; /* how long the server asked us to wait, or zero */
};

/* Call curl_load() and set the last two members first. */
void connection_open(struct connection *connection, const struct destination *destination);
struct outcome connection_send(struct connection *connection, struct span body);
void connection_close(struct connection *connection);

#endif
