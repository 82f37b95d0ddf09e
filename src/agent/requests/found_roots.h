/*
 * Uses heap_search.h for the work that no probe has given a root: requests that were under way when
 * we came or that we learn of from events, root activities, and a program that has neither.
 * Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_FOUND_ROOTS_H
#define CORSCOPE_AGENT_REQUESTS_FOUND_ROOTS_H

#include "agent/requests/open_requests.h"

struct search_plan {
    bool adopts_activities; /* we will learn when they end, or do not need to */
    bool follows_outermost; /* if the program turns out to have no requests */
};

void found_roots_start(struct search_plan plan);
void found_roots_stop(void);

/* Searches for a moment if that is due. Returns when it next wants this call. */
uint64_t found_roots_poll(uint64_t now);

/* Whether the first search has covered all memory. */
bool found_roots_have_searched(void);

/* Asks for another search, which starts once that costs little enough. */
void found_roots_want_search(void);

/*
 * Returns the root that was found for the request, if that is still where it was. If not, it
 * searches near the request's activity, as often as is allowed. It needs heap_search_enter()'s
 * reader.
 */
ObjectID found_root_of(struct heap_reader *reader, const struct open_request *request);
void found_roots_allow_searches(unsigned count);

/* Adds an HttpProtocol's request to the open ones, if it has that key and they lack it. */
void found_roots_adopt(struct heap_reader *reader, ObjectID request, uint64_t key);

/* The async calls that nothing awaits, in a program without requests. The caller may zero a task.
 */
struct outermost_call {
    ObjectID task;
    uint64_t time_missed; /* about how long it was under way before we found it */
};

size_t found_outermost_calls(struct outermost_call **calls);

#endif
