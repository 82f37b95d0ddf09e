/* A set of weighted stacks, held as a call tree. Every view is one, and every exporter takes one.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_PROFILE_H
#define CORSCOPE_CLI_ANALYSIS_PROFILE_H

#include "shared/base/idmap.h"

enum frame_kind {
    FRAME_MANAGED,
    FRAME_NATIVE,
    FRAME_LIBRARY, /* native code without a symbol */
    FRAME_STUB,
    FRAME_MARKER,
    FRAME_THREAD, /* a thread, or its state */
    FRAME_TYPE,
    FRAME_GROUP, /* any other heading that a view sorts its events under */
};

struct frame_identity {
    enum frame_kind kind;
    const char *name;
    const char *module; /* empty if there is none, or more than one */
    const char *file;   /* with `line`, only when frames are split by line */
    uint32_t line;
};

struct profile_frame {
    struct frame_identity is;
    const char *label; /* the name, with file and line if it has them; unique */
    uint64_t self;
    uint64_t total; /* counts a recursive stack once */
};

enum { PROFILE_ROOT = 0 };

struct profile_node {
    uint32_t parent;
    uint32_t frame;
    uint32_t depth; /* one for a child of the root, which itself has no frame */
    uint64_t self;
    uint64_t total;
};

/* A part of a node's self weight, and when and where that was. */
struct timed_weight {
    uint32_t node;
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint64_t weight;
};

struct profile {
    struct profile_frame *frames;
    struct profile_node *nodes;
    struct timed_weight *timeline; /* only if they were asked for */
    struct idmap timeline_index;
    struct profile_label {
        char *key;
        uint32_t value;
    } * labels;
    struct idmap children;
    char **strings;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* Each finds or adds. The identity's strings are copied. */
uint32_t profile_frame(struct profile *profile, struct frame_identity identity);
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t frame);

/*
 * Ends the building: sums the totals, drops what has no weight, and renumbers the nodes depth
 * first, heaviest child first, and the frames by falling self weight.
 */
void profile_finish(struct profile *profile);

static inline uint64_t profile_total(const struct profile *profile)
{
    return profile->nodes[PROFILE_ROOT].total;
}

static inline const struct profile_frame *profile_frame_of(const struct profile *profile,
                                                           uint32_t node)
{
    return &profile->frames[profile->nodes[node].frame];
}

/* Multiplies a finished profile's weights, so that the total is off by less than one. */
void profile_scale(struct profile *profile, double factor);

/* The stacks of both. Each node's moments have the first's weight at time 0, and the second's at 1.
 */
void profile_pair(const struct profile *first, const struct profile *second, struct profile *both);

/* Managed, and not the framework's. */
bool frame_is_applications(const struct profile_frame *frame);

/* For each node, the innermost frame of the application's, or else its own. Free it. */
uint32_t *profile_sites(const struct profile *profile);

/* For each node of a finished profile, whether its frame appears nowhere above it. Free it. */
bool *profile_outermost_nodes(const struct profile *profile);

/* A tree that starts at each frame matching the pattern and leads to that frame's callers. */
void profile_callers(const struct profile *profile, const char *pattern, struct profile *callers);

#endif
