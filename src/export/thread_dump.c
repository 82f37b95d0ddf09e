#include "export/thread_dump.h"

#include "export/json_stream.h"
#include "export/text_page.h"
#include "support/memory.h"
#include "support/text.h"

static void write_group_heading(const struct page *page, const struct thread_group *group)
{
    size_t count = arrlenu(group->threads);
    fputc('\n', page->out);
    page_print(page, STYLE_BOLD, "%zu thread%s %s:", count, plural(count),
               thread_state_name(group->state));
    for (size_t i = 0; i < count; i++) {
        const struct recorded_thread *thread = &group->threads[i];
        if (i == 0 || strcmp(thread->name, thread[-1].name) != 0)
            page_print(page, STYLE_BOLD, "%s \"%s\"", i ? "," : "", thread->name);
        page_print(page, STYLE_DIM, " %u", thread->tid);
    }
    fputc('\n', page->out);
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

void thread_dump_text(FILE *out, const struct thread_groups *groups, bool colour)
{
    const struct recorded_process *process = groups->process;
    const struct text_options options = {.colour = colour};
    const struct page page = {.out = out, .options = &options};
    page_print(&page, STYLE_PLAIN, "%s (pid %u, .NET %s): %zu threads", process->command,
               process->pid, process->runtime_version, arrlenu(process->wall.samples));
    fputc('\n', out);
    for (size_t i = 0; i < arrlenu(groups->groups); i++) {
        write_group_heading(&page, &groups->groups[i]);
        write_stack(&page, &groups->stacks, groups->groups[i].node);
    }
}

static json_t *group_object(const struct profile *stacks, const struct thread_group *group)
{
    json_t *threads = json_array();
    json_t *frames = json_array();
    for (size_t i = 0; i < arrlenu(group->threads); i++)
        json_array_append_new(threads,
                              json_pack("{sI ss}", "tid", (json_int_t)group->threads[i].tid, "name",
                                        group->threads[i].name));
    for (uint32_t node = group->node; node != PROFILE_ROOT; node = stacks->nodes[node].parent)
        json_array_append_new(frames, json_frame(&profile_frame_of(stacks, node)->is));
    return json_pack("{ss so so}", "state", thread_state_name(group->state), "threads", threads,
                     "frames", frames);
}

void thread_dump_json(FILE *out, const struct thread_groups *groups)
{
    const struct recorded_process *process = groups->process;
    json_put_open(out, json_pack("{sI ss ss}", "pid", (json_int_t)process->pid, "command",
                                 process->command, "runtime", process->runtime_version));
    fputs(",\n\"groups\":[", out);
    for (size_t i = 0; i < arrlenu(groups->groups); i++)
        json_put_element(out, i, group_object(&groups->stacks, &groups->groups[i]));
    fputs("]}\n", out);
}
