#include "cli/push/connection.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

#include <jansson.h>

#define ROUTE "/push.v1.PusherService/Push"

enum { CONNECT_TIMEOUT_S = 10, TIMEOUT_S = 30, LONGEST_REPLY = 16 << 10, LONGEST_REASON = 400 };

static size_t take_reply(char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *reply = context;
    buffer_add(reply, bytes, reply->size < LONGEST_REPLY ? size * count : 0);
    return size * count;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    const struct connection *connection = context;
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return connection->should_stop(connection->context);
}

static void add_header(struct connection *connection, const char *start, const char *value)
{
    if (!value)
        return;
    char *line = xformat("%s%s", start, value);
    connection->headers = curl.slist_append(connection->headers, line);
    must(connection->headers);
    free(line);
}

static void set_text(CURL *handle, CURLoption option, const char *text)
{
    if (text)
        curl.easy_setopt(handle, option, text);
}

void connection_open(struct connection *connection, const struct destination *destination)
{
    CURL *handle = connection->handle = curl.easy_init();
    must(handle);
    char *url = xformat("%s" ROUTE, destination->url);
    set_text(handle, CURLOPT_URL, url);
    free(url);
    set_text(handle, CURLOPT_USERAGENT, "corscope/" CORSCOPE_VERSION);
    set_text(handle, CURLOPT_USERNAME, destination->user);
    set_text(handle, CURLOPT_PASSWORD, destination->password);
    set_text(handle, CURLOPT_CAINFO, destination->ca_file);
    set_text(handle, CURLOPT_PROXY, destination->proxy);
    add_header(connection, "Content-Type: ", "application/proto");
    add_header(connection, "Expect:", "");
    add_header(connection, "X-Scope-OrgID: ", destination->tenant);
    add_header(connection, "Authorization: Bearer ", destination->token);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, connection->headers);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT, (long)TIMEOUT_S);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, connection->error);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_reply);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, &connection->reply);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl.easy_setopt(handle, CURLOPT_XFERINFODATA, connection);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
}

static const char *remedy_for(long status, const char *message)
{
    return status == 401 || status == 403 ? " Check --tenant, and the user, password or token."
           : status == 404     ? " Give the server's own address, such as http://HOST:4040."
           : status / 100 == 3 ? " Redirects are not followed: give the final address."
           : strstr(message, "ingestion window")
               ? " Check the clock; `corscope push --now` sends an old recording as a new one."
               : "";
}

/* Pyroscope sends errors as JSON in the Connect protocol, but a proxy may answer with any text. */
static char *reason_in_reply(long status, struct span reply)
{
    json_t *error = json_loadb((const char *)reply.data, reply.size, 0, NULL);
    const char *message = json_string_value(json_object_get(error, "message"));
    struct span words = message ? span_of_string(message) : reply;
    words.size = words.size < LONGEST_REASON ? words.size : LONGEST_REASON;
    while (words.size && strchr(" .\r\n", words.data[words.size - 1]))
        words.size--;
    char *text = text_from_bytes(words);
    char *reason =
        xformat("HTTP %ld%s%s.%s", status, *text ? ": " : "", text, remedy_for(status, text));
    free(text);
    json_decref(error);
    return reason;
}

struct outcome connection_send(struct connection *connection, struct span body)
{
    long status = 0;
    curl_off_t pause = 0;
    connection->error[0] = 0;
    buffer_truncate(&connection->reply, 0);
    curl.easy_setopt(connection->handle, CURLOPT_POSTFIELDS, body.data);
    curl.easy_setopt(connection->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    CURLcode code = curl.easy_perform(connection->handle);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return (struct outcome){UPLOAD_POSTPONED, xstrdup("no answer in time."), 0};
    const char *error = *connection->error ? connection->error : curl.easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return (struct outcome){
            UPLOAD_REFUSED,
            xformat("%s. Name the certificate of its authority with --ca-file.", error), 0};
    if (code != CURLE_OK)
        return (struct outcome){code == CURLE_URL_MALFORMAT ? UPLOAD_REFUSED : UPLOAD_POSTPONED,
                                xformat("%s.", error), 0};
    curl.easy_getinfo(connection->handle, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_getinfo(connection->handle, CURLINFO_RETRY_AFTER, &pause);
    if (status / 100 == 2)
        return (struct outcome){0};
    return (struct outcome){status == 408 || status == 429 || status >= 500 ? UPLOAD_POSTPONED
                                                                            : UPLOAD_REFUSED,
                            reason_in_reply(status, buffer_span(&connection->reply)),
                            pause > 0 && pause < INT32_MAX ? (uint64_t)pause * NS_PER_S : 0};
}

void connection_close(struct connection *connection)
{
    curl.easy_cleanup(connection->handle);
    curl.slist_free_all(connection->headers);
    buffer_free(&connection->reply);
}
