#include "base/cursor.h"
#include "cli/verbs.h"
#include "support/message.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} verbs[] = {{"ps", verb_ps},
             {"record", verb_record},
             {"report", verb_report},
             {"stack", verb_stack},
             {"top", verb_top}};

static const char help[] =
    "corscope shows where a .NET program spends its time.\n"
    "\n"
    "  corscope record -- dotnet app.dll          run it, and print its hottest methods\n"
    "  corscope ps                                the .NET processes that are running\n"
    "  corscope record -p PID -d 30s              record one, without a restart\n"
    "  corscope top -p PID                        its hottest methods, live\n"
    "  corscope stack -p PID                      where each of its threads is now\n"
    "  corscope report app.corscope               tables of methods and threads\n"
    "  corscope report app.corscope -o app.html   a flame graph\n"
    "\n"
    "`corscope VERB --help` lists a verb's options.\n";

/* If a standard stream is closed, the next file opened would take its number and our messages. */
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
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strcmp(argv[0], verbs[i].name) == 0)
            return verbs[i].run(argc, argv);
    }
    say("there is no verb `%s`. `corscope --help` lists them.", argv[0]);
    return STATUS_USAGE;
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    /* Whole lines, so that ours do not mingle with a launched command's. */
    static char error_buffer[BUFSIZ];
    setvbuf(stderr, error_buffer, _IOLBF, sizeof(error_buffer));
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
