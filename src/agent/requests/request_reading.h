/* Reads one open request from the heap, by way of whichever root it has. Agent's thread only. */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_READING_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_READING_H

#include "agent/requests/await_walk.h"
#include "agent/requests/open_requests.h"
#include "agent/requests/request_notes.h"

enum reading {
    READ_NOTHING, /* it has ended, or a collection was under way for too long */
    READ_NO_ROOT,
    READ_WALK,
};

/* Fills in the notes' route and ids too, if they lack those. */
enum reading request_read(const struct open_request *request, struct request_notes *notes,
                          const struct await_walk **walk);

/* Only fills in the notes. */
void request_read_labels(const struct open_request *request, struct request_notes *notes);

/* For a task that a search has found. READ_NO_ROOT says that it has completed or moved. */
enum reading found_task_read(ObjectID task, const struct await_walk **walk);

/* Adds a request that a thread was working for to the open ones, if they lack it. */
void request_adopt(ObjectID request, uint64_t key);

#endif
