#include "cli/analysis/thread_groups.h"

#include "cli/analysis/route_mapper.h"
#include "cli/analysis/stack_mapper.h"
#include "cli/support/memory.h"

static bool has_managed_frame(const struct profile *profile, uint32_t node)
{
    while (node != PROFILE_ROOT && profile_frame_of(profile, node)->is.kind != FRAME_MANAGED)
        node = profile->nodes[node].parent;
    return node != PROFILE_ROOT;
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const struct grouped_thread *)a)->tid,
                   ((const struct grouped_thread *)b)->tid);
}

static int compare_groups(const void *a, const void *b)
{
    const struct thread_group *left = a;
    const struct thread_group *right = b;
    int order = COMPARE(left->state, right->state);
    if (!order)
        order = COMPARE(right->managed, left->managed);
    return order ? order : compare_threads(left->threads, right->threads);
}

void thread_groups_build(struct thread_groups *groups, const struct recorded_process *process,
                         bool is_physical)
{
    *groups = (struct thread_groups){.process = process};
    profile_init(&groups->stacks);
    struct stack_mapper mapper;
    struct route_mapper routes;
    struct idmap group_by_place = {0};
    const struct selection selection = {.by_line = true, .is_physical = is_physical};
    stack_mapper_init(&mapper, process, &selection, &groups->stacks);
    route_mapper_init(&routes, process, &selection);
    for (size_t i = 0; i < arrlenu(process->wall.samples); i++) {
        const struct recorded_sample *sample = &process->wall.samples[i];
        uint32_t node = stack_mapper_place(&mapper, PROFILE_ROOT, sample->node);
        uint64_t place = idmap_pair(node, sample->state);
        if (!idmap_get(&group_by_place, place)) {
            struct thread_group group = {sample->state, node,
                                         has_managed_frame(&groups->stacks, node), NULL};
            arrput(groups->groups, group);
            must(idmap_put(&group_by_place, place, arrlenu(groups->groups)));
        }
        struct thread_group *group = &groups->groups[idmap_get(&group_by_place, place) - 1];
        const struct recorded_thread *thread = &process->threads[sample->thread - 1];
        struct grouped_thread member = {thread->tid, thread->name,
                                        route_mapper_describe(&routes, sample->labels)};
        arrput(group->threads, member);
    }
    for (size_t i = 0; i < arrlenu(groups->groups); i++)
        ARRAY_SORT(groups->groups[i].threads, compare_threads);
    ARRAY_SORT(groups->groups, compare_groups);
    idmap_free(&group_by_place);
    stack_mapper_free(&mapper);
    route_mapper_free(&routes);
}

void thread_groups_free(struct thread_groups *groups)
{
    for (size_t i = 0; i < arrlenu(groups->groups); i++)
        arrfree(groups->groups[i].threads);
    arrfree(groups->groups);
    profile_free(&groups->stacks);
}
