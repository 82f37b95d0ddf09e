/* An event's values. */
#ifndef CORSCOPE_CLI_EVENTPIPE_PAYLOAD_H
#define CORSCOPE_CLI_EVENTPIPE_PAYLOAD_H

#include "cli/eventpipe/event.h"
#include "shared/base/buffer.h"

/* The name of the only value of an event that cannot be decoded: its bytes. */
#define UNDECODED "undecoded"

enum payload_form {
    PAYLOAD_UNSIGNED,
    PAYLOAD_SIGNED,
    PAYLOAD_ADDRESS,
    PAYLOAD_BOOL,
    PAYLOAD_SINGLE,
    PAYLOAD_DOUBLE,
    PAYLOAD_FILE_TIME,
    /* These have bytes. */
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
    uint32_t size; /* in values, with its descendants */
    uint64_t number;
    struct span bytes;
};

/* All zeros is ready for use, and one serves any number of events. It points into the last. */
struct payload {
    struct payload_value *values; /* the first is an object that holds the rest */
    uint64_t *latest;             /* by field, for the lengths of arrays */
    struct buffer texts[3];
    size_t next_text;
};

void payload_decode(struct payload *payload, const struct trace_event *event);
void payload_free(struct payload *payload);

#define FOR_EACH_MEMBER(member, holder)                       \
    for (const struct payload_value *(member) = (holder) + 1; \
         (member) < (holder) + (holder)->size; (member) += (member)->size)

/* NULL if there is no such member, or no object. */
const struct payload_value *payload_member(const struct payload_value *object, const char *name);

/* Zero or NaN for NULL, and for what is no number. */
uint64_t value_integer(const struct payload_value *value);
double value_real(const struct payload_value *value);

/* Valid UTF-8, or empty. The last three that were asked for stay good. */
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
