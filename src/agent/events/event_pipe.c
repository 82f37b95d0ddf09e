#include "agent/events/event_pipe.h"

#include "agent/core/own_thread.h"
#include "agent/events/dump_guard.h"
#include "shared/platform/other_traces.h"

#include <stdlib.h>

enum { PATIENCE_S = 3, GUARDED_PATIENCE_S = 120, MAX_SESSIONS = 16 };

static const WCHAR runtime_name[] = u"Microsoft-Windows-DotNETRuntime";
static const WCHAR hosting_name[] = u"Microsoft.AspNetCore.Hosting";

struct opening {
    COR_PRF_EVENTPIPE_PROVIDER_CONFIG provider;
    EVENTPIPE_SESSION session;
};

static struct shared_session {
    client_set clients; /* none if the entry is free */
    struct event_selection events;
    EVENTPIPE_SESSION id;
} sessions[MAX_SESSIONS];

static EVENTPIPE_SESSION hosting_session;
static unsigned hosting_users;

enum event_source event_pipe_source_of(EVENTPIPE_PROVIDER provider)
{
    static _Atomic EVENTPIPE_PROVIDER runtime;
    static _Atomic EVENTPIPE_PROVIDER hosting;
    if (provider != runtime && provider != hosting) {
        WCHAR name[2 * COUNT_OF(runtime_name)] = {0};
        uint32_t length;
        if (FAILED(CLR(EventPipeGetProviderInfo, provider, COUNT_OF(name), &length, name)))
            return SOURCE_OTHER;
        if (memcmp(name, runtime_name, sizeof(runtime_name)) == 0)
            runtime = provider;
        if (memcmp(name, hosting_name, sizeof(hosting_name)) == 0)
            hosting = provider;
    }
    return provider == runtime   ? SOURCE_RUNTIME
           : provider == hosting ? SOURCE_HOSTING
                                 : SOURCE_OTHER;
}

static void open_session(void *argument)
{
    struct opening *opening = argument;
    if (FAILED(CLR(EventPipeStartSession, 1, &opening->provider, FALSE, &opening->session)))
        opening->session = 0;
}

static void close_session(void *argument)
{
    CLR(EventPipeStopSession, (EVENTPIPE_SESSION)argument);
    /* The runtime goes on working for the last session's keywords, until it is given others. */
    struct opening nothing = {{runtime_name, 0, COR_PRF_EVENTPIPE_CRITICAL, NULL}, 0};
    open_session(&nothing);
    if (nothing.session)
        CLR(EventPipeStopSession, nothing.session);
}

static void close_elsewhere(EVENTPIPE_SESSION open)
{
    if (open)
        own_thread_run_temporary(close_session, NULL, (void *)open, PATIENCE_S);
}

static void abandon(void *argument)
{
    close_elsewhere(((struct opening *)argument)->session);
    free(argument);
}

static bool call_guarded(void (*work)(void *), void (*late)(void *), void *argument)
{
    unsigned patience = dump_guard_enter() ? GUARDED_PATIENCE_S : PATIENCE_S;
    bool in_time = own_thread_run_temporary(work, late, argument, patience);
    dump_guard_leave();
    return in_time;
}

/* `running` is false while the runtime has yet to run managed code. */
static EVENTPIPE_SESSION start(const WCHAR *provider, struct event_selection events, bool running)
{
    struct opening *opening = calloc(1, sizeof(*opening));
    if (!opening)
        return 0;
    uint32_t level = events.verbose ? COR_PRF_EVENTPIPE_VERBOSE : COR_PRF_EVENTPIPE_INFORMATIONAL;
    opening->provider = (COR_PRF_EVENTPIPE_PROVIDER_CONFIG){provider, events.keywords, level, NULL};
    if (!running)
        open_session(opening);
    else if (!call_guarded(open_session, abandon, opening))
        return 0;
    EVENTPIPE_SESSION session = opening->session;
    free(opening);
    return session;
}

/* Returns the session for those events, which may be a new one. NULL if none could be started. */
static const struct shared_session *join(const struct client *client, struct event_selection events)
{
    struct shared_session *unused = NULL;
    for (struct shared_session *each = sessions; each < sessions + MAX_SESSIONS; each++) {
        if (each->clients && each->events.keywords == events.keywords &&
            each->events.verbose == events.verbose) {
            each->clients |= client_bit(client);
            return each;
        }
        unused = each->clients ? unused : each;
    }
    EVENTPIPE_SESSION id = unused ? start(runtime_name, events, client->is_attached) : 0;
    if (!id)
        return NULL;
    *unused = (struct shared_session){client_bit(client), events, id};
    return unused;
}

bool event_pipe_open(const struct client *client, const struct event_selection *wanted,
                     size_t count)
{
    struct other_traces others = {0};
    if (client->is_attached && count)
        other_traces_find(&others, THIS_PROCESS);
    for (;;) {
        bool has_all = true;
        bool has_new = false;
        for (size_t i = 0; i < count && has_all; i++) {
            const struct shared_session *session = join(client, wanted[i]);
            has_all = session;
            has_new |= session && session->clients == client_bit(client);
        }
        /* That check takes 50 ms, so one serves for all the new sessions. */
        if (has_all && !(has_new && other_traces_interfered(&others)))
            return true;
        event_pipe_close(client_bit(client));
        if (!has_all)
            return false;
    }
}

void event_pipe_close(client_set set)
{
    for (struct shared_session *each = sessions; each < sessions + MAX_SESSIONS; each++) {
        if (each->clients && !(each->clients &= ~set))
            call_guarded(close_session, NULL, (void *)each->id);
    }
}

bool event_pipe_open_hosting(enum hosting_user user, bool running)
{
    if (!hosting_session)
        hosting_session = start(hosting_name, (struct event_selection){0}, running);
    hosting_users |= hosting_session ? user : 0;
    return hosting_session;
}

void event_pipe_close_hosting(enum hosting_user user)
{
    hosting_users &= ~(unsigned)user;
    if (hosting_users || !hosting_session)
        return;
    call_guarded(close_session, NULL, (void *)hosting_session);
    hosting_session = 0;
}
