#include "cli/support/memory.h"
#include "cli/commands/target_options.h"
#include "cli/commands/terminal.h"
#include "cli/commands/verbs.h"
#include "cli/export/memory_page.h"
#include "cli/support/message.h"
#include "cli/target/live.h"
#include "cli/target/resident_memory.h"
#include "shared/format/agent_protocol.h"

enum { FORMAT = 256 };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    {FORMAT, "format", "FORMAT", .help = "text or json", .choices = "text json"},
    {0},
};

const struct verb_spec memory_spec = {
    .name = "memory",
    .run = verb_memory,
    .summary = "say where a process's resident memory is",
    .usage = "(-p PID | --name NAME) [--format text|json]",
    .description =
        "Splits resident memory into the GC heap, code, stacks, malloc, files and the rest, shows\n"
        "the limits that apply, and says what to do next. It causes no collection and no pause.",
    .options = option_specs,
    .examples = {{"-p 1234", "why it is so large"}},
};

static enum status print_breakdown(pid_t pid, const struct recorded_process *process, bool json)
{
    struct memory_breakdown breakdown;
    if (!process || !process->events.memory_facts ||
        !resident_memory_split(pid, process, &breakdown)) {
        for (size_t i = 0; process && i < arrlenu(process->notes); i++)
            say("%s", process->notes[i]);
        say("process %d did not tell where its memory is. Check with `corscope ps` that it still "
            "runs.",
            pid);
        return STATUS_FAILURE;
    }
    if (json)
        memory_page_json(stdout, &breakdown);
    else
        memory_page_text(stdout, &breakdown, terminal_wants_colour(stdout));
    return fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILURE;
}

static enum status show_memory(const struct target_choice *choice, bool json)
{
    enum status status = STATUS_FAILURE;
    struct live_recording live;
    if (live_ask(&live, choice, MEMORY_MAP_SETTING "=1"))
        status = print_breakdown(choice->pid, live.recording.processes, json);
    live_close(&live);
    return status;
}

int verb_memory(int argc, char **argv)
{
    struct target_choice choice = {0};
    bool json = false;
    for (int option; (option = options_next(argc, argv, &memory_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (option == FORMAT ? !options_text_or_json(optarg, &json)
                             : !target_take_option(&choice, "memory", option))
            return STATUS_USAGE;
    }
    if (optind < argc || !choice.pid == !choice.name) {
        say("memory needs one running process: -p PID or --name NAME. `corscope ps` lists them.");
        return STATUS_USAGE;
    }
    struct buffer arguments = {0};
    bool found = target_resolve(&choice, &arguments);
    buffer_free(&arguments);
    return (int)(found ? show_memory(&choice, json) : STATUS_FAILURE);
}
