#include "cli/commands/event_printer.h"
#include "cli/commands/output_name.h"
#include "cli/commands/target_options.h"
#include "cli/commands/trace_files.h"
#include "cli/commands/trace_options.h"
#include "cli/commands/verbs.h"
#include "cli/eventpipe/source.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"

#include <unistd.h>

#define POLL_INTERVAL_NS (50 * NS_PER_MS)

enum { FORMAT = 256, STACK, NO_STACKS };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    TRACE_OPTIONS,
    {FORMAT, "format", "FORMAT", .help = "text, or json with one object a line",
     .choices = "text json"},
    {STACK, "stack", NULL, .help = "print each event's stack too"},
    {'q', "quiet", NULL, .help = "print only the summary"},
    {'d', "duration", "TIME", .help = "end after TIME, and let the target run on"},
    {'o', "output", "FILE", .help = "also save a .nettrace, with stacks"},
    {NO_STACKS, "no-stacks", NULL, .help = "save it without, which costs the process less"},
    {0},
};

const struct verb_spec events_spec = {
    .name = "events",
    .run = verb_events,
    .summary = "print an EventSource's events, or the runtime's",
    .usage = "--providers SPEC [OPTIONS] (-p PID | --name NAME | -- COMMAND [ARGS])\n"
             "FILE [--providers SPEC] [OPTIONS]",
    .description = "Prints the events of EventSources and of the runtime as they come, or those in "
                   "a .nettrace\n"
                   "or a recording. It loads nothing into the process.",
    .options = option_specs,
    .notes = "KEYWORDS is a hexadecimal mask, and for clr also names with + between them. LEVEL is "
             "1 to 5,\n"
             "or critical, error, warning, informational or verbose. An EventSource gives all by "
             "default.",
    .examples = {{"--providers My-Source -p 1234", "an application's own events"},
                 {"--providers clr:exception --stack -p 1234", "each throw, with its stack"},
                 {"app.nettrace --format json", "a trace, for a script"}},
};

struct job {
    struct target_choice choice;
    struct trace_choice events;
    struct event_style style;
    uint64_t duration;
    const char *input;
    const char *output;
    bool without_stacks;

    struct recording recording;
    struct event_printer printer;
    struct trace_files files;
    struct target target;
};

static size_t begin_stream(void *context, pid_t pid)
{
    struct job *job = context;
    trace_files_begin(&job->files, pid);
    trace_merger_open(&job->printer.merger, (uint32_t)pid);
    return arrlenu(job->printer.merger.streams) - 1;
}

static void take_bytes(void *context, size_t stream, struct span bytes)
{
    struct job *job = context;
    trace_files_add(&job->files, stream, bytes);
    trace_merger_add(job->printer.merger.streams[stream], bytes);
}

static void end_stream(void *context, size_t stream)
{
    struct job *job = context;
    trace_files_end(&job->files, stream);
    trace_merger_close(job->printer.merger.streams[stream]);
}

static void follow(struct job *job)
{
    if (!job->target.launched)
        say("tracing process %d%s", job->target.pid, job->duration ? "" : "; Ctrl+C ends it");
    uint64_t end = job->duration ? now_ns() + job->duration : UINT64_MAX;
    uint64_t lost = 0;
    uint64_t next_warning = 0;
    while (!job->printer.lines.error && !job->files.failed && now_ns() < end) {
        uint64_t next = now_ns() + POLL_INTERVAL_NS;
        if (target_serve(&job->target, -1, next < end ? next : end) == TARGET_OVER)
            break;
        trace_merger_notice_silence(&job->printer.merger);
        event_lines_flush(&job->printer.lines);
        if (trace_merger_lost(&job->printer.merger) > lost && now_ns() >= next_warning) {
            lost = trace_merger_lost(&job->printer.merger);
            next_warning = now_ns() + NS_PER_S;
            say("at least %s event%s lost so far", format_count(lost).text, plural(lost));
        }
    }
    target_close(&job->target);
}

