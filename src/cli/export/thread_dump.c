#include "cli/export/thread_dump.h"

#include "cli/analysis/deadlocks.h"
#include "cli/analysis/route_mapper.h"
#include "cli/analysis/trace_id.h"
#include "cli/export/json_stream.h"
#include "cli/export/request_dump.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

#define OWNERS_LIMIT                                                                     \
    "Owners are known only for Monitor and System.Threading.Lock. A deadlock through a " \
    "semaphore, "                                                                        \
    "event, task or reader-writer lock is not named."

static void write_group_heading(const struct page *page, const struct thread_group *group)
{
    size_t count = arrlenu(group->threads);
    fputc('\n', page->out);
    page_print(page, STYLE_BOLD, "%zu thread%s %s:", count, plural(count),
               thread_state_name(group->state));
    for (size_t i = 0; i < count; i++) {
        const struct grouped_thread *thread = &group->threads[i];
        if (i == 0 || strcmp(thread->name, thread[-1].name) != 0)
            page_print(page, STYLE_BOLD, "%s \"%s\"", i ? "," : "", thread->name);
        page_print(page, STYLE_DIM, " %u", thread->tid);
    }
    fputc('\n', page->out);
}

static void write_requests(const struct page *page, const struct thread_group *group)
{
    for (size_t i = 0; i < arrlenu(group->threads); i++) {
        struct request request = group->threads[i].request;
        if (!request.route && !trace_ids_are_set(request.ids))
            continue;
        page_print(page, STYLE_DIM, "  %u works for ", group->threads[i].tid);
        if (request.route)
            page_print(page, STYLE_PLAIN, "%s", request.route);
        if (trace_ids_are_set(request.ids))
            page_print(page, STYLE_DIM, "%strace %s", request.route ? ", " : "",
                       trace_id_text(request.ids).text);
        fputc('\n', page->out);
    }
}

static void write_stack(const struct page *page, const struct profile *stacks, uint32_t node)
{
    while (node != PROFILE_ROOT) {
        const struct profile_frame *frame = profile_frame_of(stacks, node);
        unsigned repeats = 0;
        for (; node != PROFILE_ROOT && profile_frame_of(stacks, node) == frame; repeats++)
            node = stacks->nodes[node].parent;
        fputs("    ", page->out);
        page_frame(page, frame);
        if (repeats > 1)
            page_print(page, STYLE_DIM, "  %u levels of recursion", repeats);
        fputc('\n', page->out);
    }
}

static void write_wait(const struct page *page, const struct recorded_process *process,
                       struct recorded_lock_owner wait)
{
    const struct recorded_thread *waiter = &process->threads[wait.waiter - 1];
    const struct recorded_thread *owner = &process->threads[wait.owner - 1];
    page_print(page, STYLE_PLAIN, "    \"%s\" %u waits for a %s held by \"%s\" %u", waiter->name,
               waiter->tid, lock_kind_name(wait.kind), owner->name, owner->tid);
    fputc('\n', page->out);
}

static void write_title(const struct page *page, enum style style, const char *title)
{
    fputc('\n', page->out);
    page_print(page, style, "%s", title);
    fputc('\n', page->out);
}

static void write_lock_waits(const struct page *page, const struct recorded_process *process)
{
    struct deadlock *deadlocks = deadlocks_find(process);
    bool *shown = xcalloc(arrlenu(process->threads) + 1, sizeof(*shown));
    for (size_t i = 0; i < arrlenu(deadlocks); i++) {
        write_title(page, STYLE_WARNING, "Deadlock, unless one of these waits has a timeout:");
        for (size_t n = 0; n < arrlenu(deadlocks[i].waits); n++) {
            write_wait(page, process, deadlocks[i].waits[n]);
            shown[deadlocks[i].waits[n].waiter] = true;
        }
    }
    const char *title = deadlocks ? "Other waits for locks:" : "Waits for locks:";
    for (size_t i = 0; i < arrlenu(process->events.lock_owners); i++) {
        struct recorded_lock_owner wait = process->events.lock_owners[i];
        if (shown[wait.waiter])
            continue;
        if (title)
            write_title(page, STYLE_BOLD, title);
        title = NULL;
        write_wait(page, process, wait);
    }
    write_title(page, STYLE_DIM, OWNERS_LIMIT);
    free(shown);
    deadlocks_free(deadlocks);
}

void thread_dump_text(FILE *out, const struct thread_groups *groups, bool colour)
{
    const struct recorded_process *process = groups->process;
    const struct export_options options = {.colour = colour};
    const struct page page = {.out = out, .options = &options};
    page_print(&page, STYLE_PLAIN, "%s (pid %u, .NET %s): %zu threads", process->command,
               process->pid, process->runtime_version, arrlenu(process->wall.samples));
    fputc('\n', out);
    request_dump_text(&page, process);
    for (size_t i = 0; i < arrlenu(groups->groups); i++) {
        write_group_heading(&page, &groups->groups[i]);
        write_requests(&page, &groups->groups[i]);
        write_stack(&page, &groups->stacks, groups->groups[i].node);
    }
    write_lock_waits(&page, process);
}

static json_t *group_object(const struct profile *stacks, const struct thread_group *group)
{
    json_t *threads = json_array();
    json_t *frames = json_array();
    for (size_t i = 0; i < arrlenu(group->threads); i++) {
        const struct grouped_thread *thread = &group->threads[i];
        json_t *object = json_pack("{sI ss}", "tid", (json_int_t)thread->tid, "name", thread->name);
        json_object_update_new(object, json_request(thread->request));
        json_array_append_new(threads, object);
    }
    for (uint32_t node = group->node; node != PROFILE_ROOT; node = stacks->nodes[node].parent)
        json_array_append_new(frames, json_frame(profile_frame_of(stacks, node)));
    return json_pack("{ss so so}", "state", thread_state_name(group->state), "threads", threads,
                     "frames", frames);
}

static json_t *wait_list(const struct recorded_process *process,
                         const struct recorded_lock_owner *waits)
{
    json_t *list = json_array();
    for (size_t i = 0; i < arrlenu(waits); i++)
        json_array_append_new(list, json_pack("{sI sI ss}", "tid",
                                              (json_int_t)process->threads[waits[i].waiter - 1].tid,
                                              "owner",
                                              (json_int_t)process->threads[waits[i].owner - 1].tid,
                                              "lock", lock_kind_name(waits[i].kind)));
    return list;
}

static json_t *deadlock_list(const struct recorded_process *process)
{
    struct deadlock *deadlocks = deadlocks_find(process);
    json_t *list = json_array();
    for (size_t i = 0; i < arrlenu(deadlocks); i++)
        json_array_append_new(list, wait_list(process, deadlocks[i].waits));
    deadlocks_free(deadlocks);
    return list;
}

void thread_dump_json(FILE *out, const struct thread_groups *groups)
{
    const struct recorded_process *process = groups->process;
    json_put_open(out, json_pack("{sI ss ss sb so so}", "pid", (json_int_t)process->pid, "command",
                                 process->command, "runtime", process->runtime_version,
                                 "knows_requests", process_has_labels(process), "lock_waits",
                                 wait_list(process, process->events.lock_owners), "deadlocks",
                                 deadlock_list(process)));
    request_dump_json(out, process);
    fputs(",\n\"groups\":[", out);
    for (size_t i = 0; i < arrlenu(groups->groups); i++)
        json_put_element(out, i, group_object(&groups->stacks, &groups->groups[i]));
    fputs("]}\n", out);
}
