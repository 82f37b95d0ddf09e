#include "base/path.h"
#include "cli/options.h"
#include "cli/reporting.h"
#include "cli/verbs.h"
#include "support/file.h"
#include "support/memory.h"
#include "target/agent_environment.h"
#include "target/launch.h"

enum { DEFAULT_HZ = 100, MAX_HZ = 100000, SUMMARY_ROWS = 10 };

static const char help[] =
    "Usage: corscope record [OPTIONS] -- COMMAND [ARGS]\n"
    "\n"
    "Runs COMMAND and samples every .NET process that it starts. The command keeps its\n"
    "streams and signals, and its exit status becomes corscope's.\n"
    "\n"
    "  --cpu[=HZ]           sample each thread this often per second of its CPU time (100)\n"
    "  -d, --duration TIME  stop recording after TIME, and let the command run on\n"
    "  -o, --output FILE    the recording (named after the program by default); with a\n"
    "                       report's extension, such as .html, that report as well\n"
    "\n"
    "A TIME is 30, 30s, 1.5m or 00:00:30.\n";

enum { CPU = 256 };

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"cpu", optional_argument, NULL, CPU},
    {"duration", required_argument, NULL, 'd'},
    {"output", required_argument, NULL, 'o'},
    {0},
};

struct job {
    struct launch launch;
    const char *output_option;
    const struct exporter *exporter; /* if the output names a report */
    char *path;
    struct output output;
    struct writer writer;
};

static bool take_option(struct job *job, int option)
{
    switch (option) {
    case CPU:
        return !optarg || options_integer("--cpu", optarg, 1, MAX_HZ, &job->launch.cpu_hz);
    case 'd':
        if (!options_time("-d", optarg, &job->launch.duration))
            return false;
        if (job->launch.duration == 0)
            say("-d must be more than zero. Leave it out to record until the command exits.");
        return job->launch.duration > 0;
    case 'o':
        job->output_option = optarg;
        if (strcmp(optarg, "-") == 0)
            say("standard output belongs to the command. Give -o a file.");
        return strcmp(optarg, "-") != 0;
    case OPTION_POSITIONAL:
        if (optarg[strspn(optarg, "0123456789")] == 0)
            say("`%s` belongs to no option. A sampling rate is written --cpu=%s.", optarg, optarg);
        else
            say("put `--` before the command: corscope record -- %s ...", optarg);
        return false;
    default:
        return false;
    }
}

static char *default_path(char *const *command)
{
    struct buffer line = {0};
    for (; *command; command++) {
        /* A word with spaces in it must stay one word. */
        for (const char *at = *command; *at; at++)
            buffer_add_byte(&line, *at == ' ' ? '_' : (uint8_t)*at);
        buffer_add_byte(&line, ' ');
    }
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
        job->path = output ? xstrdup(output) : default_path(job->launch.command);
}

static void explain_empty_recording(const struct job *job, bool command_running)
{
    const char *obstacle = agent_environment_obstacle();
    if (obstacle)
        say("nothing was recorded: diagnostics are turned off by %s=0. Unset it, or set it to 1.",
            obstacle);
    else
        say("nothing was recorded: %s %s the .NET runtime (CoreCLR) with profiling allowed. Either "
            "it is "
            "NativeAOT, Mono or not .NET, or something on the way cleared the environment, changed "
            "the user "
            "or turned diagnostics off (DOTNET_EnableDiagnostics=0).",
            job->launch.command[0], command_running ? "has not yet loaded" : "never loaded");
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

static void on_recorded(void *context, bool command_running)
{
    struct job *job = context;
    bool readable = job->output.is_regular;
    if (job->writer.error) {
        say("the recording stopped early: cannot write %s: %s. What was written is kept; record "
            "elsewhere with -o.",
            job->output.path, strerror(-job->writer.error));
        output_leave_as_is(&job->output);
    } else if (job->writer.process_count == 0) {
        output_discard(&job->output);
        explain_empty_recording(job, command_running);
    } else {
        int error = output_commit(&job->output);
        if (error)
            say("cannot save %s: %s. Record elsewhere with -o.", job->path, strerror(-error));
        else if (readable)
            summarise(job);
    }
    if (command_running)
        say("%s runs on, no longer sampled. Ctrl+C ends it.", job->launch.command[0]);
}

static int record(struct job *job)
{
    /* For the owner only: command lines and names can be secrets. */
    int error = output_open(&job->output, job->path, 0600);
    if (!error) {
        writer_start(&job->writer, job->output.stream, job->launch.command);
        error = job->writer.error;
    }
    int status = error ? -1 : launch_and_record(&job->launch, &job->writer);
    if (error)
        say("cannot write %s: %s. Choose another place with -o.", job->path, strerror(-error));
    if (status >= 0)
        return status;
    output_discard(&job->output);
    return STATUS_FAILURE;
}

int verb_record(int argc, char **argv)
{
    struct job job = {
        .launch = {.cpu_hz = DEFAULT_HZ, .on_recorded = on_recorded, .context = &job}};
    for (int option; (option = options_next(argc, argv, "-:hd:o:", long_options)) != OPTION_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return STATUS_OK;
        }
        if (!take_option(&job, option))
            return STATUS_USAGE;
    }
    if (optind == argc) {
        say("record needs a command: corscope record -- dotnet app.dll");
        return STATUS_USAGE;
    }
    job.launch.command = argv + optind;
    choose_path(&job);
    int status = record(&job);
    free(job.path);
    return status;
}
