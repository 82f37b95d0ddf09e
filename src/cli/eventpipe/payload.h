/* Decodes an event's payload into a tree of values. */
#ifndef CORSCOPE_CLI_EVENTPIPE_PAYLOAD_H
#define CORSCOPE_CLI_EVENTPIPE_PAYLOAD_H

#include "cli/eventpipe/event.h"
#include "shared/base/buffer.h"

/* If we cannot decode an event, it gets one value with this name, which holds its raw bytes. */
#define UNDECODED "undecoded"

enum payload_form {
    PAYLOAD_UNSIGNED,
    PAYLOAD_SIGNED,
    PAYLOAD_ADDRESS,
    PAYLOAD_BOOL,
    PAYLOAD_SINGLE,
    PAYLOAD_DOUBLE,
    PAYLOAD_FILE_TIME,
    /* These use `bytes`. */
    PAYLOAD_UTF16,
    PAYLOAD_UTF8,
    PAYLOAD_GUID,
    PAYLOAD_DECIMAL,
    PAYLOAD_CALENDAR,
    PAYLOAD_RAW,
    /* These are followed by their members. */
    PAYLOAD_OBJECT,
    PAYLOAD_ARRAY,
};

struct payload_value {
    const struct field *field;
    enum payload_form form;
    uint32_t size; /* how many values it spans, including its descendants */
    uint64_t number;
    struct span bytes;
};

/*
 * Start with all zeros, and reuse it for any number of events. It points into the event that it
 * last decoded.
 */
struct payload {
    struct payload_value *values; /* the first is an object that holds the rest */
    uint64_t *latest;             /* by field, its last value: counted arrays need their length */
    struct buffer texts[3];
    size_t next_text;
};

void payload_decode(struct payload *payload, const struct trace_event *event);
void payload_free(struct payload *payload);

#define FOR_EACH_MEMBER(member, holder)                       \
    for (const struct payload_value *(member) = (holder) + 1; \
         (member) < (holder) + (holder)->size; (member) += (member)->size)

/* Returns NULL if there is no such member, or `object` is NULL or not an object. */
const struct payload_value *payload_member(const struct payload_value *object, const char *name);

/* For NULL or a value that is not a number, the first returns zero and the second NaN. */
uint64_t value_integer(const struct payload_value *value);
double value_real(const struct payload_value *value);

/* Returns valid UTF-8, or empty text. The results of the last three calls stay valid. */
const char *value_text(struct payload *payload, const struct payload_value *value);

static inline uint64_t payload_integer(const struct payload *payload, const char *name)
{
    return value_integer(payload_member(payload->values, name));
}

static inline const char *payload_text(struct payload *payload, const char *name)
{
    return value_text(payload, payload_member(payload->values, name));
}

#endif
