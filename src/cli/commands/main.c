#include "cli/commands/verbs.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/naming/near_names.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const char help[] =
    "corscope shows where a .NET program spends its time and memory.\n"
    "\n"
    "  corscope record -- dotnet app.dll          run it, and print its hottest methods\n"
    "  corscope ps                                the .NET processes that are running\n"
    "  corscope record -p PID -d 30s              record one, without a restart\n"
    "  corscope top -p PID                        its hottest methods, live\n"
    "  corscope stack -p PID                      where each of its threads is now\n"
    "  corscope watch Shop.Cart.Total -p PID      a method's calls, with their values\n"
    "  corscope debug -p PID                      stop at a line, step, and look at variables\n"
    "  corscope memory -p PID                     where its resident memory is\n"
    "  corscope record --native-alloc -p PID      who allocates and leaks native memory\n"
    "  corscope record --live -p PID -d 5m        who allocates, and what stays alive\n"
    "  corscope heap -p PID                       a snapshot of every object, and what holds it\n"
    "  corscope diff old.corscope new.corscope    what grew between two snapshots or recordings\n"
    "  corscope counters -p PID                   its counters and metrics, live\n"
    "  corscope events --providers My-Log -p PID  an EventSource's events, or the runtime's\n"
    "  corscope report app.corscope               tables, of a file, a folder or a .nettrace\n"
    "  corscope report app.corscope -o app.html   every view, in one web page\n"
    "  corscope record --every 60s -p PID         always on: a series of files, or --push URL\n"
    "  corscope env -o DIR                        variables that make a program record itself\n"
    "  corscope push DIR --url URL                send recordings to Grafana Pyroscope\n"
    "  corscope doctor [-p PID]                   what will and will not work here\n"
    "\n"
    "`corscope VERB --help` has a verb's options, and examples. `corscope manual` prints the man\n"
    "page, and `corscope completion bash|zsh|fish` a script for your shell.\n";

/*
 * If a standard stream is closed, the next file that we open would get its descriptor, and our
 * messages would be written into that file.
 */
static void reserve_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

static int run_verb(int argc, char **argv)
{
    for (const struct verb_spec *const *verb = verbs; *verb; verb++) {
        if (strcmp(argv[0], (*verb)->name) == 0)
            return (*verb)->run(argc, argv);
    }
    struct near_names near = {.wanted = argv[0]};
    for (const struct verb_spec *const *verb = verbs; *verb; verb++)
        near_names_offer(&near, (*verb)->name);
    struct buffer question = {0};
    near_names_suggest(&near, &question);
    say("there is no verb `%s`.%s `corscope --help` lists them.", argv[0], buffer_text(&question));
    buffer_free(&question);
    near_names_free(&near);
    return STATUS_USAGE;
}

int main(int argc, char **argv)
{
    exit_when_out_of_memory();
    reserve_standard_streams();
    /* We write whole lines, so that our messages do not mix with a launched command's. */
    static char error_buffer[BUFSIZ];
    setvbuf(stderr, error_buffer, _IOLBF, sizeof(error_buffer));
    for (const struct verb_spec *const *verb = verbs; *verb; verb++) {
        if ((*verb)->prepare)
            (*verb)->prepare();
    }
    if (argc < 2) {
        fputs(help, stderr);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("corscope " CORSCOPE_VERSION);
        return STATUS_OK;
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
        strcmp(argv[1], "help") != 0)
        return run_verb(argc - 1, argv + 1);
    if (argc > 2)
        return run_verb(2, (char *[]){argv[2], "--help", NULL});
    fputs(help, stdout);
    return STATUS_OK;
}
