#include "cli/commands/target_options.h"

#include "cli/support/message.h"

#include <limits.h>

bool target_take_option(struct target_choice *choice, const char *verb, int option)
{
    uint64_t pid;
    switch (option) {
    case 'p':
        if (!options_integer("-p", optarg, 1, INT_MAX, &pid))
            return false;
        choice->pid = (pid_t)pid;
        return true;
    case OPTION_NAME:
        choice->name = optarg;
        return true;
    case OPTION_POSITIONAL:
        if (optarg[strspn(optarg, "0123456789")] == 0)
            say("`%s` belongs to no option. A process is written -p %s, and a rate --cpu=%s.",
                optarg, optarg, optarg);
        else
            say("put `--` before the command: corscope %s -- %s ...", verb, optarg);
        return false;
    default:
        return false;
    }
}

bool target_take_rest(struct target_choice *choice, int argc, char **argv)
{
    const char *verb = argv[0];
    choice->command = optind < argc ? argv + optind : NULL;
    int count = (choice->pid != 0) + (choice->name != NULL) + (choice->command != NULL);
    if (count == 0)
        say("%s needs a command or a process: -p PID, --name NAME, or -- COMMAND. `corscope ps` "
            "lists processes.",
            verb);
    else if (count > 1)
        say("%s takes only one of -p, --name and a command.", verb);
    return count == 1;
}

bool take_duration(uint64_t *duration)
{
    if (!options_time("-d", optarg, duration))
        return false;
    if (*duration == 0)
        say("-d must be more than zero. Leave it out to go on until Ctrl+C or the target's exit.");
    return *duration > 0;
}
