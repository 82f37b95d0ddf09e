/*
 * Sums what was allocated and is still alive, for the views of live objects and of live native
 * memory. The agent reports each survivor once and its death later, so we add the first and
 * subtract the second. The sums are right only after all aggregates have been read.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_SURVIVORS_H
#define CORSCOPE_CLI_ANALYSIS_SURVIVORS_H

#include "cli/analysis/event_reader.h"

/* The columns of the table of sites. The totals and the checkpoints start with the first two. */
enum { BYTES, OBJECTS, AGE, GROWTH, TYPE, METHOD };
enum { TIME = 2, CHECKPOINTS = 10 };

struct survivor_kind {
    uint32_t survival; /* these three are kinds of aggregate */
    uint32_t earlier_survival;
    uint32_t death;
    enum frame_kind leaf; /* that of the aggregate's subject, which ends each stack */
    /* Returns the text for the column TYPE. */
    const char *(*type_of)(const struct event_reader *reader,
                           const struct recorded_aggregate *aggregate);
    /* The same for METHOD. */
    const char *(*site_of)(const struct event_reader *reader, uint32_t node);
};

struct survivors {
    struct cell *totals;
    struct table *sites;
    struct table *checkpoints;
    uint64_t end; /* since the recording's start */
    bool has_earlier;
    struct idmap age_places; /* from a row to its index in `ages`, plus one */
    double *ages;
};

/* Adds the rows of the checkpoints. */
void survivors_start(struct survivors *survivors, const struct view *view,
                     const struct selection *selection, struct cell *totals, struct table *sites,
                     struct table *checkpoints);
void survivors_free(struct survivors *survivors);

/* Whether the fate was known by the end, and the selection includes the allocation. */
bool survivors_select(const struct survivors *survivors, const struct event_reader *reader,
                      const struct recorded_aggregate *aggregate);

/* Adds a process to the tables and to the view's profile. */
void survivors_read(struct survivors *survivors, struct event_reader *reader,
                    const struct survivor_kind *kind);

/* Adds to the sum of the ages of a row's objects. */
void survivors_add_ages(struct survivors *survivors, const struct cell *row, double ages);

/* Works out the mean ages, sorts the rows, and drops the empty ones. */
void survivors_finish_table(struct survivors *survivors, struct table *table);

/* Adds the fact about what is alive. `things` is a word such as "objects". */
void survivors_describe(const struct survivors *survivors, struct view *view, const char *things);

#endif
