/*
 * The runtime's own events, for what the callbacks do not tell. They arrive through sessions
 * inside the process, at once and on the thread that raises them, so none is buffered or lost.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENT_PIPE_H
#define CORSCOPE_AGENT_EVENTS_EVENT_PIPE_H

#include "agent/core/client.h"
#include "agent/events/symbols.h"
#include "shared/format/runtime_events.h"
#include "shared/format/runtime_facts.h"

struct runtime_event {
    uint32_t id;
    struct cursor payload;
};

/* As event_read() does it, for this process. */
static inline bool runtime_event_read(struct runtime_event event, const char *names,
                                      struct event_value *values)
{
    return event_read(event.id, names, &event.payload, sizeof(void *), values);
}

/* A string lies at an even offset in every event that the agent reads. */
static inline struct text text_of_value(struct event_value value)
{
    return (struct text){value.text, value.number};
}

/* Every session also gets an event about the process, from another provider. Never waits. */
enum event_source { SOURCE_OTHER, SOURCE_RUNTIME, SOURCE_HOSTING };
enum event_source event_pipe_source_of(EVENTPIPE_PROVIDER provider);

struct event_selection {
    uint64_t keywords;
    bool verbose;
};

/*
 * Agent's thread only. The runtime cannot change a session's keywords, and replacing a session
 * would lose events. So each set of keywords has a session of its own, which lasts while any client
 * needs it. An event that two sessions ask for arrives twice in a row.
 *
 * A client that has no session opens all that it wants in one call, and gets all or none.
 */
bool event_pipe_open(const struct client *client, const struct event_selection *wanted,
                     size_t count);
void event_pipe_close(client_set set);

/*
 * The same for ASP.NET Core's events about requests, which one session gets for all clients.
 * `running` is false while the runtime has yet to run managed code.
 */
enum hosting_user { HOSTING_FOR_ROUTES = 1, HOSTING_FOR_REQUESTS = 2 };
enum { EVENT_REQUEST_START = 3, EVENT_REQUEST_STOP = 4 };
bool event_pipe_open_hosting(enum hosting_user user, bool running);
void event_pipe_close_hosting(enum hosting_user user);

#endif
