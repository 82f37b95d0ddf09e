#include "cli/commands/terminal.h"
#include "cli/commands/verbs.h"
#include "cli/commands/watch_options.h"
#include "cli/export/watch_page.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "cli/target/live.h"
#include "shared/base/clock.h"
#include "shared/format/record_decoder.h"
#include "shared/format/settings.h"

#include <errno.h>

#define POLL_INTERVAL_NS (20 * NS_PER_MS)

struct watch {
    struct watch_options options;
    struct target target;
    struct live_recording live;
    struct watch_page page;
    uint64_t probes; /* the most probes that any process has had */
    char *first_name;
    uint64_t calls;
    uint64_t shown;
    int write_error;
};

static bool has_enough(const struct watch *watch)
{
    return watch->write_error || (watch->options.count && watch->shown >= watch->options.count);
}

static void take_probes(struct watch *watch, const struct recorded_process *process,
                        struct cursor body)
{
    struct record_decoder decoder = {0};
    struct probes_record head;
    if (!record_decode_head(&decoder, (struct record){RECORD_PROBES, body}, &head))
        return;
    uint64_t probes = head.count;
    char *first = text_from_bytes(head.first_name);
    free_strings(watch->page.lower_bounds);
    watch->page.lower_bounds = NULL;
    for (struct bytes_record name; record_decode_entry(&decoder, &name);)
        arrput(watch->page.lower_bounds, text_from_bytes(name.bytes));
    const char *ending =
        watch->options.duration || watch->target.launched ? "" : "; Ctrl+C ends it";
    if (probes == 1 && watch->probes == 0)
        say("watching %s in process %u%s", first, process->pid, ending);
    else if (probes > watch->probes)
        say("watching %s methods in process %u%s", format_count(probes).text, process->pid, ending);
    watch->probes = probes > watch->probes ? probes : watch->probes;
    free(watch->first_name);
    watch->first_name = first;
    watch->page.target = probes == 1 ? first : watch->options.typed;
}

static void take_record(struct watch *watch, const struct recorded_process *process,
                        struct record record)
{
    if (record.kind == RECORD_PROBES) {
        take_probes(watch, process, record.body);
    } else if (!has_enough(watch) && watch->probes) {
        watch->calls += (record.kind == RECORD_HIT ? watch_page_hit : watch_page_latencies)(
            &watch->page, process, record.body);
        watch->shown++;
    }
}

/* Prints the new records and then frees them, so that a watch can go on for days. */
static void print_news(struct watch *watch)
{
    live_read(&watch->live);
    for (size_t i = 0; i < arrlenu(watch->live.recording.processes); i++) {
        struct recorded_process *process = &watch->live.recording.processes[i];
        for (size_t n = 0; n < arrlenu(process->notes) && !has_enough(watch); n++)
            say("%s", process->notes[n]);
        free_strings(process->notes);
        process->notes = NULL;

        struct cursor records = cursor_over(buffer_span(&process->watched));
        for (struct record record; record_read(&records, &record);) {
            take_record(watch, process, record);
            /*
             * We write each record at once, so that a launched program's output cannot land in the
             * middle of it.
             */
            if (fflush(stdout) != 0 && !watch->write_error)
                watch->write_error = errno;
        }
        buffer_free(&process->watched);
    }
}

static int conclude(const struct watch *watch)
{
    const struct watch_request *request = &watch->options.request;
    bool filtered = *request->condition || request->slower_than || request->only_throws;
    /* The user has already been told of the fatal signal, which explains any missing calls. */
    if (target_fatal_signal(&watch->target))
        return STATUS_FAILURE;
    if (watch->write_error && watch->write_error != EPIPE)
        say("cannot write to standard output: %s.", strerror(watch->write_error));
    else if (!watch->probes)
        say("nothing was watched%s.",
            watch->live.writer.process_count
                ? ""
                : ": the command never loaded the .NET runtime with profiling allowed");
    else if (!watch->calls && watch->page.lower_bounds)
        say("none of the calls that a probe can see %s. There may have been inlined ones.",
            filtered ? "passed the filters" : "was made");
    else if (!watch->calls)
        say("no call %s.", filtered ? "passed the filters" : "was seen");
    return watch->probes && (!watch->write_error || watch->write_error == EPIPE) ? STATUS_OK
                                                                                 : STATUS_FAILURE;
}

static void serve(struct watch *watch)
{
    uint64_t end = watch->options.duration ? now_ns() + watch->options.duration : UINT64_MAX;
    for (print_news(watch); !has_enough(watch) && now_ns() < end; print_news(watch)) {
        uint64_t next = now_ns() + POLL_INTERVAL_NS;
        if (target_serve(&watch->target, -1, next < end ? next : end) == TARGET_OVER)
            break;
    }
    target_close(&watch->target);
    print_news(watch);
}

static int run(struct watch *watch, struct span arguments)
{
    struct buffer request = {0};
    struct buffer settings = {0};
    watch_request_write(&watch->options.request, &request);
    settings_add_bytes(&settings, "watch", buffer_span(&request));
    live_open(&watch->live, arguments);
    watch->page = (struct watch_page){
        .out = stdout,
        .json = watch->options.json,
        .is_physical = watch->options.is_physical,
        .colour = terminal_wants_colour(stdout),
        .of_line = watch->options.request.line,
        .target = watch->options.typed,
        .recording = &watch->live.recording,
    };

    int status = STATUS_FAILURE;
    if (target_open(&watch->target, &watch->options.choice,
                    (struct target_plan){.collectors = buffer_text(&settings),
                                         .writer = &watch->live.writer})) {
        /* If a reader such as `head` closes the pipe, we still want to end the watch cleanly. */
        signal(SIGPIPE, SIG_IGN);
        serve(watch);
        int own_status = conclude(watch);
        status = target_wait(&watch->target);
        status = status ? status : own_status;
    }
    live_close(&watch->live);
    free(watch->first_name);
    free_strings(watch->page.lower_bounds);
    stack_links_free(&watch->page.links);
    buffer_free(&request);
    buffer_free(&settings);
    return status;
}

int verb_watch(int argc, char **argv)
{
    struct watch watch = {0};
    struct buffer arguments = {0};
    int status = STATUS_USAGE;
    if (watch_options_read(&watch.options, argc, argv, &status))
        status = target_resolve(&watch.options.choice, &arguments)
                     ? run(&watch, buffer_span(&arguments))
                     : STATUS_FAILURE;
    buffer_free(&arguments);
    free(watch.options.file);
    return status;
}
