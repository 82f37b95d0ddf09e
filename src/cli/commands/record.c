#include "cli/commands/collector_options.h"
#include "cli/commands/output_name.h"
#include "cli/commands/push_options.h"
#include "cli/commands/record_series.h"
#include "cli/commands/record_trace.h"
#include "cli/commands/recording_file.h"
#include "cli/commands/reporting.h"
#include "cli/commands/route_options.h"
#include "cli/commands/target_options.h"
#include "cli/commands/terminal.h"
#include "cli/commands/verbs.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "cli/target/attach_error.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)
#define USUAL_PUSH_INTERVAL_NS (15 * NS_PER_S)

enum { SUMMARY_ROWS = 10 };
enum { NO_AGENT = 256 };

static const struct option_spec own_options[] = {
    TARGET_OPTIONS,
    COLLECTOR_OPTIONS,
    TRACE_OPTIONS,
    {NO_AGENT, "no-agent", NULL,
     .help = "load nothing into the process, and make do with EventPipe"},
    {'d', "duration", "TIME", .help = "stop recording after TIME, and let the target run on"},
    {'o', "output", "FILE",
     .help = "the recording (named after the program by default); with a report's extension, such "
             "as .html, that report as well; with --every, a folder"},
    {OPTION_PHYSICAL, "physical", NULL,
     .help =
         "each thread's own frames in the summary and that report; the recording has both forms"},
    {.help = "Always on"},
    SERIES_OPTIONS,
    {OPTION_PUSH, "push", "URL",
     .help =
         "send profiles to this Grafana Pyroscope server, every 15s unless --every says otherwise"},
    PUSH_OPTIONS,
    {0},
};

static struct option_spec option_specs[COUNT_OF(own_options) + DESCRIPTOR_COUNT];

static void prepare(void)
{
    collectors_expand_options(own_options, option_specs);
}

const struct verb_spec record_spec = {
    .name = "record",
    .run = verb_record,
    .prepare = prepare,
    .summary = "record where time and memory go",
    .usage = "[OPTIONS] (-p PID | --name NAME | -- COMMAND [ARGS])",
    .description =
        "Records a running process until Ctrl+C, or a command and every .NET process that it\n"
        "starts. A command keeps its streams and signals, and its exit status becomes corscope's.",
    .options = option_specs,
    .notes = "A TIME is 30, 30s, 1m30s, 5min or 00:00:30.",
    .examples = {{"--requests -p 1234 -d 30s", "why its requests are slow"},
                 {"-p 1234 -d 30s", "CPU samples of a running service"},
                 {"--alloc --gc --name shop -d 1m -o shop.html",
                  "who makes the garbage, as a web page"},
                 {"--jit -- dotnet app.dll", "why it starts slowly"},
                 {"--every 60s --keep 24h -o profiles -- dotnet app.dll", "always on"}},
};

struct job {
    struct target_choice choice;
    struct collector_choice collectors;
    struct trace_choice events;
    struct series_choice parts;
    struct push_choice push;
    bool without_agent;
    bool is_physical;
    uint64_t duration;

    struct buffer arguments;
    struct recording_file file;
    struct record_series series;
    struct pusher pusher;
    struct record_trace trace;
    struct target target;
};

static bool take_option(struct job *job, int option)
{
    if (option_is_collector(option))
        return collectors_take_option(&job->collectors, option);
    if (option_is_of_trace(option))
        return trace_take_option(&job->events, option);
    if (option_is_of_series(option))
        return series_take_option(&job->parts, option);
    if (option_is_of_push(option))
        return push_take_option(&job->push, option);
    switch (option) {
    case NO_AGENT:
        job->without_agent = true;
        return true;
    case OPTION_PHYSICAL:
        job->is_physical = true;
        return true;
    case 'd':
        return take_duration(&job->duration);
    case 'o':
        job->file.option = optarg;
        return true;
    default:
        return target_take_option(&job->choice, "record", option);
    }
}

static void explain_empty_recording(const struct job *job)
{
    const char *failure = attach_error_in_own_environment(BY_AGENT);
    if (!job->target.has_agent)
        target_explain_no_trace(&job->target, &job->choice);
    else if (failure)
        say("nothing was recorded: diagnostics are turned off by %s=0. Unset it, or set it to 1.",
            failure);
    else
        say("nothing was recorded: %s %s the .NET runtime (CoreCLR) with profiling allowed. Either "
            "it is NativeAOT, Mono or not .NET, or something on the way cleared the environment, "
            "changed the user or turned diagnostics off (DOTNET_EnableDiagnostics=0). If only the "
            "agent is the trouble, as on musl, try --no-agent.",
            job->choice.command[0],
            !job->target.command.exited ? "has not yet loaded" : "never loaded");
}

