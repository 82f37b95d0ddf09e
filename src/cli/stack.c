#include "base/clock.h"
#include "cli/target_options.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "export/thread_dump.h"
#include "recording/live.h"
#include "support/memory.h"
#include "support/message.h"

#define PATIENCE_NS (10 * NS_PER_S)

static const char help[] =
    "Usage: corscope stack -p PID [--format text|json]\n"
    "\n"
    "Prints every thread's name, state and stack. Equal stacks are grouped, and\n"
    "no thread is stopped or woken.\n"
    "\n" TARGET_HELP;

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"format", required_argument, NULL, 'f'},
    TARGET_LONG_OPTIONS,
    {0},
};

static enum status print_stacks(const struct recording *recording, bool json)
{
    const struct recorded_process *process = recording->processes;
    for (size_t i = 0; process && i < arrlenu(process->notes); i++)
        say("%s", process->notes[i]);
    if (!process || !process->ended || arrlenu(process->wall.samples) == 0) {
        say("the process gave no stacks. Check with `corscope ps` that it still runs.");
        return STATUS_FAILURE;
    }
    struct thread_groups groups;
    thread_groups_build(&groups, process);
    if (json)
        thread_dump_json(stdout, &groups);
    else
        thread_dump_text(stdout, &groups, terminal_wants_colour(stdout));
    thread_groups_free(&groups);
    return fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILURE;
}

static enum status take_snapshot(const struct target_choice *choice, bool json)
{
    enum status status = STATUS_FAILURE;
    struct live_recording live;
    struct target target;
    live_open(&live, (struct span){0});
    if (target_open(&target, choice, "snapshot=1", &live.writer)) {
        target_serve(&target, -1, now_ns() + PATIENCE_NS);
        target_close(&target);
        live_read(&live);
        status = print_stacks(&live.recording, json);
    }
    live_close(&live);
    return status;
}

int verb_stack(int argc, char **argv)
{
    struct target_choice choice = {0};
    bool json = false;
    for (int option; (option = options_next(argc, argv, "-:hp:", long_options)) != OPTION_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return STATUS_OK;
        }
        if (option == 'f' ? !options_text_or_json(optarg, &json)
                          : !target_take_option(&choice, "stack", option))
            return STATUS_USAGE;
    }
    if (optind < argc || !choice.pid == !choice.name) {
        say("stack needs one running process: -p PID or --name NAME. `corscope ps` lists them.");
        return STATUS_USAGE;
    }
    struct buffer arguments = {0};
    bool found = target_resolve(&choice, &arguments);
    buffer_free(&arguments);
    return found ? (int)take_snapshot(&choice, json) : STATUS_FAILURE;
}
