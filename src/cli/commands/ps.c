#include "cli/commands/options.h"
#include "cli/commands/verbs.h"
#include "cli/export/json_stream.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "cli/target/attach_error.h"
#include "cli/target/clients.h"

enum { ANSWER_TIMEOUT_MS = 1000 };

enum { FORMAT = 256 };

static const struct option_spec option_specs[] = {
    {FORMAT, "format", "FORMAT", .help = "text or json", .choices = "text json"},
    {0},
};

const struct verb_spec ps_spec = {
    .name = "ps",
    .run = verb_ps,
    .summary = "list the .NET processes",
    .usage = "[--format text|json]",
    .description =
        "Lists the .NET processes, whether corscope can attach to each, and who is attached.",
    .options = option_specs,
    .examples = {{"", "who can be profiled"}, {"--format json", "the same, for a script"}},
};

/* For a process that cannot be asked. A self-contained one's path does not say. */
static char *version_from_mappings(pid_t pid)
{
    const char *marker = "/Microsoft.NETCore.App/";
    char *mappings = process_mappings(pid);
    const char *found = strstr(mappings, marker);
    const char *version = found ? found + strlen(marker) : "?";
    char *text = text_from_bytes((struct span){(const uint8_t *)version, strcspn(version, "/\n")});
    free(mappings);
    return text;
}

static struct attach_error examine(const struct process *process, char **version,
                                   struct attached_client **clients)
{
    struct attach_error failure = attach_error_for_agent(process);
    if (!failure.brief) {
        struct diagnostics diagnostics;
        diagnostics_locate(&diagnostics, process);
        int error = diagnostics_runtime_version(&diagnostics, ANSWER_TIMEOUT_MS, version);
        if (error)
            failure = attach_error_in_socket(&diagnostics, error);
        else
            *clients = clients_list(&diagnostics);
        diagnostics_close(&diagnostics);
    }
    if (clients_count(*clients, 1 << ROLE_NOTIFIED) == MAX_CLIENTS)
        failure.brief = "8 clients";
    if (!*version)
        *version = version_from_mappings(process->pid);
    return failure;
}

static json_t *clients_json(const struct attached_client *clients)
{
    json_t *array = json_array();
    for (size_t i = 0; i < arrlenu(clients); i++)
        json_array_append_new(array, json_pack("{si ss ss}", "pid", clients[i].pid, "user",
                                               clients[i].user, "command", clients[i].command));
    return array;
}

static void print_clients(const struct attached_client *clients)
{
    for (size_t i = 0; i < arrlenu(clients); i++) {
        char *text = client_text(&clients[i]);
        printf("%9sattached: ", "");
        text_print(stdout, text);
        putchar('\n');
        free(text);
    }
}

static void print_process(const struct process *process, size_t index, bool json)
{
    char *version = NULL;
    char *name = user_name(process->uid);
    char *user = text_from_bytes(span_of_string(name));
    struct attached_client *clients = NULL;
    struct attach_error failure = examine(process, &version, &clients);
    if (json) {
        json_put_element(stdout, index,
                         json_pack("{si ss ss ss sb ss* so}", "pid", process->pid, "user", user,
                                   "runtime", version, "command", process->command, "attachable",
                                   !failure.brief, "obstacle", failure.brief, "clients",
                                   clients_json(clients)));
    } else {
        char *line = xformat("%7d  %-10s  %-9s  %s%-*s  %s", process->pid, user, version,
                             failure.brief ? "no: " : "", failure.brief ? 15 : 19,
                             failure.brief ? failure.brief : "yes", process->command);
        text_print(stdout, line);
        putchar('\n');
        free(line);
        print_clients(clients);
    }
    clients_free(clients);
    free(failure.message);
    free(version);
    free(name);
    free(user);
}

static void list(bool json)
{
    pid_t *pids = process_list_dotnet();
    size_t count = 0;
    if (json)
        putchar('[');
    else
        printf("%7s  %-10s  %-9s  %-19s  %s\n", "PID", "USER", "RUNTIME", "ATTACH", "COMMAND");
    for (size_t i = 0; i < arrlenu(pids); i++) {
        struct process process;
        if (process_open(&process, pids[i]))
            print_process(&process, count++, json);
        process_close(&process);
    }
    if (json)
        puts("]");
    else if (count == 0 && fflush(stdout) == 0)
        say("no .NET process is running. One in a container shows on the host, or inside that "
            "container.");
    arrfree(pids);
}

int verb_ps(int argc, char **argv)
{
    bool json = false;
    for (int option; (option = options_next(argc, argv, &ps_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (option == OPTION_POSITIONAL)
            say("ps takes no argument, but got `%s`. It lists every .NET process.", optarg);
        if (option != FORMAT || !options_text_or_json(optarg, &json))
            return STATUS_USAGE;
    }
    list(json);
    return STATUS_OK;
}