static void summarise(const struct job *job)
{
    struct report_request request = report_defaults();
    request.selection.is_physical = job->is_physical;
    if (job->file.exporter) {
        request.output = job->file.option;
        request.exporter = job->file.exporter;
    }
    bool exported =
        job->file.exporter && report_write_file(&request, job->file.reader) == STATUS_OK;

    request.output = NULL;
    request.stream = stderr;
    request.every_view = true;
    request.exporter = &text_exporter;
    request.text = (struct export_options){.rows = SUMMARY_ROWS, .brief = true};
    fputc('\n', stderr);
    report_write_file(&request, job->file.reader);
    fputc('\n', stderr);
    if (exported)
        say("saved %s and %s", job->file.option, job->file.path);
    else
        say("saved %s. For a flame graph: corscope report %s -o %.*s.html", job->file.path,
            job->file.path, (int)(path_extension(job->file.path) - job->file.path), job->file.path);
}

/* Returns false if the recording could not be saved in full. */
static bool save(struct job *job)
{
    bool readable = job->file.output.is_regular;
    if (job->file.writer.error) {
        say("the recording stopped early: cannot write %s: %s. What was written is kept; record "
            "elsewhere with -o.",
            job->file.output.path, strerror(-job->file.writer.error));
        output_leave_as_is(&job->file.output);
        return false;
    }
    if (job->file.writer.process_count == 0 && job->file.writer.trace_count == 0) {
        output_discard(&job->file.output);
        explain_empty_recording(job);
        return false;
    }
    if (!recording_file_commit(&job->file))
        return false;
    if (readable)
        summarise(job);
    int fd = readable && job->pusher.pid ? open(job->file.reader, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        pusher_add(&job->pusher, fd);
        close(fd);
    }
    return true;
}

static bool end_series(const struct job *job)
{
    const struct writer *writer = &job->file.writer;
    if (writer->error)
        say("the recording stopped early: cannot write in %s: %s. What was written is kept; choose "
            "another folder with -o, or keep less with --keep.",
            job->series.folder ? job->series.folder : "memory", strerror(-writer->error));
    else if (!writer->process_count)
        explain_empty_recording(job);
    else
        record_series_sum_up(&job->series);
    return !writer->error && writer->process_count;
}

static void show_progress(const struct job *job, uint64_t elapsed)
{
    fprintf(stderr, "\r\033[KRecording %d: %" PRIu64 " s", job->target.pid, elapsed / NS_PER_S);
    if (job->duration)
        fprintf(stderr, " of %s", format_duration(job->duration).text);
    fprintf(stderr, ", %s KB. Ctrl+C ends it.\r",
            format_count((job->file.writer.size + 1023) / 1024).text);
    fflush(stderr);
}

static void serve(struct job *job)
{
    /* A command that writes to the same terminal would garble the line. */
    bool progress = terminal_is_capable(stderr) && !(job->target.launched && isatty(STDOUT_FILENO));
    if (!progress && !job->target.launched)
        say("recording process %d%s", job->target.pid, job->duration ? "" : "; Ctrl+C ends it");
    uint64_t start = now_ns();
    uint64_t end = job->duration ? start + job->duration : UINT64_MAX;
    for (uint64_t now = start; now < end; now = now_ns()) {
        if (progress)
            show_progress(job, now - start);
        uint64_t until =
            progress && now + PROGRESS_INTERVAL_NS < end ? now + PROGRESS_INTERVAL_NS : end;
        if (target_serve(&job->target, -1, until) == TARGET_OVER)
            break;
    }
    if (progress)
        fputs("\033[K", stderr);
}

static bool open_target(struct job *job, const char *collectors)
{
    struct record_trace *trace = &job->trace;
    *trace = (struct record_trace){
        .choice = &job->events, .collectors = collectors, .writer = &job->file.writer};
    struct target_plan plan = {.writer = trace->writer, .context = trace};
    if (job->without_agent) {
        plan.trace = record_trace_instead_of_agent(trace, NULL);
    } else {
        plan.collectors = collectors;
        plan.trace = record_trace_beside_agent(trace);
        if (record_trace_can_stand_in(collectors) && !job->parts.every)
            plan.fall_back = record_trace_instead_of_agent;
    }
    bool opened = target_open(&job->target, &job->choice, plan);
    if (opened && trace->why_no_agent) {
        say("the agent cannot be loaded: %s", trace->why_no_agent);
        say("%s", trace->note);
    }
    return opened;
}

