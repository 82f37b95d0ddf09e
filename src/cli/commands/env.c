#include "cli/commands/collector_options.h"
#include "cli/commands/output_name.h"
#include "cli/commands/series_options.h"
#include "cli/commands/verbs.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/output.h"
#include "cli/target/agent_environment.h"
#include "cli/target/agent_image.h"
#include "shared/base/clock.h"
#include "shared/format/agent_protocol.h"

#include <inttypes.h>
#include <unistd.h>

enum { FORMAT = 256, AGENT, SAVE_AGENT };

static const struct option_spec own_options[] = {
    COLLECTOR_OPTIONS,
    {'o', "output", "DIR", .help = "the folder for the recordings, as the process will see it"},
    SERIES_OPTIONS,
    {FORMAT, "format", "FORMAT", .help = "plain (NAME=value), shell, docker, systemd or kubernetes",
     .choices = "plain shell docker systemd kubernetes"},
    {AGENT, "agent", "FILE",
     .help = "where the process will find " AGENT_FILE_NAME ", if not where it is here"},
    {SAVE_AGENT, "save-agent", "FILE", .help = "write that library to FILE, for an image"},
    {0},
};

static struct option_spec option_specs[COUNT_OF(own_options) + DESCRIPTOR_COUNT];

static void prepare(void)
{
    collectors_expand_options(own_options, option_specs);
}

const struct verb_spec env_spec = {
    .name = "env",
    .run = verb_env,
    .prepare = prepare,
    .summary = "print the variables that make a program record itself",
    .usage = "[COLLECTORS] -o DIR [OPTIONS]",
    .description =
        "Prints environment variables. A .NET process that starts with them loads the agent and\n"
        "writes a series of recordings, one a minute, with no corscope beside it.",
    .options = option_specs,
    .examples = {{"-o /var/lib/shop/profiles --format systemd", "lines for a unit's [Service]"},
                 {"--alloc -o /profiles --keep 200MB --format docker --agent /opt/" AGENT_FILE_NAME,
                  "lines for a Dockerfile"}},
};

/* A line is `before`, the name, `between`, the value and `after`. */
static const struct format {
    const char *name;
    const char *before, *between, *after;
    const char *escaped; /* the characters that need a backslash */
    const char *doubled;
} formats[] = {
    {"plain", "", "=", "", "", ""},
    {"shell", "export ", "=\"", "\"", "\"\\$`", ""},
    {"docker", "ENV ", "=\"", "\"", "\"\\$", ""},
    {"systemd", "Environment=\"", "=", "\"", "\"\\", "%"},
    {"kubernetes", "- name: ", "\n  value: \"", "\"", "\"\\", "$"},
};

struct job {
    struct collector_choice collectors;
    struct series_choice series;
    const struct format *format;
    const char *folder;
    const char *agent;
    const char *saved_agent;
};

static bool take_format(struct job *job)
{
    for (job->format = formats; job->format < formats + COUNT_OF(formats); job->format++) {
        if (strcmp(job->format->name, optarg) == 0)
            return true;
    }
    say("--format takes plain, shell, docker, systemd or kubernetes, not `%s`.", optarg);
    return false;
}

static bool take_path(const char *option, const char **path)
{
    *path = optarg;
    if (!*optarg || strpbrk(optarg, "\n\r"))
        say("%s takes a path on one line, not `%s`.", option, optarg);
    return *optarg && !strpbrk(optarg, "\n\r");
}

static bool take_option(struct job *job, int option)
{
    if (option_is_collector(option))
        return collectors_take_option(&job->collectors, option);
    if (option_is_of_series(option))
        return series_take_option(&job->series, option);
    if (option == OPTION_POSITIONAL)
        say("env takes no argument, but got `%s`. Name the folder with -o.", optarg);
    return option == FORMAT  ? take_format(job)
           : option == 'o'   ? take_path("-o", &job->folder) && output_name_suits_folder(optarg)
           : option == AGENT ? take_path("--agent", &job->agent)
           : option == SAVE_AGENT ? take_path("--save-agent", &job->saved_agent)
                                  : false;
}

/*
 * The process will have its own working folder, so it needs an absolute path. We do not resolve
 * symbolic links, since they may differ in its container.
 */
