/* A profile, with what a reader must know to trust it. It points into its recording. */
#ifndef CORSCOPE_ANALYSIS_VIEW_H
#define CORSCOPE_ANALYSIS_VIEW_H

#include "analysis/profile.h"
#include "analysis/selection.h"

enum unit { UNIT_NANOSECONDS, UNIT_COUNT };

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
    uint64_t running; /* the part of the weight in which it was not waiting */
};

struct view {
    const char *name;
    const struct recording *recording;
    enum unit unit;
    struct profile profile;
    struct view_process *processes; /* these two are heaviest first */
    struct view_thread *threads;

    uint64_t samples;
    uint64_t lost_samples;
    uint64_t truncated_samples;
    uint64_t unknown_samples;
    bool complete;

    struct view_fact *facts;
    char **notes; /* warnings, which every report shows */
};

struct view_type {
    const char *name;
    bool (*is_in)(const struct recorded_process *process);
    /* Adds the samples of the selected processes, and its own facts and notes. */
    void (*fill)(struct view *view, const struct selection *selection);
};

extern const struct view_type cpu_view, wall_view;

#define VIEW_NAMES "cpu or wall"

/* NULL if there is no such view. */
const struct view_type *view_type_named(const char *name);

/* Whether any process collected it. */
bool view_type_is_in(const struct view_type *type, const struct recording *recording);

/* The first that was collected, or the CPU view if none was. */
const struct view_type *view_type_default(const struct recording *recording);

void view_build(struct view *view, const struct view_type *type, const struct recording *recording,
                const struct selection *selection);
void view_free(struct view *view);

/* These take ownership of the text. */
void view_add_fact(struct view *view, const char *label, char *text);
void view_add_note(struct view *view, char *text);

const char *unit_name(enum unit unit);

#endif
