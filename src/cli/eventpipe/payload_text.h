/* Formats an event's decoded payload as text or as JSON. */
#ifndef CORSCOPE_CLI_EVENTPIPE_PAYLOAD_TEXT_H
#define CORSCOPE_CLI_EVENTPIPE_PAYLOAD_TEXT_H

#include "cli/eventpipe/payload.h"

/* Appends `name=value` for each field, separated by spaces. The text is safe for a terminal. */
void payload_add_text(const struct payload *payload, struct buffer *out);

/* Appends a JSON object. */
void payload_add_json(const struct payload *payload, struct buffer *out);

/* Appends one value, as payload_add_text() would show it. */
void payload_add_value(const struct payload_value *value, struct buffer *out);

#endif