static bool open_output(struct job *job)
{
    struct span arguments = buffer_span(&job->arguments);
    if (job->push.destination.url && !pusher_start(&job->pusher, &job->push.destination))
        return false;
    if (!job->parts.every)
        return recording_file_open(&job->file, arguments, RECORDING_EXTENSION);
    job->file.writer.series = &job->series.series;
    if (!record_series_open(&job->series, &job->parts, job->file.option, arguments,
                            job->pusher.pid ? &job->pusher : NULL))
        return false;
    record_series_announce(&job->series, &job->parts);
    return true;
}

static int record(struct job *job, const char *collectors)
{
    char *settings = job->parts.every
                         ? record_series_settings(&job->parts, collectors, job->duration)
                         : xstrdup(collectors);
    bool opened = open_output(job) && open_target(job, settings);
    bool saved = false;
    if (opened) {
        serve(job);
        target_close(&job->target);
        saved = job->parts.every ? end_series(job) : save(job);
    } else {
        output_discard(&job->file.output);
    }
    saved &= pusher_finish(&job->pusher);
    free(settings);
    int status = opened ? target_wait(&job->target) : STATUS_FAILURE;
    return saved || job->target.launched ? status : STATUS_FAILURE;
}

/*
 * --push records a series by default, unless -o names a single file or the recording has a trace,
 * which cannot be cut into parts.
 */
static bool check_series(struct job *job, const char *collectors)
{
    const char *option = job->file.option;
    bool names_a_file = option && (exporter_for_path(option, &(size_t){0}) ||
                                   strcasecmp(path_extension(option), RECORDING_EXTENSION) == 0);
    bool has_trace = job->without_agent || job->events.providers;
    if (job->push.destination.url && !job->parts.every && !names_a_file && !has_trace)
        job->parts.every = USUAL_PUSH_INTERVAL_NS;
    if (job->parts.every && has_trace)
        say("--providers and --no-agent cannot be cut into a series. Leave out --every.");
    else if (job->parts.every && job->is_physical)
        say("a series gets no report, and keeps both forms of its stacks. Give --physical to "
            "`corscope report` instead.");
    else if (job->parts.every && job->parts.keep_given && job->push.destination.url && !option)
        say("--push keeps no files unless -o names a folder. Add that, or leave out --keep.");
    else
        return series_settle(&job->parts, collectors);
    return false;
}

static bool check_output(struct job *job)
{
    const char *option = job->file.option;
    if (!option)
        return true;
    if (job->parts.every && strcmp(option, "-") != 0)
        return output_name_suits_folder(option);
    return recording_file_take_option(&job->file, option) &&
           output_name_spares_inputs(option, job->push.files);
}

static int check_and_record(struct job *job, const char *collectors)
{
    if (job->without_agent && !record_trace_can_stand_in(collectors)) {
        record_trace_explain_refusal(collectors);
        return STATUS_USAGE;
    }
    if (!push_settle(&job->push) || !check_series(job, collectors) || !check_output(job))
        return STATUS_USAGE;
    if (!target_resolve(&job->choice, &job->arguments))
        return STATUS_FAILURE;
    if (job->file.option &&
        !output_name_spares_command(job->file.option, buffer_span(&job->arguments)))
        return STATUS_USAGE;
    return record(job, collectors);
}

int verb_record(int argc, char **argv)
{
    struct job job = {0};
    for (int option; (option = options_next(argc, argv, &record_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (!take_option(&job, option))
            return STATUS_USAGE;
    }
    if (!target_take_rest(&job.choice, argc, argv) ||
        !collectors_check(&job.collectors, !job.choice.command))
        return STATUS_USAGE;
    char *collectors = collectors_settings(&job.collectors);
    int status = check_and_record(&job, collectors);
    free(collectors);
    record_trace_free(&job.trace);
    record_series_free(&job.series);
    push_choice_free(&job.push);
    providers_free(job.events.providers);
    buffer_free(&job.arguments);
    buffer_free(&job.collectors.patterns);
    free(job.file.path);
    return status;
}
