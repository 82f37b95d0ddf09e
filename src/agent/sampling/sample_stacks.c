#include "agent/sampling/sample_stacks.h"

#include "agent/async/deferred.h"
#include "agent/core/threads.h"
#include "agent/sampling/runtime_work.h"
#include "agent/symbols/labels.h"
#include "agent/symbols/stacks.h"

static const struct deferred_request *deferred_for(const struct sample *sample)
{
    return deferred_find((struct deferred_key){sample->deferred_at, sample->thread_slot});
}

bool sample_awaits_collection(const struct sample *sample)
{
    return sample->deferred_at && !deferred_for(sample);
}

/* Returns NULL if the heap was not read for the sample. */
static const struct async_context *context_of(const struct sample *sample)
{
    const struct deferred_request *request = sample->deferred_at ? deferred_for(sample) : NULL;
    if (request)
        return &request->context;
    return sample->has_context ? (const void *)(sample->frames + sample->depth) : NULL;
}

/*
 * If the handler did not know some of the methods, it may have gone past the frame that was
 * resumed, and taken the callers of whoever completed the task.
 */
static bool missed_resumption(const struct sample *sample, struct resumptions *resumptions)
{
    if (!resumptions->met_unknown_roles)
        return false;
    frame_roles_learn(sample->frames, sample->depth);
    if (sample->roles_version == frame_roles_version)
        return false;
    struct resumptions known;
    resumptions_find(&(struct heap_reader){0},
                     (struct walked_stack){.frames = sample->frames, .depth = sample->depth},
                     &known);
    if (known.count == resumptions->count && memcmp(known.frame_counts, resumptions->frame_counts,
                                                    known.count * sizeof(*known.frame_counts)) == 0)
        return false;
    *resumptions = known;
    return true;
}

struct sample_ids sample_intern(const struct sample *sample, struct sample_scratch *scratch)
{
    if (!sample->depth)
        return (struct sample_ids){0};
    struct resumptions resumptions = sample->resumptions;
    const struct async_context *context = context_of(sample);
    if (missed_resumption(sample, &resumptions) || !context) {
        /* The trace comes from the thread, and so is right either way. */
        struct trace_ids ids = context ? context->labels.ids : (struct trace_ids){0};
        async_context_unknown(&resumptions, &scratch->context);
        scratch->context.labels.ids = ids;
        context = &scratch->context;
    }
    frame_roles_learn(context->callers, context->depth);
    memcpy(scratch->frames, sample->frames, sample->depth * sizeof(*sample->frames));
    uint32_t depth = async_context_splice(context, &resumptions, scratch->frames, sample->depth);
    depth = runtime_work_mark(scratch->frames, depth, sample->activity, sample->comm);
    struct sample_ids ids = {.thread = threads_define(sample->thread_slot, sample->comm)};
    ids.node = stacks_intern(scratch->frames, depth, sample->time);
    ids.labels = labels_intern_request(&context->labels);
    ids.labels_without_ids = labels_intern_route(&context->labels);
    ids.request = request_identity_of(context);
    return ids;
}
