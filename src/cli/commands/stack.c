#include "cli/commands/heap_snapshot.h"
#include "cli/commands/route_options.h"
#include "cli/commands/target_options.h"
#include "cli/commands/terminal.h"
#include "cli/commands/verbs.h"
#include "cli/export/await_dump.h"
#include "cli/export/thread_dump.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/spare_memory.h"
#include "cli/target/live.h"
#include "shared/format/settings.h"

enum { FORMAT = 256, ASYNC };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    {ASYNC, "async", NULL,
     .help = "pending async methods instead, chained by who awaits whom. They are found in the "
             "heap, so this pauses the process as `heap` does."},
    PHYSICAL_OPTION,
    {FORMAT, "format", "FORMAT", .help = "text or json", .choices = "text json"},
    {0},
};

const struct verb_spec stack_spec = {
    .name = "stack",
    .run = verb_stack,
    .summary = "print where each request and thread is now",
    .usage = "-p PID [--async | --physical] [--format text|json]",
    .description =
        "Prints the requests under way, oldest first, with what each awaits. Then it prints every\n"
        "thread's name, state, request and stack. Equal stacks are grouped, deadlocks on Monitor\n"
        "and Lock are named, and no thread is stopped or woken.",
    .options = option_specs,
    .examples = {{"-p 1234", "why it hangs"},
                 {"-p 1234 --async", "every suspended method, in requests or not"}},
};

static enum status print_stacks(const struct recording *recording, bool json, bool is_physical)
{
    const struct recorded_process *process = recording->processes;
    for (size_t i = 0; process && i < arrlenu(process->notes); i++)
        say("%s", process->notes[i]);
    if (!process || !process->ended || arrlenu(process->wall.samples) == 0) {
        say("the process gave no stacks. Check with `corscope ps` that it still runs.");
        return STATUS_FAILURE;
    }
    struct thread_groups groups;
    thread_groups_build(&groups, process, is_physical);
    if (json)
        thread_dump_json(stdout, &groups);
    else
        thread_dump_text(stdout, &groups, terminal_wants_colour(stdout));
    thread_groups_free(&groups);
    return fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILURE;
}

static enum status dump_threads(const struct target_choice *choice, bool json, bool is_physical)
{
    enum status status = STATUS_FAILURE;
    struct live_recording live;
    if (live_ask(&live, choice, THREAD_DUMP_SETTING "=1,requests=100," WITHOUT_PROBES))
        status = print_stacks(&live.recording, json, is_physical);
    live_close(&live);
    return status;
}

static enum status print_awaits(const struct recorded_process *process, bool json)
{
    struct heap_graph graph;
    struct awaits awaits = {0};
    const char *fault = heap_graph_load(&graph, &process->snapshot);
    if (fault)
        say("the snapshot of the heap cannot be searched: %s.", fault);
    else
        awaits_find(&awaits, &graph);
    if (!fault && json)
        await_dump_json(stdout, process, &awaits);
    else if (!fault)
        await_dump_text(stdout, process, &awaits, terminal_wants_colour(stdout));
    awaits_free(&awaits);
    heap_graph_free(&graph);
    return !fault && fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILURE;
}

static enum status search_heap(const struct target_choice *choice, bool json)
{
    /*
     * For a moment we hold the snapshot twice, each time in a buffer that may be twice as large as
     * needed.
     */
    enum { COPIES = 4 };
    enum status status = STATUS_FAILURE;
    struct live_recording live;
    live_open(&live, (struct span){0});
    if (heap_snapshot_record(choice, &live.writer, spare_memory() / COPIES, false,
                             &(struct recorded_snapshot){0})) {
        live_read(&live);
        buffer_free(&live.unread);
        status = print_awaits(live.recording.processes, json);
    }
    live_close(&live);
    return status;
}

int verb_stack(int argc, char **argv)
{
    struct target_choice choice = {0};
    bool json = false;
    bool async = false;
    bool is_physical = false;
    for (int option; (option = options_next(argc, argv, &stack_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (option == ASYNC)
            async = true;
        else if (option == OPTION_PHYSICAL)
            is_physical = true;
        else if (option == FORMAT ? !options_text_or_json(optarg, &json)
                                  : !target_take_option(&choice, "stack", option))
            return STATUS_USAGE;
    }
    if (optind < argc || !choice.pid == !choice.name) {
        say("stack needs one running process: -p PID or --name NAME. `corscope ps` lists them.");
        return STATUS_USAGE;
    }
    if (async && is_physical) {
        say("--async lists suspended methods, which are on no thread. Leave out --physical.");
        return STATUS_USAGE;
    }
    struct buffer arguments = {0};
    bool found = target_resolve(&choice, &arguments);
    buffer_free(&arguments);
    if (!found)
        return STATUS_FAILURE;
    return (int)(async ? search_heap(&choice, json) : dump_threads(&choice, json, is_physical));
}
