#include "cli/export/await_dump.h"

#include "cli/export/json_stream.h"
#include "cli/export/text_page.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

static void write_line(const struct page *page, enum style style, const char *text)
{
    page_print(page, style, "%s", text);
    fputc('\n', page->out);
}

static void write_chain(const struct page *page, const struct await_chain *chain)
{
    const struct await_frame *frames = chain->frames;
    fputc('\n', page->out);
    page_print(page, STYLE_BOLD, "%s chain%s", format_count(chain->count).text,
               plural(chain->count));
    if (chain->is_cycle)
        page_print(page, STYLE_WARNING, ", which can never end: these await each other");
    else if (*chain->awaited)
        page_print(page, STYLE_PLAIN, ", waiting for %s", chain->awaited);
    fputc('\n', page->out);
    for (size_t i = 0, end = 0; i < arrlenu(frames); i = end) {
        while (end < arrlenu(frames) && frames[end].await == frames[i].await &&
               frames[end].is_running == frames[i].is_running &&
               strcmp(frames[end].method, frames[i].method) == 0)
            end++;
        page_print(page, STYLE_PLAIN, "    %s", frames[i].method);
        if (frames[i].is_running)
            page_print(page, STYLE_DIM, "  running");
        else if (frames[i].await)
            page_print(page, STYLE_DIM, "  at await %u", frames[i].await);
        if (end - i > 1)
            page_print(page, STYLE_DIM, ", %zu levels of recursion", end - i);
        fputc('\n', page->out);
    }
    if (chain->is_cut)
        write_line(page, STYLE_DIM, "    [truncated]");
}

static bool is_complete(const struct awaits *awaits)
{
    return !awaits->has_computations && !awaits->has_unknown;
}

/* The caller frees the array. */
static const char **list_notes(const struct awaits *awaits)
{
    const char **notes = NULL;
    if (awaits->has_computations)
        arrput(notes,
               "An F# async {} is here only while it has something left to do after a let! or "
               "a do!, so not once it is at a return!. Recursion counts once.");
    if (awaits->has_unknown)
        arrput(notes, "The heap does not tell which methods [unknown] stands for, or how many.");
    return notes;
}

void await_dump_text(FILE *out, const struct recorded_process *process, const struct awaits *awaits,
                     bool colour)
{
    const struct export_options options = {.colour = colour};
    const struct page page = {.out = out, .options = &options};
    page_print(&page, STYLE_PLAIN,
               "%s (pid %u, .NET %s): %s%s pending async method%s; paused for %s", process->command,
               process->pid, process->runtime_version, is_complete(awaits) ? "" : "at least ",
               format_count(awaits->pending).text, plural(awaits->pending),
               format_duration(process->snapshot.pause).text);
    fputc('\n', out);
    for (size_t i = 0; i < arrlenu(awaits->chains); i++)
        write_chain(&page, &awaits->chains[i]);
    fputc('\n', out);
    write_line(&page, STYLE_DIM,
               "A method that awaits something that nothing else refers to has been collected, and "
               "is not here.");
    const char **notes = list_notes(awaits);
    for (size_t i = 0; i < arrlenu(notes); i++)
        write_line(&page, STYLE_WARNING, notes[i]);
    arrfree(notes);
}

static json_t *chain_object(const struct await_chain *chain)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < arrlenu(chain->frames); i++) {
        struct await_frame frame = chain->frames[i];
        json_array_append_new(frames,
                              json_pack("{ss so sb}", "name", frame.method, "await",
                                        frame.await ? json_integer(frame.await) : json_null(),
                                        "running", frame.is_running));
    }
    return json_pack("{sI ss? sb sb so}", "count", (json_int_t)chain->count, "waiting_for",
                     *chain->awaited ? chain->awaited : NULL, "cycle", chain->is_cycle, "truncated",
                     chain->is_cut, "frames", frames);
}

void await_dump_json(FILE *out, const struct recorded_process *process, const struct awaits *awaits)
{
    const char **notes = list_notes(awaits);
    json_t *texts = json_texts((char **)notes);
    arrfree(notes);
    json_put_open(out, json_pack("{sI ss ss sI sI sb so}", "pid", (json_int_t)process->pid,
                                 "command", process->command, "runtime", process->runtime_version,
                                 "pause_ns", (json_int_t)process->snapshot.pause, "pending",
                                 (json_int_t)awaits->pending, "complete", is_complete(awaits),
                                 "notes", texts));
    fputs(",\n\"groups\":[", out);
    for (size_t i = 0; i < arrlenu(awaits->chains); i++)
        json_put_element(out, i, chain_object(&awaits->chains[i]));
    fputs("]}\n", out);
}