static int trace(struct job *job)
{
    struct trace_plan plan = trace_plan_for(
        &job->events, job->style.with_stacks || (job->output && !job->without_stacks));
    plan.begin = begin_stream;
    plan.take = take_bytes;
    plan.end = end_stream;
    plan.context = job;
    recording_parse(&job->recording, (struct span){0});
    job->recording.ending = RECORDING_FINISHED;
    event_printer_begin(&job->printer, job->style, &job->recording);
    bool opened = trace_files_open(&job->files, job->output) &&
                  target_open(&job->target, &job->choice, (struct target_plan){.trace = &plan});
    /* If a reader such as `head` closes the pipe, we still want to end the trace cleanly. */
    signal(SIGPIPE, SIG_IGN);
    if (opened)
        follow(job);
    bool has_traces = job->printer.merger.streams;
    bool is_written = event_printer_end(&job->printer);
    trace_files_close(&job->files);
    if (opened && !has_traces)
        target_explain_no_trace(&job->target, &job->choice);
    int status = opened ? target_wait(&job->target) : STATUS_FAILURE;
    providers_free(plan.providers);
    return status || (has_traces && is_written && !job->files.failed) ? status : STATUS_FAILURE;
}

static void learn_name(void *names, const struct trace_event *event)
{
    code_names_take(names, event);
}

/* Reads the trace once for its method names, because most traces list them only at the end. */
static bool learn_names(struct source *source, struct code_names *names)
{
    struct trace_merger merger = {.take = learn_name, .context = names};
    bool was_read = source_replay(source, &merger);
    trace_merger_free(&merger);
    code_names_rewind(names);
    return was_read;
}

static int replay(struct job *job)
{
    struct source source;
    bool is_valid = source_open(&source, job->input, &job->recording);
    if (is_valid && !source_has_traces(&source)) {
        say("%s has no events. Record with --providers.", job->input);
        is_valid = false;
    }
    if (is_valid) {
        event_printer_begin(&job->printer, job->style, &job->recording);
        is_valid = (!job->style.with_stacks || learn_names(&source, &job->printer.names)) &&
                   source_replay(&source, &job->printer.merger);
        is_valid &= event_printer_end(&job->printer);
    }
    source_close(&source);
    return is_valid ? STATUS_OK : STATUS_FAILURE;
}

static bool take_output(struct job *job)
{
    const char *extension = path_extension(optarg);
    job->output = optarg;
    if (strcmp(optarg, "-") != 0 && (!*extension || strcmp(extension, NETTRACE_EXTENSION) == 0))
        return true;
    say("-o saves a trace, so end its name in " NETTRACE_EXTENSION
        ". To keep what is printed, redirect it with >.");
    return false;
}

static bool looks_like_a_file(const char *word)
{
    const char *extension = path_extension(word);
    return strcmp(extension, NETTRACE_EXTENSION) == 0 ||
           strcmp(extension, RECORDING_EXTENSION) == 0 ||
           (access(word, F_OK) == 0 && access(word, X_OK) != 0);
}

static bool take_option(struct job *job, int option)
{
    if (option_is_of_trace(option))
        return trace_take_option(&job->events, option);
    if (option == OPTION_POSITIONAL && !job->input && looks_like_a_file(optarg)) {
        job->input = optarg;
        return true;
    }
    switch (option) {
    case FORMAT:
        return options_text_or_json(optarg, &job->style.json);
    case STACK:
    case NO_STACKS:
        job->style.with_stacks = option == STACK;
        job->without_stacks = option == NO_STACKS;
        return true;
    case 'q':
        job->style.quiet = true;
        return true;
    case 'd':
        return take_duration(&job->duration);
    case 'o':
        return take_output(job);
    default:
        return target_take_option(&job->choice, "events", option);
    }
}

static int run(struct job *job, int argc, char **argv)
{
    job->style.wanted = job->events.providers;
    if (job->input &&
        (job->choice.pid || job->choice.name || optind < argc || job->output || job->duration)) {
        say("events prints the file %s as it is. Leave out the target, -o and -d, or the file.",
            job->input);
        return STATUS_USAGE;
    }
    if (job->input)
        return replay(job);
    if (!target_take_rest(&job->choice, argc, argv))
        return STATUS_USAGE;
    if (!job->events.providers) {
        say("events needs --providers: an EventSource's name, or clr for the runtime's events.");
        return STATUS_USAGE;
    }
    struct buffer arguments = {0};
    bool is_found = target_resolve(&job->choice, &arguments);
    bool replaces_input =
        job->output && !output_name_spares_command(job->output, buffer_span(&arguments));
    buffer_free(&arguments);
    return replaces_input ? STATUS_USAGE : is_found ? trace(job) : STATUS_FAILURE;
}

int verb_events(int argc, char **argv)
{
    struct job job = {0};
    for (int option; (option = options_next(argc, argv, &events_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (!take_option(&job, option))
            return STATUS_USAGE;
    }
    int status = run(&job, argc, argv);
    recording_free(&job.recording);
    providers_free(job.events.providers);
    return status;
}
