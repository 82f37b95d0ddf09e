/*
 * A set of weighted stacks, held as a call tree. Every view has one, and every exporter reads one.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_PROFILE_H
#define CORSCOPE_CLI_ANALYSIS_PROFILE_H

#include "cli/analysis/authors.h"
#include "shared/base/idmap.h"
#include "shared/format/records.h"

enum frame_kind {
    FRAME_MANAGED,
    FRAME_NATIVE,
    FRAME_LIBRARY, /* native code without a symbol */
    FRAME_RUNTIME, /* what the runtime was doing, above its own frames */
    FRAME_STUB,
    FRAME_MARKER,
    FRAME_THREAD, /* a thread, or its state */
    FRAME_ROUTE,
    FRAME_TYPE,
    FRAME_GROUP, /* any other heading that a view sorts its events under */
};

struct frame_identity {
    enum frame_kind kind;
    const char *name;
    const char *module; /* empty if there is none, or more than one */
    const char *file;   /* with `line`, only when frames are split by line */
    uint32_t line;
    const char *tier; /* a static text, only when frames are split by tier */
    enum frame_author author;
    bool is_inlined; /* in at least one of its callers */
};

struct profile_frame {
    struct frame_identity is;
    const char *label; /* the name, with any line and tier; unique but for routes */
    uint64_t self;
    uint64_t total;           /* counts a recursive stack once */
    const char **may_include; /* for a line: the methods that may be inlined there */
};

enum { PROFILE_ROOT = 0 };

struct profile_node {
    uint32_t parent;
    uint32_t frame;
    uint32_t depth; /* one for a child of the root, which itself has no frame */
    uint64_t self;
    uint64_t total;
};

/*
 * An entry of the timeline. It is a part of a node's self weight, with the time and the thread that
 * it belongs to.
 */
struct timed_weight {
    uint32_t node;
    uint32_t pid;
    uint32_t tid;
    uint32_t request; /* zero for none */
    uint64_t time;
    uint64_t weight;
};

/* What some work was for. The ids are zero unless the selection asks for them. */
struct request {
    const char *route; /* NULL if it has none; it points into the recording */
    struct trace_ids ids;
};

/* The part of a node's self weight that was for one request. */
struct request_weight {
    uint32_t node;
    uint32_t request;
    uint64_t weight;
};

struct profile {
    struct profile_frame *frames;
    struct profile_node *nodes;
    struct timed_weight *timeline; /* empty unless the selection asks for times */
    struct idmap timeline_index;
    struct request *requests;               /* the one with id N is at index N - 1 */
    struct request_weight *request_weights; /* the rest of a node's weight was for no request */
    struct idmap request_index;
    struct idmap request_weight_index;
    struct profile_label {
        char *key;
        uint32_t value;
    } * labels;
    struct idmap children;
    char **strings;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/*
 * Each returns the existing frame or node, or else adds one. The first copies the identity's
 * strings.
 */
uint32_t profile_frame(struct profile *profile, struct frame_identity identity);
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t frame);

/* Adds a copy of a method's name to a frame's `may_include`, unless it is there already. */
void profile_may_include(struct profile *profile, uint32_t frame, const char *method);

/* Returns the id of an equal request, or else adds it. One without a route or ids has the id 0. */
uint32_t profile_request(struct profile *profile, struct request request);

static inline struct request profile_request_of(const struct profile *profile, uint32_t id)
{
    return id ? profile->requests[id - 1] : (struct request){0};
}

/* Adds to a node's self weight. */
void profile_weigh(struct profile *profile, uint32_t node, uint32_t request, uint64_t weight);

/*
 * Adds another profile's frames and nodes, without their weights. Returns the node that each one
 * became, in an array that the caller frees.
 */
uint32_t *profile_add_stacks(struct profile *profile, const struct profile *from);

/*
 * Call this after adding all weights. It sums the totals and drops whatever has no weight. It then
 * renumbers the nodes depth first with the heaviest child first, and the frames by descending self
 * weight.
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

/*
 * Multiplies a finished profile's weights. It carries rounding errors over, so that the total is
 * off by less than one. It forgets which requests the weights were for.
 */
void profile_scale(struct profile *profile, double factor);

/*
 * Merges two profiles. The result's timeline has each node's weight in `first` at time 0, and its
 * weight in `second` at time 1.
 */
void profile_pair(const struct profile *first, const struct profile *second, struct profile *both);

/* Whether the frame is a method that the user wrote, and not a library's or a generated one. */
bool frame_is_applications(const struct profile_frame *frame);

bool frame_is_runtime_work(const struct profile_frame *frame, enum runtime_work work);

/*
 * Returns each node's site: the innermost application frame on its stack, or the node's own frame
 * if there is none. The caller frees the array.
 */
uint32_t *profile_sites(const struct profile *profile);

/*
 * For each node of a finished profile, says whether its frame is absent from the nodes above it.
 * The caller frees the array.
 */
bool *profile_outermost_nodes(const struct profile *profile);

/*
 * Builds an inverted tree, which starts at each frame that matches the pattern and leads to that
 * frame's callers.
 */
void profile_callers(const struct profile *profile, const char *pattern, struct profile *callers);

#endif
