#include "base/clock.h"
#include "base/path.h"
#include "cli/reporting.h"
#include "cli/target_options.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "support/command_line.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/text.h"
#include "target/obstacle.h"

#include <inttypes.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)

enum { CPU_HZ = 100, MAX_CPU_HZ = 100000, WALL_HZ = 50, MAX_WALL_HZ = 1000, SUMMARY_ROWS = 10 };

static const char help[] =
    "Usage: corscope record [OPTIONS] (-p PID | --name NAME | -- COMMAND [ARGS])\n"
    "\n"
    "Records a running process until Ctrl+C, or a command and every .NET process that it\n"
    "starts. A command keeps its streams and signals, and its exit status becomes corscope's.\n"
    "\n" TARGET_HELP "  --cpu[=HZ]           where threads spend CPU time (the default; 100 Hz)\n"
    "  --wall[=HZ]          where all threads are, running or waiting (50 Hz)\n"
    "  -d, --duration TIME  stop recording after TIME, and let the target run on\n"
    "  -o, --output FILE    the recording (named after the program by default); with a\n"
    "                       report's extension, such as .html, that report as well\n"
    "\n"
    "A TIME is 30, 30s, 1.5m or 00:00:30.\n";

enum { CPU = 256, WALL };

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"cpu", optional_argument, NULL, CPU},
    {"wall", optional_argument, NULL, WALL},
    {"duration", required_argument, NULL, 'd'},
    {"output", required_argument, NULL, 'o'},
    TARGET_LONG_OPTIONS,
    {0},
};

struct job {
    struct target_choice choice;
    uint64_t cpu_hz;
    uint64_t wall_hz;
    uint64_t duration;
    const char *output_option;

    struct buffer arguments;
    const struct exporter *exporter; /* if the output names a report */
    char *path;
    struct output output;
    struct writer writer;
    struct target target;
};

static bool take_option(struct job *job, int option)
{
    switch (option) {
    case CPU:
        job->cpu_hz = CPU_HZ;
        return !optarg || options_integer("--cpu", optarg, 1, MAX_CPU_HZ, &job->cpu_hz);
    case WALL:
        job->wall_hz = WALL_HZ;
        return !optarg || options_integer("--wall", optarg, 1, MAX_WALL_HZ, &job->wall_hz);
    case 'd':
        return take_duration(&job->duration);
    case 'o':
        job->output_option = optarg;
        if (strcmp(optarg, "-") == 0)
            say("a recording cannot go to standard output. Give -o a file.");
        return strcmp(optarg, "-") != 0;
    default:
        return target_take_option(&job->choice, "record", option);
    }
}

static char *collector_settings(const struct job *job)
{
    struct buffer settings = {0};
    if (job->cpu_hz || !job->wall_hz)
        buffer_add_format(&settings, "cpu=%" PRIu64 ",", job->cpu_hz ? job->cpu_hz : CPU_HZ);
    if (job->wall_hz)
        buffer_add_format(&settings, "wall=%" PRIu64 ",", job->wall_hz);
    return buffer_take(&settings);
}

static char *default_path(struct span arguments)
{
    /* A word with spaces in it must stay one word. */
    struct buffer line = {0};
    for (size_t i = 0; i < arguments.size; i++)
        buffer_add_byte(&line, arguments.data[i] == ' ' ? '_'
                               : arguments.data[i]      ? arguments.data[i]
                                                        : ' ');
    char *name = program_name(buffer_text(&line));
    char *path = xformat("%s" RECORDING_EXTENSION, *name ? name : "profile");
    buffer_free(&line);
    free(name);
    return path;
}

static void choose_path(struct job *job)
{
    const char *output = job->output_option;
    job->exporter = output ? exporter_for_path(output) : NULL;
    if (job->exporter)
        job->path =
            xformat("%.*s" RECORDING_EXTENSION, (int)(path_extension(output) - output), output);
    else
        job->path = output ? xstrdup(output) : default_path(buffer_span(&job->arguments));
}

