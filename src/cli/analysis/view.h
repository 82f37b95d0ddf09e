/*
 * A view is a profile with tables, and with the facts and notes that say how far it can be trusted.
 * It points into its recording, which must outlive it.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_VIEW_H
#define CORSCOPE_CLI_ANALYSIS_VIEW_H

#include "cli/analysis/profile.h"
#include "cli/analysis/selection.h"
#include "cli/analysis/table.h"
#include "cli/support/text.h"
#include "shared/format/collector_descriptor.h"

enum view_excess { EXCESS_NONE, EXCESS_NODES, EXCESS_TIMELINE };

struct view_fact {
    const char *label;
    char *text;
};

struct view_process {
    const struct recorded_process *process;
    uint64_t weight;
};

struct view_thread {
    const struct recorded_process *process;
    const struct recorded_thread *thread;
    uint64_t weight;
    uint64_t running; /* the part of the weight in which it was not waiting, or NOT_KNOWN */
};

struct view {
    const struct view_type *type;
    const char *name;
    const struct recording *recording;
    struct profile profile;
    uint64_t length; /* of the recorded time that was selected */
    uint64_t slice;  /* the timeline's step, as in a time_filter; zero for no timeline */
    struct view_process *processes; /* these two are heaviest first */
    struct view_thread *threads;

    struct table **tables; /* a view of samples has none */
    void *table_types;     /* memory that the tables' types point into, unless they are static */

    struct holdings *holdings; /* of a heap snapshot, or NULL. See heap/holdings.h. */

    struct table *routes; /* heaviest first; NULL if it has no labels. See view_routes.h. */

    uint64_t samples; /* in a view of events, the number of events */
    uint64_t lost_samples;
    bool may_have_lost; /* more may have been lost than were counted */
    uint64_t truncated_samples;
    uint64_t unknown_samples;
    uint64_t idle_weight; /* that was set aside, and is in no other figure */
    char *fault;          /* if it is set, it says why the view must not be shown */

    struct view_fact *facts; /* the first is about the recording */
    char **notes;            /* warnings, which every report shows */
    size_t shared_notes;     /* how many of the notes, from the first on, are about the recording */
    enum view_excess excess; /* the limit that it exceeded, if any; then it can only be freed */
    enum unit unit;
    bool is_comparison;  /* its profile is a profile_pair() of before and after */
    bool is_lower_bound; /* the true weights may be higher, and a note says why */
    bool complete;
    bool has_labels;  /* it knows which weight was for which request, if any was */
    bool is_by_route; /* each stack starts with its route */
};

struct view_code {
    /* Adds the samples of the selected processes, and the view's own facts and notes. */
    void (*fill)(struct view *view, const struct selection *selection);
    /* NULL for a view of events, which a process has if the collector of that name ran. */
    bool (*is_in)(const struct recorded_process *process);
    /* What the weights are, as in "CPU time by route". NULL if its records have no labels. */
    const char *by_route;
    bool has_no_ids;     /* its labels are routes alone */
    bool has_own_routes; /* it fills in `routes` itself, with more columns */
};

/* view_types.h has one for each row of the table of collectors. */
struct view_type {
    const char *name;
    const struct collector_descriptor *descriptor;
    const struct view_code *code;
};

bool view_type_is_in_process(const struct view_type *type, const struct recorded_process *process);

/* Whether any process in the recording has this view. */
bool view_type_is_in(const struct view_type *type, const struct recording *recording);

void view_build(struct view *view, const struct view_type *type, const struct recording *recording,
                const struct selection *selection);
void view_free(struct view *view);

enum view_excess view_excess_of(const struct view *view, const struct selection *selection);

/* These take ownership of the text. */
void view_add_fact(struct view *view, const char *label, char *text);
void view_add_note(struct view *view, char *text);

/* Returns the new tables, in the order of their types, until another is added. */
struct table **view_add_tables(struct view *view, const struct table_type *types, size_t count);

/* Adds a node for a thread or a thread state under `parent`, and takes ownership of the name. */
uint32_t view_add_root(struct view *view, uint32_t parent, char *name);

/* Returns the node under which the thread's stacks go. */
uint32_t view_thread_root(struct view *view, const struct selection *selection,
                          const struct recorded_thread *thread);

/*
 * Adds to a node's self weight. The request is an id in the profile, and the time counts from the
 * recording's start.
 */
void view_weigh(struct view *view, const struct view_thread *thread, uint32_t node,
                uint32_t request, uint64_t time, uint64_t weight);

/* NULL if it has no such table. */
const struct table *view_table(const struct view *view, const char *key);

/* Counts samples or events whose stack has these traits. */
void view_count(struct view *view, unsigned traits, uint64_t count);

/* Whether the process's part of this view comes from EventPipe, and not from the agent. */
bool view_is_from_trace(const struct view *view, const struct recorded_process *process);

/* Whether the collector of a view of events began in a process that was already running. */
bool view_was_attached(const struct view *view);

const char *unit_name(enum unit unit);
struct short_text format_weight(enum unit unit, uint64_t weight);

#endif
