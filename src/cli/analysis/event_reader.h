/*
 * Helpers for the views of events. They apply the user's selection to one process, and add its
 * events to the view's profile.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_EVENT_READER_H
#define CORSCOPE_CLI_ANALYSIS_EVENT_READER_H

#include "cli/analysis/route_mapper.h"
#include "cli/analysis/stack_mapper.h"
#include "cli/analysis/view.h"

struct event_reader {
    struct view *view;
    const struct selection *selection;
    const struct recorded_process *process;
    const struct recorded_events *events;
    struct view_process *row;
    struct stack_mapper mapper;
    struct route_mapper routes;
    struct reader_thread {
        bool selected;
        uint32_t root;
        char *label;
        struct view_thread row;
    } * threads; /* indexed by thread id; entry zero is for events without a thread */
};

/* Calls `read` for each selected process that has the view. */
void event_reader_each(struct view *view, const struct selection *selection,
                       void (*read)(struct event_reader *reader, void *context), void *context);

/*
 * Where and when something happened. --include and --exclude match the names as if they were
 * frames.
 */
struct event {
    uint64_t time;
    uint32_t thread;
    uint32_t node;
    const char *names[2];
    uint32_t labels;
};

struct event event_of_aggregate(const struct event_reader *reader,
                                const struct recorded_aggregate *aggregate);
bool event_reader_selects(const struct event_reader *reader, struct event event);

/* A frame that a view adds below the event's own stack, such as an exception's type. */
struct leaf {
    enum frame_kind kind;
    const char *name;
};

/*
 * Adds the event to the profile, under its stack followed by `leaves`. That list ends with an entry
 * that has no name, and may be NULL.
 */
void event_reader_weigh(struct event_reader *reader, struct event event, const struct leaf *leaves,
                        uint64_t count, uint64_t duration);

/*
 * The same, with a weight that the caller has chosen. Views of sampled events need this, because
 * their `count` is of samples and not of what was sampled.
 */
void event_reader_weigh_as(struct event_reader *reader, struct event event,
                           const struct leaf *leaves, uint64_t count, uint64_t weight);

const char *event_reader_frame(const struct event_reader *reader, uint32_t node);

/*
 * The method to show to the user: the innermost one of the application, or the innermost frame if
 * the stack has no such method.
 */
const char *event_reader_site(const struct event_reader *reader, uint32_t node);

static inline uint64_t event_reader_elapsed(const struct event_reader *reader, uint64_t time)
{
    return recording_elapsed(reader->view->recording, time);
}

#endif