static char *absolute(const char *path)
{
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    char *whole = here ? xformat("%s/%s", here, path) : xstrdup(path);
    free(here);
    return whole;
}

static bool save_agent(const char *path, int error)
{
    error = error ? error : agent_image_save(path);
    if (error)
        say("cannot write the agent to %s: %s. Choose another place with --save-agent FILE.", path,
            strerror(-error));
    return !error;
}

/* Returns the path of the agent's library, or NULL after printing an error. */
static char *library_for(const struct job *job, const char *folder)
{
    if (job->saved_agent && !save_agent(job->saved_agent, 0))
        return NULL;
    if (job->agent || job->saved_agent)
        return absolute(job->agent ? job->agent : job->saved_agent);
    char *path = agent_image_installed();
    if (path)
        return path;
    path = xformat("%s/" AGENT_FILE_NAME, folder);
    int error = folder_make(folder);
    if (!error && !agent_image_is_at(path))
        error = output_keep_older(path);
    if (save_agent(path, error)) {
        say("wrote the agent to %s.", path);
        return path;
    }
    free(path);
    return NULL;
}

static bool is_shell(const struct format *format)
{
    return strcmp(format->name, "shell") == 0;
}

static void print_variable(const struct format *format, struct variable variable)
{
    if (!variable.value && is_shell(format)) {
        printf("unset %s\n", variable.name);
        return;
    }
    printf("%s%s%s", format->before, variable.name, format->between);
    /* The runtime treats an empty value as if the variable were not set. */
    for (const char *c = variable.value; c && *c; c++) {
        if (strchr(format->escaped, *c) || strchr(format->doubled, *c))
            putchar(strchr(format->doubled, *c) ? *c : '\\');
        putchar(*c);
    }
    puts(format->after);
}

static enum status print_environment(const struct job *job, const char *collectors)
{
    char *folder = absolute(job->folder);
    char *library = library_for(job, folder);
    enum status status = !library                 ? STATUS_FAILURE
                         : strpbrk(library, "=;") ? STATUS_USAGE
                                                  : STATUS_OK;
    if (status == STATUS_USAGE)
        say("the runtime cannot load %s, because the path has `=` or `;`. Choose another with "
            "--save-agent FILE.",
            library);
    if (status == STATUS_OK) {
        struct retention keep = job->series.keep;
        /*
         * These two formats are used in the shell that runs us, so they have to allow for other
         * profilers in our own environment.
         */
        bool is_here = is_shell(job->format) || strcmp(job->format->name, "plain") == 0;
        char *settings = xformat(
            "%s%severy=%" PRIu64 ",keep_count=%" PRIu64 ",keep_bytes=%" PRIu64 ",keep_ms=%" PRIu64,
            is_here ? agent_environment_restriction(collectors) : "", collectors,
            job->series.every / NS_PER_MS, keep.count, keep.bytes, keep.age / NS_PER_MS);
        char *failure = is_here ? agent_environment_error(settings) : NULL;
        if (failure) {
            say("%s", failure);
            status = STATUS_FAILURE;
        }
        struct variable *variables = is_here ? agent_environment_here(library, settings)
                                             : agent_environment(library, settings);
        arrput(variables, ((struct variable){AGENT_FOLDER_VARIABLE, xstrdup(folder)}));
        for (size_t i = 0; !failure && i < arrlenu(variables); i++)
            print_variable(job->format, variables[i]);
        free(failure);
        agent_environment_free(variables);
        free(settings);
    }
    free(library);
    free(folder);
    return status;
}

int verb_env(int argc, char **argv)
{
    struct job job = {.series.every = 60 * NS_PER_S, .format = formats};
    for (int option; (option = options_next(argc, argv, &env_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (!take_option(&job, option))
            return STATUS_USAGE;
    }
    char *collectors = collectors_settings(&job.collectors);
    enum status status = STATUS_USAGE;
    if (optind < argc)
        say("env runs no command. Use `corscope record --every 60s -- %s`.", argv[optind]);
    else if (!job.folder)
        say("env needs a folder for the recordings: corscope env -o DIR.");
    else if (collectors_check(&job.collectors, false) && series_settle(&job.series, collectors))
        status = print_environment(&job, collectors);
    free(collectors);
    buffer_free(&job.collectors.patterns);
    return (int)status;
}
