/* What the views of events share: applying the selection to one process, and weighing its events.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_EVENT_READER_H
#define CORSCOPE_CLI_ANALYSIS_EVENT_READER_H

#include "cli/analysis/stack_mapper.h"
#include "cli/analysis/view.h"

struct event_reader {
    struct view *view;
    const struct selection *selection;
    const struct recorded_process *process;
    const struct recorded_events *events;
    struct view_process *row;
    struct stack_mapper mapper;
    struct reader_thread {
        bool selected;
        uint32_t root;
        char *label;
        struct view_thread row;
    } * threads; /* by id, with one for no thread at zero */
};

/* Calls `read` for each selected process that has the view. */
void event_reader_each(struct view *view, const struct selection *selection,
                       void (*read)(struct event_reader *reader, void *context), void *context);

/* Where and when something happened. The names count as frames for the selection's patterns. */
struct event {
    uint64_t time;
    uint32_t thread;
    uint32_t node;
    const char *names[2];
};

struct event event_of_aggregate(const struct event_reader *reader,
                                const struct recorded_aggregate *aggregate);
bool event_reader_selects(const struct event_reader *reader, struct event event);

/* A frame that a view puts under the stack. */
struct leaf {
    enum frame_kind kind;
    const char *name;
};

/* Adds the event's stack, and then the leaves up to the first without a name, to the profile. */
void event_reader_weigh(struct event_reader *reader, struct event event, const struct leaf *leaves,
                        uint64_t count, uint64_t duration);

/* The same for samples, of which `count` is not the weight even in a view of counts. */
void event_reader_weigh_as(struct event_reader *reader, struct event event,
                           const struct leaf *leaves, uint64_t count, uint64_t weight);

const char *event_reader_frame(const struct event_reader *reader, uint32_t node);

/* The method to look at: the innermost that is not the framework's, or else the innermost. */
const char *event_reader_site(const struct event_reader *reader, uint32_t node);

static inline uint64_t event_reader_elapsed(const struct event_reader *reader, uint64_t time)
{
    return recording_elapsed(reader->view->recording, time);
}

#endif
