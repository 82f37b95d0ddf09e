#ifndef CORSCOPE_CLI_EVENTPIPE_PAYLOAD_TEXT_H
#define CORSCOPE_CLI_EVENTPIPE_PAYLOAD_TEXT_H

#include "cli/eventpipe/payload.h"

/* `name=value` for each, with spaces between. It is safe for a terminal. */
void payload_add_text(const struct payload *payload, struct buffer *out);

/* An object. */
void payload_add_json(const struct payload *payload, struct buffer *out);

/* One value as the text shows it. */
void payload_add_value(const struct payload_value *value, struct buffer *out);

#endif