static void explain_empty_recording(const struct job *job)
{
    struct process self;
    process_open(&self, getpid());
    const char *obstacle = obstacle_in_environment(&self);
    process_close(&self);
    if (obstacle)
        say("nothing was recorded: diagnostics are turned off by %s=0. Unset it, or set it to 1.",
            obstacle);
    else
        say("nothing was recorded: %s %s the .NET runtime (CoreCLR) with profiling allowed. Either "
            "it is "
            "NativeAOT, Mono or not .NET, or something on the way cleared the environment, changed "
            "the user "
            "or turned diagnostics off (DOTNET_EnableDiagnostics=0).",
            job->choice.command[0],
            !job->target.command.exited ? "has not yet loaded" : "never loaded");
}

static void summarise(const struct job *job)
{
    struct report_request request = report_defaults();
    request.input = job->path;
    if (job->exporter) {
        request.output = job->output_option;
        request.exporter = job->exporter;
    }
    bool exported = job->exporter && report_write(&request) == STATUS_OK;

    request.output = NULL;
    request.stream = stderr;
    request.exporter = &text_exporter;
    request.text = (struct text_options){.rows = SUMMARY_ROWS, .brief = true};
    fputc('\n', stderr);
    report_write(&request);
    fputc('\n', stderr);
    if (exported)
        say("saved %s and %s", job->output_option, job->path);
    else
        say("saved %s. For a flame graph: corscope report %s -o %.*s.html", job->path, job->path,
            (int)(path_extension(job->path) - job->path), job->path);
}

/* False if the recording could not be kept whole. */
static bool save(struct job *job)
{
    bool readable = job->output.is_regular;
    if (job->writer.error) {
        say("the recording stopped early: cannot write %s: %s. What was written is kept; record "
            "elsewhere with -o.",
            job->output.path, strerror(-job->writer.error));
        output_leave_as_is(&job->output);
        return false;
    }
    if (job->writer.process_count == 0) {
        output_discard(&job->output);
        explain_empty_recording(job);
        return false;
    }
    int error = output_commit(&job->output);
    if (error)
        say("cannot save %s: %s. Record elsewhere with -o.", job->path, strerror(-error));
    else if (readable)
        summarise(job);
    return !error;
}

static void show_progress(const struct job *job, uint64_t elapsed)
{
    fprintf(stderr, "\r\033[KRecording %d: %" PRIu64 " s", job->target.pid, elapsed / NS_PER_S);
    if (job->duration)
        fprintf(stderr, " of %s", format_duration(job->duration).text);
    fprintf(stderr, ", %s KB. Ctrl+C ends it.\r",
            format_count((job->writer.size + 1023) / 1024).text);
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

static int record(struct job *job)
{
    /* For the owner only: command lines and names can be secrets. */
    int error = output_open(&job->output, job->path, 0600);
    if (!error) {
        writer_start(&job->writer, job->output.stream, buffer_span(&job->arguments));
        error = job->writer.error;
    }
    if (error)
        say("cannot write %s: %s. Choose another place with -o.", job->path, strerror(-error));
    char *collectors = collector_settings(job);
    bool opened = !error && target_open(&job->target, &job->choice, collectors, &job->writer);
    free(collectors);
    if (!opened) {
        output_discard(&job->output);
        return STATUS_FAILURE;
    }
    serve(job);
    target_close(&job->target);
    bool saved = save(job);
    int status = target_wait(&job->target);
    return saved || job->target.launched ? status : STATUS_FAILURE;
}

int verb_record(int argc, char **argv)
{
    struct job job = {0};
    for (int option;
         (option = options_next(argc, argv, "-:hp:d:o:", long_options)) != OPTION_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return STATUS_OK;
        }
        if (!take_option(&job, option))
            return STATUS_USAGE;
    }
    if (!target_take_rest(&job.choice, argc, argv))
        return STATUS_USAGE;
    int status = STATUS_FAILURE;
    if (target_resolve(&job.choice, &job.arguments)) {
        choose_path(&job);
        status = record(&job);
    }
    buffer_free(&job.arguments);
    free(job.path);
    return status;
}
