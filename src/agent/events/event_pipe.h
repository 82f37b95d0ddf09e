/*
 * The runtime's own events, for what the callbacks do not tell. They arrive through a session
 * inside the process, at once and on the thread that raises them, so none is buffered or lost.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENT_PIPE_H
#define CORSCOPE_AGENT_EVENTS_EVENT_PIPE_H

#include "agent/events/symbols.h"
#include "shared/base/cursor.h"
#include "shared/format/runtime_facts.h"

struct runtime_event {
    uint32_t id;
    struct cursor payload;
};

/* A terminated UTF-16 string, which lies at an even offset in every event used here. */
static inline struct text event_take_text(struct cursor *payload)
{
    struct text text = text_until_nul((const WCHAR *)payload->at, payload->left / sizeof(WCHAR));
    cursor_skip(payload, (text.length + 1) * sizeof(WCHAR));
    return text;
}

/* Every session also gets an event about the process, from another provider. Never waits. */
bool event_pipe_is_runtime(EVENTPIPE_PROVIDER provider);

/* Agent's thread only. `running` is false while the runtime has yet to run managed code. */
bool event_pipe_start(uint64_t keywords, bool verbose, bool running);
void event_pipe_stop(void);

#endif
